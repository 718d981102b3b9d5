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

// Wait is a blocker that was met, kept for the report.
type Wait struct {
	Blocker
	// Until is when it last cleared. It is zero while the blocker stands.
	Until time.Time `json:"until,omitzero"`
}

// NoteWaits brings a history up to date with the blockers of now, and leaves its arguments alone. It
// changes nothing unless the causes have changed, so it never costs a write of its own.
func NoteWaits(history []Wait, blockers []Blocker, now time.Time) []Wait {
	history = slices.Clone(history)
	for i := range history {
		switch wait := &history[i]; {
		case slices.ContainsFunc(blockers, wait.sameCause):
			wait.Until = time.Time{}
		case wait.Until.IsZero():
			wait.Until = now
		}
	}
	for _, blocker := range blockers {
		// Every pod takes a moment to end, and the moved pods are listed anyway.
		if blocker.Reason == PodTerminating ||
			slices.ContainsFunc(history, func(w Wait) bool { return w.sameCause(blocker) }) {
			continue
		}
		if len(history) >= maxWaits {
			at := briefestEnded(history)
			if at < 0 {
				break
			}
			history = slices.Delete(history, at, at+1)
		}
		blocker.Message, blocker.Since = Shorten(blocker.Message, maxWaitMessage), cmp.Or(blocker.Since, now)
		history = append(history, Wait{Blocker: blocker})
	}
	return history
}

func briefestEnded(history []Wait) int {
	at := -1
	for i, wait := range history {
		if !wait.Until.IsZero() && (at < 0 || wait.Until.Sub(wait.Since) < history[at].Until.Sub(history[at].Since)) {
			at = i
		}
	}
	return at
}
