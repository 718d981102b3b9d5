package maintenance

import (
	"cmp"
	"slices"
	"time"
)

const (
	maxWaits       = 20
	maxWaitMessage = 400
)

// Wait is a blocker that was met, kept for the report. One that clears and comes back is two.
type Wait struct {
	Blocker
	// Until is when it cleared. It is zero while the blocker stands.
	Until time.Time `json:"until,omitzero"`
}

// NoteWaits brings a history up to date with the blockers of now, and leaves its arguments alone. It
// changes nothing unless the causes have changed, so it never costs a write of its own.
func NoteWaits(history []Wait, blockers []Blocker, now time.Time) []Wait {
	history = slices.Clone(history)
	for i := range history {
		if wait := &history[i]; wait.Until.IsZero() && !slices.ContainsFunc(blockers, wait.sameCause) {
			wait.Until = now
		}
	}
	for _, blocker := range blockers {
		standing := func(w Wait) bool { return w.Until.IsZero() && w.sameCause(blocker) }
		// Every pod takes a moment to end, and the moved pods are listed anyway.
		if blocker.Reason == PodTerminating || slices.ContainsFunc(history, standing) {
			continue
		}
		blocker.Message, blocker.Since = Shorten(blocker.Message, maxWaitMessage), cmp.Or(blocker.Since, now)
		// A blocker that comes back may still carry the time at which it was first met.
		covered := func(w Wait) bool { return w.sameCause(blocker) && w.Until.After(blocker.Since) }
		if slices.ContainsFunc(history, covered) {
			blocker.Since = now
		}
		if len(history) >= maxWaits {
			at := leastTelling(history)
			if at < 0 {
				break
			}
			history = slices.Delete(history, at, at+1)
		}
		history = append(history, Wait{Blocker: blocker})
	}
	return history
}

// leastTelling finds the briefest ended wait of the cause that has the most, so that one which comes back
// with every node crowds out no other. It returns -1 if none has ended.
func leastTelling(history []Wait) int {
	at, most := -1, 0
	for i, wait := range history {
		if wait.Until.IsZero() {
			continue
		}
		alike := 0
		for _, other := range history {
			if other.sameCause(wait.Blocker) {
				alike++
			}
		}
		if alike > most || alike == most && wait.length() < history[at].length() {
			at, most = i, alike
		}
	}
	return at
}

func (w Wait) length() time.Duration { return w.Until.Sub(w.Since) }
