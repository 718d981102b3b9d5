package rollout

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
	"github.com/drydock-k8s/drydock/scheduler/planner/rules"
)

// JoinWave follows the cluster's labels until the window has begun anywhere.
func (r *Rollout) JoinWave(w *pass.Window) {
	if wave := w.Spec.WaveOf(r.Cluster); !w.Begun() && wave != w.Share.Wave {
		w.Share.Wave, w.Unstored = wave, true
	}
}

// soak returns a blocker until a soak has run its length, or a person has ended it.
func (r *Rollout) soak(w *pass.Window, what string, since time.Time, length time.Duration) *maintenance.Blocker {
	until := since.Add(length)
	if w.Control.Completed.Time.After(since) || r.Reached(until) {
		return nil
	}
	w.SoakEnd = recurrence.Later(w.SoakEnd, until)
	return r.Blocker(maintenance.Soaking, w.Name(),
		"%s soaks until %s. Use :complete to end that early.", what, maintenance.Stamp(until))
}

// WaveOver reports whether a window whose tasks here have ended may finish here. It stays open through its wave's
// soak, because this cluster's scheduler is the one that watches the wave's gates.
func (r *Rollout) WaveOver(w *pass.Window) bool {
	if len(w.Spec.Waves) == 0 || w.Undoing {
		return true
	}
	w.Share.DoneTime = cmp.Or(w.Share.DoneTime, r.Now)
	status, wave := w.Status.Rollout, w.Wave()
	if status.Wave == w.Share.Wave && status.Halt != "" {
		w.Block(pass.SharedBlocker(maintenance.WindowIsHalted, w.Name(), "%s", status.Halt))
	}
	if status.Wave != w.Share.Wave || status.SoakSince.IsZero() {
		return status.Wave > w.Share.Wave
	}
	// The gates are read through the soak, and once more after it.
	since := status.SoakSince
	soaking := r.soak(w, "The wave", since, wave.Soak)
	if soaking != nil {
		soaking.Cluster = ""
		w.Block(soaking)
	} else if since = since.Add(wave.Soak); since.After(r.Now) {
		since = w.Control.Completed.Time
	}
	open := soaking == nil
	for _, id := range wave.Gates {
		open = r.judge.Gates.Soak(w, id, since, soaking != nil) && open
	}
	return open
}

// canaryRoom is how many more nodes may start while the window's canaries have yet to prove the change.
func (r *Rollout) canaryRoom(w *pass.Window) rules.Slots {
	wave, unlimited := w.Wave(), rules.Slots{Free: math.MaxInt}
	if wave.Canary == 0 || w.Undoing {
		return unlimited
	}
	var ends []time.Time
	out := 0
	for _, t := range w.Tasks {
		switch {
		case !t.OnNode():
		case t.State() == maintenance.TaskSucceeded:
			ends = append(ends, t.Times.End)
		case t.Holds() || t.Surging():
			out++
		}
	}
	if len(ends) < wave.Canary {
		return rules.Slots{Free: max(wave.Canary-len(ends)-out, 0), Full: r.Blocker(maintenance.WaitingForCanary,
			w.Name(), "The other nodes wait until the first %d have succeeded.", wave.Canary)}
	}
	slices.SortFunc(ends, time.Time.Compare)
	if blocker := r.soak(w, "The canary", ends[wave.Canary-1], wave.CanarySoak); blocker != nil {
		return rules.Slots{Full: blocker}
	}
	return unlimited
}
