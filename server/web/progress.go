package web

import (
	"fmt"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/web/timeline"
)

func final(state v1.Window_State) bool { return maintenance.WindowState(state.String()).Final() }

func done(p *v1.Window_Progress) int32 { return p.GetSucceeded() + p.GetSkipped() }

func doneOfAll(p *v1.Window_Progress) string {
	return fmt.Sprintf("%d of %d done", done(p), p.GetTotal())
}

// share is the tasks in one state, as a part of a meter.
type share struct {
	timeline.Extent
	state v1.Task_State
	count int32
}

func sharesOf(p *v1.Window_Progress) (shares []share) {
	before := 0
	for _, s := range []share{
		{state: v1.Task_SUCCEEDED, count: p.GetSucceeded()}, {state: v1.Task_SKIPPED, count: p.GetSkipped()},
		{state: v1.Task_CANCELLED, count: p.GetCancelled()}, {state: v1.Task_FAILED, count: p.GetFailed()},
		{state: v1.Task_VERIFYING, count: p.GetVerifying()}, {state: v1.Task_MAINTAINING, count: p.GetMaintaining()},
		{state: v1.Task_DRAINING, count: p.GetDraining()}, {state: v1.Task_PLANNED, count: p.GetPlanned()},
	} {
		if total := int(p.GetTotal()); s.count > 0 && total > 0 {
			s.Start = before * timeline.Whole / total
			before += int(s.count)
			s.Length = before*timeline.Whole/total - s.Start
			shares = append(shares, s)
		}
	}
	return shares
}

// wave is one of a window's waves, with its tasks counted.
type wave struct {
	*v1.Wave
	number   int32
	clusters []string
	progress *v1.Window_Progress
}

// wavesOf adds a last wave for the clusters that are in none. In a rollback it counts only the undoing.
func wavesOf(w *v1.Window, tasks []*v1.Task) (waves []*wave) {
	if len(w.GetWaves()) == 0 {
		return nil
	}
	for i, spec := range append(slices.Clone(w.GetWaves()), nil) {
		waves = append(waves, &wave{Wave: spec, number: int32(i + 1), progress: &v1.Window_Progress{}})
	}
	for _, t := range tasks {
		if t.GetWave() < 1 || int(t.GetWave()) > len(waves) {
			continue
		}
		own := waves[t.GetWave()-1]
		if !slices.Contains(own.clusters, t.GetCluster()) {
			own.clusters = append(own.clusters, t.GetCluster())
		}
		if w.GetRollback() != nil && t.GetKind() != v1.Task_ROLLBACK {
			continue
		}
		p := own.progress
		p.Total++
		*map[v1.Task_State]*int32{
			v1.Task_STATE_UNSPECIFIED: &p.Planned, v1.Task_PLANNED: &p.Planned, v1.Task_DRAINING: &p.Draining,
			v1.Task_MAINTAINING: &p.Maintaining, v1.Task_VERIFYING: &p.Verifying, v1.Task_SUCCEEDED: &p.Succeeded,
			v1.Task_FAILED: &p.Failed, v1.Task_SKIPPED: &p.Skipped, v1.Task_CANCELLED: &p.Cancelled,
		}[t.GetState()]++
	}
	if len(waves[len(waves)-1].clusters) == 0 {
		return waves[:len(waves)-1]
	}
	return waves
}

func (s *wave) look(w *v1.Window) look {
	switch p := s.progress; {
	case s.number == w.GetCurrentWave() && w.GetSoakEndTime() != nil:
		return look{"Soaking", "blue", "hourglass"}
	case s.number == w.GetCurrentWave():
		return windowLooks[w.GetState()]
	case p.GetFailed() > 0:
		return windowLooks[v1.Window_FAILED]
	case p.GetCancelled() > 0:
		return look{"Not finished", "grey", "ban"}
	case w.GetRollback() != nil && p.GetTotal() == 0 && (s.number > w.GetCurrentWave() || final(w.GetState())):
		return look{"Nothing to undo", "grey", "check"}
	case w.GetRollback() != nil && s.number < w.GetCurrentWave():
		return look{"Waiting", "grey", "clock"}
	case w.GetRollback() != nil:
		return windowLooks[v1.Window_ROLLED_BACK]
	case s.number < w.GetCurrentWave() || final(w.GetState()):
		return look{"Done", "green", "check"}
	default:
		return look{"Waiting", "grey", "clock"}
	}
}

func (s *wave) rules() string {
	var parts []string
	if s.GetRequireApproval() {
		parts = append(parts, "needs approval")
	}
	if s.GetCanary() > 0 {
		parts = append(parts, counted(s.GetCanary(), "canary node"))
	}
	if s.GetSoak() != nil {
		parts = append(parts, "soaks "+length(s.GetSoak().AsDuration()))
	}
	if len(s.GetGates()) > 0 {
		parts = append(parts, "gates "+few(s.GetGates()))
	}
	return joined(parts...)
}
