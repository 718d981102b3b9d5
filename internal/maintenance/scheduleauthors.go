package maintenance

import (
	"slices"
	"strings"
)

// LoseAuthor pauses the schedule if a revoked token stood behind it, and reports whether it did.
func (s *Schedule) LoseAuthor(actor string) bool {
	if actor != s.Creator && actor != s.Editor || slices.Contains(s.Revoked, actor) {
		return false
	}
	s.Paused, s.Revoked = true, append(s.Revoked, actor)
	return true
}

// Orphaned says why the schedule waits for someone to take it over, or is empty if it does not.
func (s *Schedule) Orphaned() string {
	if len(s.Revoked) == 0 {
		return ""
	}
	return "The schedule is paused, since " + strings.Join(s.Revoked, " and ") +
		" wrote it and has been revoked. Review it, and take it over with :resume."
}

// TakeOver puts someone, who may be limited to some clusters, in the place of the revoked authors.
func (s *Schedule) TakeOver(actor, within string) {
	if slices.Contains(s.Revoked, s.Creator) {
		s.Creator = actor
	}
	if slices.Contains(s.Revoked, s.Editor) {
		s.Editor = actor
	}
	s.Within, s.Revoked = within, nil
}
