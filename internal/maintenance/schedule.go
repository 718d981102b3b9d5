package maintenance

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// DefaultLeadTime is how long before its occurrence a window is booked, unless the schedule says.
const DefaultLeadTime = day

const (
	// occurrenceLayout ends the ID of an occurrence's window.
	occurrenceLayout = "-20060102-1504"
	maxSkipped       = 1000
)

// Schedule books one window for each occurrence of a rule.
type Schedule struct {
	Meta  `json:"-"`
	Title string `json:"title,omitzero"`
	recurrence.Rule
	Duration time.Duration `json:"duration"`
	LeadTime time.Duration `json:"leadTime"`
	// Window has no times of its own.
	Window  WindowSpec  `json:"window"`
	Paused  bool        `json:"paused,omitzero"`
	Skipped []time.Time `json:"skippedTimes,omitempty"`

	// Creator and Editor stand behind each window, and so cannot approve it.
	Creator string `json:"creator"`
	Editor  string `json:"editor,omitzero"`
	// Within is the cluster selector that the last author was limited to. Labels change, so each
	// booking is checked against it.
	Within string `json:"within,omitzero"`
	// Revoked lists those of Creator and Editor whose token is gone. The schedule is paused until
	// someone takes their place.
	Revoked []string `json:"revoked,omitempty"`
}

// Collection implements Definition.
func (*Schedule) Collection() string { return "schedules" }

// Normalize fills in the defaults, and turns references into plain IDs.
func (s *Schedule) Normalize(now time.Time) {
	s.Rule = trimRule(s.Rule)
	if s.Anchor.IsZero() {
		s.Anchor = now
	}
	s.Anchor = s.Anchor.Truncate(time.Second)
	s.Window.Normalize(s.Window.StartTime)
}

// Check refuses a normalized schedule that is wrong whatever the time and the rules.
func (s *Schedule) Check() error {
	if limit := MaxIDLength - len(occurrenceLayout); len(s.ID) > limit {
		return InvalidField("scheduleId", s.ID, "is longer than "+strconv.Itoa(limit)+" characters, "+
			"which leaves no room for the date in its windows' IDs", "weekly-patch")
	}
	if _, err := parseSpans("", s.Rule, s.Duration); err != nil {
		return err
	}
	const own = "cannot be set, since each occurrence has its own; use the schedule's startTime and duration"
	switch {
	case !s.Window.StartTime.IsZero():
		return WrongField("window.startTime", own)
	case !s.Window.EndTime.IsZero():
		return WrongField("window.endTime", own)
	case !s.Window.Deadline.IsZero():
		return WrongField("window.deadline", "cannot be set, since it would lift hours and exclusions "+
			"for every later occurrence; book one window with it")
	}
	return FirstError(CheckText("title", s.Title, 1000), Under("window", s.Window.Check()))
}

// Under says that the field which a refusal names lies inside another.
func Under(parent string, err error) error {
	refusal, ok := err.(*Error) //nolint:errorlint // A wrapped refusal's text no longer starts with its field.
	if !ok || refusal.Field == "" {
		return err
	}
	moved := *refusal
	moved.Field, moved.Message = parent+"."+refusal.Field, parent+"."+refusal.Message
	return &moved
}

// WindowID is the same in every replica, which is one guard against booking an occurrence twice.
func (s *Schedule) WindowID(occurrence time.Time) string {
	return s.ID + occurrence.UTC().Format(occurrenceLayout)
}

// WindowAt is the window of one occurrence.
func (s *Schedule) WindowAt(occurrence time.Time) WindowSpec {
	spec := s.Window
	spec.StartTime, spec.EndTime = occurrence, occurrence.Add(s.Duration)
	spec.Title, spec.TimeZone = cmp.Or(spec.Title, s.Title), cmp.Or(spec.TimeZone, s.TimeZone)
	return spec
}

// Upcoming lists up to so many occurrences after a time, without the skipped ones. A paused schedule has none.
func (s *Schedule) Upcoming(after time.Time, count int) []time.Time {
	starts, err := recurrence.Parse(s.Rule)
	var times []time.Time
	for err == nil && !s.Paused && len(times) < count {
		next, found := starts.Next(after)
		if !found {
			break
		}
		if after = next; !s.Skips(next) {
			times = append(times, next)
		}
	}
	return times
}

// Skips reports whether the occurrence has been skipped.
func (s *Schedule) Skips(occurrence time.Time) bool {
	return slices.ContainsFunc(s.Skipped, occurrence.Equal)
}

// Runs reports whether the schedule, as it stands, wants a window at this time.
func (s *Schedule) Runs(at time.Time) bool {
	next := s.Upcoming(at.Add(-time.Second), 1)
	return len(next) == 1 && next[0].Equal(at)
}

// Skip leaves out a future occurrence, by default the next, and returns its time.
func (s *Schedule) Skip(at, now time.Time) (time.Time, error) {
	running := *s
	running.Paused = false
	next := running.Upcoming(now, 1)
	switch {
	case s.Skips(at):
		return at, nil
	case len(next) == 0:
		return at, Refuse(WrongState, "NO_OCCURRENCE", "%s has no occurrence left to skip", NameOf(s))
	case at.IsZero():
		at = next[0]
	case !at.After(now) || !running.Runs(at):
		return at, InvalidField("startTime", Stamp(at), "is not a future occurrence of the schedule", Stamp(next[0]))
	}
	s.Skipped = slices.DeleteFunc(append(slices.Clone(s.Skipped), at), func(t time.Time) bool {
		return t.Add(s.Duration).Before(now)
	})
	slices.SortFunc(s.Skipped, time.Time.Compare)
	if len(s.Skipped) > maxSkipped {
		return at, Refuse(WrongState, "TOO_MANY_SKIPS", "%s skips %d occurrences already; pause it, or change its rule",
			NameOf(s), maxSkipped)
	}
	return at, nil
}

// Unskip takes back the skipping of a future occurrence.
func (s *Schedule) Unskip(at, now time.Time) error {
	if !s.Skips(at) || !at.After(now) {
		return InvalidField("startTime", Stamp(at),
			"is not a future occurrence that has been skipped", "one of skippedTimes")
	}
	s.Skipped = slices.DeleteFunc(slices.Clone(s.Skipped), at.Equal)
	return nil
}

// Event starts an event about the schedule. verb is what happened, as in "schedule.missed".
func (s *Schedule) Event(verb, message string) Event {
	return Event{
		Type: EventType("schedule." + verb), Subject: NameOf(s), Ticket: s.Window.Ticket, Message: message,
		Scope: &s.Window.Scope,
	}
}
