package owners

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// part is what one window's tasks say of one workload.
type part struct {
	// tasks are those that have pods of it to move.
	tasks     []*maintenance.Task
	toMove    int
	moved     []*maintenance.MovedPod
	overrides []string
}

func (w *workload) part(window string) *part {
	if w.parts == nil {
		w.parts = map[string]*part{}
	}
	if w.parts[window] == nil {
		w.parts[window] = &part{}
	}
	return w.parts[window]
}

// addMoves carries the earlier ones forward, and begins the new.
func (v *survey) addMoves(w *workload) {
	if old := v.before[w.Key()]; old != nil {
		w.Moves = slices.Clone(old.Moves)
	}
	for uid := range w.parts {
		if !slices.ContainsFunc(w.Moves, func(m maintenance.Move) bool { return m.WindowUID == uid }) {
			w.Moves = append(w.Moves, maintenance.Move{Window: v.windows[uid].Window.ID, WindowUID: uid})
		}
	}
	for i := range w.Moves {
		m := &w.Moves[i]
		if work := v.windows[m.WindowUID]; work != nil && (!m.Final || !work.Share.Finished) {
			v.advance(w, m, work)
		} else if !m.Final {
			m.Final = true
			v.end(m, maintenance.MoveCancelled, "The window was deleted.")
		}
	}
	slices.SortFunc(w.Moves, compareMoves)
	past := 0
	w.Moves = slices.DeleteFunc(w.Moves, func(m maintenance.Move) bool {
		if !m.Final {
			return false
		}
		past++
		return past > maxPast || v.Now.Sub(m.EndTime) > MoveLife
	})
	if len(w.Moves) == 0 {
		w.Moves = nil
	}
}

func compareMoves(a, b maintenance.Move) int {
	switch {
	case a.Over() == b.Over():
	case a.Over():
		return 1
	default:
		return -1
	}
	return cmp.Or(b.EndTime.Compare(a.EndTime), a.WindowStartTime.Compare(b.WindowStartTime),
		strings.Compare(a.WindowUID, b.WindowUID))
}

func (v *survey) advance(w *workload, m *maintenance.Move, work *maintenance.Work) {
	p := w.part(m.WindowUID)
	m.WindowStartTime, m.PodsMoved = work.Window.Spec.StartTime, len(p.moved)
	for _, override := range p.overrides {
		m.Overrides = appendNew(m.Overrides, override)
	}
	slices.SortFunc(p.moved, func(a, b *maintenance.MovedPod) int { return a.Time.Compare(b.Time) })
	if len(p.moved) > 0 {
		m.StartTime = p.moved[0].Time
	}
	v.countShortage(w, m, p.moved)

	// A task stores the pods that it has evicted a moment later, and before it leaves that stage.
	var nodes []string
	left, started := false, false
	for _, node := range m.Nodes {
		t := taskOn(work, node)
		if t != nil && t.Stage == maintenance.Evicting {
			nodes, started = append(nodes, node), true
		}
		left = left || (t == nil || t.Times.Drained.IsZero()) &&
			slices.ContainsFunc(w.pods, func(pod *inventory.Pod) bool { return pod.Node == node })
	}
	for _, t := range p.tasks {
		nodes, started = append(nodes, t.Node), started || t.Stage.BeforeAction() && t.Stage != maintenance.Parked
	}
	slices.Sort(nodes)
	switch {
	case len(nodes) > 0 || !left && !m.ShortSince.IsZero():
		if m.Over() {
			m.Told = nil
		}
		m.Nodes, m.PodsToMove, m.EndTime, m.Message = slices.Compact(nodes), p.toMove, never, ""
		if m.State = maintenance.MovePlanned; started || m.PodsMoved > 0 {
			m.State = maintenance.MoveUnderWay
		}
		v.setBlockers(w, m, work, p.tasks)
	case m.Over():
	case left:
		v.end(m, maintenance.MoveCancelled, whyLeft(work))
	case m.PodsMoved > 0 || m.State == maintenance.MoveUnderWay:
		v.end(m, maintenance.MoveDone, "")
	default:
		v.end(m, maintenance.MoveCancelled, "It has no pod on the window's nodes any more.")
	}
	m.Final = m.Over() && m.ShortSince.IsZero() && work.Share.Finished
}

func (v *survey) end(m *maintenance.Move, state maintenance.MoveState, why string) {
	if m.Over() {
		return
	}
	m.State, m.Message, m.EndTime = state, why, recurrence.Later(v.Now, m.StartTime)
	m.Nodes, m.PodsToMove, m.Blockers = nil, 0, nil
	v.endDelay(m)
}

func whyLeft(work *maintenance.Work) string {
	if work.Window.Control.Cancelled {
		return "The window was cancelled."
	}
	return "The window no longer gets to all of its nodes."
}

func taskOn(work *maintenance.Work, node string) *maintenance.Task {
	at, found := slices.BinarySearchFunc(work.Tasks, maintenance.NodeTaskID(work.Share.Cluster, node),
		func(t *maintenance.Task, id string) int { return strings.Compare(t.ID, id) })
	if !found {
		return nil
	}
	return work.Tasks[at]
}
