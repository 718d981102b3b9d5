package maintenance

import "time"

// Pause lets started nodes finish and starts no more.
func (w *Window) Pause() error {
	if err := w.stillOpen(); err != nil {
		return err
	}
	w.Control.Paused = true
	return nil
}

// Resume ends a pause or a halt. It forgets the strikes of the tasks, which must be all that have one.
func (w *Window) Resume(struck []*Task, now time.Time) ([]Event, error) {
	if err := w.stillOpen(); err != nil {
		return nil, err
	}
	if !w.Control.Paused && len(struck) == 0 && w.State != WindowHalted {
		return nil, nil
	}
	if w.State == WindowHalted {
		w.waive(now)
	}
	w.Control.Paused = false
	for _, task := range struck {
		task.Strike = false
	}
	return []Event{w.Event(WindowResumed, "The window was resumed.")}, nil
}

// Cancel stops drains and gives those nodes back. A node in maintenance finishes first.
func (w *Window) Cancel() error {
	if w.Control.Cancelled {
		return nil
	}
	if err := w.stillOpen(); err != nil {
		return err
	}
	w.Control.Cancelled = true
	return nil
}

// StartNow lifts the start time, hours and exclusions. It lifts no budget and no approval.
func (w *Window) StartNow(actor string, now time.Time) ([]Event, error) {
	if err := w.stillOpen(); err != nil {
		return nil, err
	}
	if w.Control.StartNow.Made() {
		return nil, nil
	}
	w.Control.StartNow = Decision{By: actor, Time: now}
	if w.Spec.StartTime.After(now) {
		w.Spec.StartTime = now
	}
	return []Event{w.Event(WindowOverridden, "The window is to start now, whatever the hours and exclusions.")}, nil
}

func (w *Window) stillOpen() error {
	if w.State.Final() || w.Control.Cancelled {
		return w.wrongState("can no longer be changed")
	}
	return nil
}

func (w *Window) wrongState(problem string) *Error {
	return Refuse(WrongState, "WRONG_WINDOW_STATE", "%s is %s, and %s", w.Name(), w.State, problem)
}
