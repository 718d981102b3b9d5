package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
)

func (l *lane) hasWaves() bool { return len(l.spec.Waves) > 0 }

func (l *lane) wave() maintenance.Wave { return l.spec.Wave(l.share.Wave) }

// gates are those that bind the lane's tasks. A wave's gates judge the change, so they do not hold up its rollback.
func (l *lane) gates() []string {
	if l.undoing {
		return slices.Clone(l.spec.Gates)
	}
	return slices.Concat(l.spec.Gates, l.wave().Gates)
}

// rolledOn reports whether the pass has news that other clusters, or a person's :complete, wait for.
func (l *lane) rolledOn() bool {
	now, was := &l.share, l.work.Share
	return !now.DoneTime.Equal(was.DoneTime) || !now.SoakEnd.Equal(was.SoakEnd) || !now.GateFailure.Time.Equal(was.GateFailure.Time) || now.Reversed != was.Reversed || now.Wave != was.Wave
}

// joinWave follows the cluster's labels until the window has begun anywhere.
func (p *pass) joinWave(l *lane) {
	if wave := l.spec.WaveOf(p.Cluster); !l.window.Begun() && wave != l.share.Wave {
		l.share.Wave, l.unsettled = wave, true
	}
}

// awaitsWave says why it is not this cluster's turn, or is nil.
func (l *lane) awaitsWave() *maintenance.Blocker {
	r, name := l.window.Status.Rollout, l.window.Name()
	switch {
	case !l.hasWaves():
		return nil
	case l.window.Control.Rollback.Made():
		if l.share.Wave >= r.Wave {
			return nil
		}
		return new(windowBlocker(maintenance.WaitingForWave, name, "The rollback goes newest first, so this wave waits for wave %d.", r.Wave+1))
	case l.share.Wave > r.Wave && r.Halt != "":
		return new(windowBlocker(maintenance.WindowIsHalted, name, "%s", r.Halt))
	case l.share.Wave > r.Wave:
		return new(windowBlocker(maintenance.WaitingForWave, name, "Later waves wait until wave %d is done and has soaked.", r.Wave+1))
	case l.share.Wave == r.Wave && r.NeedsApproval:
		return new(windowBlocker(maintenance.ApprovalRequired, name, "Wave %d requires approval. An operator who did not ask for the window can give it with :approve.", r.Wave+1))
	default:
		return nil
	}
}

// soak returns a blocker until a soak has run its length, or a person has ended it.
func (p *pass) soak(l *lane, what string, since time.Time, length time.Duration) *maintenance.Blocker {
	until := since.Add(length)
	if l.window.Control.Completed.Time.After(since) || p.reached(until) {
		return nil
	}
	l.soakEnd = recurrence.Later(l.soakEnd, until)
	return new(p.blocker(maintenance.Soaking, l.window.Name(), "%s soaks until %s. Use :complete to end that early.", what, maintenance.Stamp(until)))
}

// waveOver reports whether a share whose tasks have ended may finish. It stays open through its
// wave's soak, because its scheduler is the one that watches the wave's gates.
func (p *pass) waveOver(l *lane) bool {
	if !l.hasWaves() || l.undoing {
		return true
	}
	l.share.DoneTime = cmp.Or(l.share.DoneTime, p.now)
	r := l.window.Status.Rollout
	if r.Wave == l.share.Wave && r.Halt != "" {
		l.block(windowBlocker(maintenance.WindowIsHalted, l.window.Name(), "%s", r.Halt))
	}
	if r.Wave != l.share.Wave || r.SoakSince.IsZero() {
		return r.Wave > l.share.Wave
	}
	since := r.SoakSince
	blocker := p.soak(l, "The wave", since, l.wave().Soak)
	if blocker != nil {
		l.block(windowBlocker(blocker.Reason, blocker.Subject, "%s", blocker.Message))
	} else if end := since.Add(l.wave().Soak); !end.After(p.now) {
		since = end
	} else {
		since = l.window.Control.Completed.Time
	}
	open := true
	for _, id := range l.wave().Gates {
		open = p.soakGate(l, id, since, blocker != nil) && open
	}
	return blocker == nil && open
}

// soakGate reads a gate through the soak, and once more at its end. One closed reading fails the soak.
func (p *pass) soakGate(l *lane, id string, since time.Time, soaking bool) bool {
	gate := p.Rules.Gates[id]
	if gate == nil {
		l.share.GateFailure = maintenance.GateFailure{Time: p.now, Message: "Gate " + id + " does not exist."}
		return false
	}
	effect := ReadGate{Gate: gate, Window: l.window}
	outcome := p.Outcomes[effect.Key()]
	switch fresh := !outcome.Start.Before(since); {
	case outcome.Error != "" && !outcome.Start.Before(l.window.Status.Rollout.SoakSince):
		l.share.GateFailure = maintenance.GateFailure{Time: p.now, Message: "Gate " + id + " closed in cluster " + p.Cluster.ID + ": " + outcome.Error + "."}
	case !fresh || soaking && p.reached(outcome.End.Add(gateInterval(gate))):
		p.ask(effect)
	default:
		return true
	}
	return false
}

// canaryRoom is how many more nodes may start while the lane's canaries have yet to prove the change.
// It is negative once they have.
func (p *pass) canaryRoom(l *lane) (int, *maintenance.Blocker) {
	wave := l.wave()
	if wave.Canary == 0 || l.undoing {
		return -1, nil
	}
	var ends []time.Time
	out := 0
	for _, it := range l.items {
		switch {
		case it.Kind != maintenance.NodeTask:
		case it.State() == maintenance.TaskSucceeded:
			ends = append(ends, it.Times.End)
		case it.Holds() || it.surging():
			out++
		}
	}
	if len(ends) < wave.Canary {
		return max(wave.Canary-len(ends)-out, 0), new(p.blocker(maintenance.WaitingForCanary, l.window.Name(), "The other nodes wait until the first %d have succeeded.", wave.Canary))
	}
	slices.SortFunc(ends, time.Time.Compare)
	if blocker := p.soak(l, "The canary", ends[wave.Canary-1], wave.CanarySoak); blocker != nil {
		return 0, blocker
	}
	return -1, nil
}
