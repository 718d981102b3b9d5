package maintenance

import (
	"slices"
	"time"
)

// Complete ends the soaks that are under way.
func (w *Window) Complete(actor string, now time.Time) ([]Event, error) {
	if err := w.stillOpen(); err != nil {
		return nil, err
	}
	if w.Status.SoakEnd.IsZero() {
		return nil, w.wrongState("no soak is under way")
	}
	w.Control.Completed = Decision{By: actor, Time: now}
	return []Event{w.Event(WindowSoakEnded, "The soak was ended ahead of "+Stamp(w.Status.SoakEnd)+".")}, nil
}

// waive lets a halted rollout go on.
func (w *Window) waive(now time.Time) {
	if len(w.Spec.Waves) == 0 {
		return
	}
	w.Control.Waiver = Waiver{Time: now, Failures: w.Status.Failures}
	if r := w.Status.Rollout; r.Halt != "" && !slices.Contains(w.Control.Passed, r.Wave) {
		w.Control.Passed = append(slices.Clone(w.Control.Passed), r.Wave)
	}
}

// Rollback stops the window's work and undoes it. It reopens the shares, and forgets the strikes of
// the tasks, which must be all that have one.
func (w *Window) Rollback(actor string, shares []*Share, struck []*Task, now time.Time) error {
	if w.Control.Rollback.Made() && !w.Control.Cancelled {
		return nil
	}
	if why := w.irreversible(shares); why != "" {
		return Refuse(WrongState, "ROLLBACK_IMPOSSIBLE", "%s cannot be rolled back: %s", w.Name(), why)
	}
	w.Control.Rollback = Decision{By: actor, Time: now}
	w.Control.Paused, w.Control.Cancelled = false, false
	for _, share := range shares {
		share.Finished, share.Unreached = false, false
	}
	for _, task := range struck {
		task.Strike = false
	}
	return nil
}

func hasBluePool(s *Share) bool { return !s.BeginTime.IsZero() && s.Progress.Changed == 0 }

func halfRetired(s *Share) bool {
	return s.Progress.Changed > 0 && s.Progress.Succeeded+s.Progress.Skipped+s.Progress.Excused < s.Progress.Total
}

// stayGreen lists the clusters that the rollback of a blue-green change has to pass over.
func (w *Window) stayGreen(shares []*Share) (clusters []string) {
	for _, share := range shares {
		if w.Control.Rollback.Made() && w.Spec.Strategy.Kind == BlueGreen && share.Progress.Changed > 0 {
			clusters = append(clusters, share.Cluster)
		}
	}
	return clusters
}

func (w *Window) irreversible(shares []*Share) string {
	spec, changed := &w.Spec, w.Status.Progress.Changed
	switch {
	case w.Control.Rollback.Made():
		return "its rollback was cancelled; book a new window for the nodes that are left"
	case w.Status.BeginTime.IsZero():
		return "it has changed nothing, so cancelling it is enough"
	case spec.ChangeType == Rotation:
		return "a rotation only goes forward; finish it, or book another"
	case spec.Strategy.Kind == BlueGreen && slices.ContainsFunc(shares, hasBluePool) &&
		!slices.ContainsFunc(shares, halfRetired):
		return ""
	case spec.Strategy.Kind == BlueGreen && changed > 0:
		return "the retiring of its blue nodes has begun, so there is no pool to go back to; " +
			"book a new window to replace the green ones"
	case len(spec.StepsIn(PhaseRollback)) > 0:
		return ""
	case !spec.Strategy.Replaces():
		return "it has no step with the phase ROLLBACK; cancel it, and book a window that undoes the change"
	case changed > 0:
		return "it has retired nodes, and has no step with the phase ROLLBACK to run on their successors"
	default:
		return ""
	}
}
