package owners

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/timetext"
)

const (
	// near is how long before its first node a move is imminent.
	near = time.Hour
	// staleNews is when it is too late to say that a move is over.
	staleNews = time.Hour
)

// Notice is one thing that a workload's owners have yet to be told.
type Notice struct {
	maintenance.OwnerNotice
	// move is the index of the one that it is about, or -1.
	move int
	key  string
	// pressing means that the move is imminent, or over.
	pressing bool
}

// NoteTold replaces the notice's workload by one for which it does not come up again.
func (all Workloads) NoteTold(n *Notice) {
	w := *all[n.Workload.Key()]
	if n.move < 0 {
		w.MistakesTold = n.key
	} else {
		w.Moves = slices.Clone(w.Moves)
		w.Moves[n.move].Told = appendNew(w.Moves[n.move].Told, n.key)
	}
	all[w.Key()] = &w
}

// MayHaveNews reports whether Notices could find any.
func (all Workloads) MayHaveNews(now time.Time) bool {
	for _, w := range all {
		// The latest comes first.
		if len(w.Mistakes) > 0 || len(w.Moves) > 0 && fresh(&w.Moves[0], now) {
			return true
		}
	}
	return false
}

func fresh(m *maintenance.Move, now time.Time) bool {
	return !m.Over() || now.Sub(m.EndTime) <= staleNews
}

// Notices lists the most pressing of those that are due in the namespaces that listen. forecasts is called only if one
// needs them.
func (all Workloads) Notices(
	listens func(namespace string) bool, most int, forecasts func() map[string]*maintenance.WindowForecast,
	now time.Time,
) (due []Notice) {
	trim := func() {
		slices.SortStableFunc(due, compareNotices)
		due = due[:min(len(due), most)]
	}
	for _, w := range all {
		if !listens(w.Namespace) {
			continue
		}
		text := strings.Join(w.Mistakes, " ")
		if key := maintenance.Fingerprint(text); text != "" && key != w.MistakesTold {
			due = append(due, Notice{move: -1, key: key, OwnerNotice: maintenance.OwnerNotice{
				Workload: w, Reason: maintenance.InvalidAnnotation, Warning: true, ID: key,
				Message: "An annotation is ignored. " + text,
			}})
		}
		for i := range w.Moves {
			t := teller{w: w, m: &w.Moves[i], index: i, now: now}
			t.tell(forecasts)
			due = append(due, t.due...)
		}
		if len(due) > 10*most {
			trim()
		}
	}
	trim()
	return due
}

// compareNotices puts the warnings first, and last what is only planned. The notices of one move keep their order.
func compareNotices(a, b Notice) int {
	rank := func(n *Notice) (rank int, start time.Time) {
		if n.move < 0 || n.Warning {
			return 0, never
		}
		if m := &n.Workload.Moves[n.move]; !n.pressing {
			return 2, m.WindowStartTime
		}
		return 1, never
	}
	rankA, startA := rank(&a)
	rankB, startB := rank(&b)
	return cmp.Or(rankA-rankB, startA.Compare(startB), strings.Compare(a.Workload.Namespace, b.Workload.Namespace),
		strings.Compare(a.Workload.Workload, b.Workload.Workload))
}

// teller finds the notices of one move.
type teller struct {
	w     *maintenance.Workload
	m     *maintenance.Move
	index int
	now   time.Time
	due   []Notice
}

func (t *teller) untold(reason maintenance.NoticeReason, detail string) bool {
	return !slices.Contains(t.m.Told, string(reason)+detail)
}

// add tells something once for each reason and detail.
func (t *teller) add(reason maintenance.NoticeReason, detail string, warning bool, format string, args ...any) {
	if key := string(reason) + detail; t.untold(reason, detail) {
		notice := maintenance.OwnerNotice{
			Workload: t.w, Window: t.m.Window, Reason: reason, Warning: warning,
			ID: fmt.Sprint(t.m.WindowUID, "/", t.m.Round, key), Message: fmt.Sprintf(format, args...),
		}
		t.due = append(t.due, Notice{move: t.index, key: key, pressing: t.m.Over(), OwnerNotice: notice})
	}
}

func (t *teller) tell(forecasts func() map[string]*maintenance.WindowForecast) {
	m := t.m
	if !fresh(m, t.now) {
		return
	}
	for i, override := range m.Overrides {
		t.add(maintenance.MaintenanceImminent, fmt.Sprint("/override-", i), true, "%s", override)
	}
	for _, b := range m.Blockers {
		if blocks(b, t.now) {
			t.add(maintenance.BlockingMaintenance, "/"+string(b.Reason), true,
				"It holds up window %s on node %s. %s", m.Window, b.Node, b.Message)
		}
	}
	switch {
	case m.State == maintenance.MoveDone:
		t.add(maintenance.MaintenanceDone, "", false, "Window %s has moved %s. %s",
			m.Window, pods(m.PodsMoved), t.cost())
	case m.State == maintenance.MoveCancelled && m.PodsMoved > 0:
		t.add(maintenance.MaintenanceCancelled, "", false, "Window %s has moved %s, and will move no more. %s %s",
			m.Window, pods(m.PodsMoved), m.Message, t.cost())
	case m.State == maintenance.MoveCancelled && len(m.Told) > 0:
		t.add(maintenance.MaintenanceCancelled, "", false, "Window %s will not move it. %s", m.Window, m.Message)
	case !m.Over() && m.PodsToMove > 0:
		t.tellAhead(forecasts)
	}
}

// tellAhead speaks again for a window that gets another start.
func (t *teller) tellAhead(forecasts func() map[string]*maintenance.WindowForecast) {
	m, start := t.m, "/"+maintenance.Stamp(t.m.WindowStartTime)
	soon := func(at time.Time) bool { return at.Sub(t.now) <= near }
	if !t.untold(maintenance.MaintenancePlanned, start) &&
		(!soon(m.WindowStartTime) || !t.untold(maintenance.MaintenanceImminent, start)) {
		return
	}
	expected, unfit := m.Expected(t.w.Cluster, forecasts())
	when := "The window starts at " + maintenance.Stamp(m.WindowStartTime) + "."
	if expected != nil {
		when = fmt.Sprintf("That is expected between %s and %s.",
			maintenance.Stamp(expected.StartTime), maintenance.Stamp(expected.EndTime))
	}
	if unfit > 0 {
		when += " The window may end before it gets to them all."
	}
	t.add(maintenance.MaintenancePlanned, start, false,
		"Window %s will move %s for node maintenance. %s To ask for another time, use the annotation %s or %s.",
		m.Window, pods(m.PodsToMove), when, maintenance.PostponeUntil, maintenance.AvoidHours)
	stopped := slices.ContainsFunc(m.Blockers, func(b maintenance.Blocker) bool {
		return b.Reason == maintenance.ApprovalRequired || b.Reason == maintenance.WindowIsPaused ||
			b.Reason == maintenance.AwaitingCompletion
	})
	if m.State == maintenance.MoveUnderWay || expected != nil && soon(expected.StartTime) && !stopped {
		t.add(maintenance.MaintenanceImminent, start, false, "Window %s is about to move %s. %s",
			m.Window, pods(m.PodsToMove), when)
		for i := range t.due {
			t.due[i].pressing = true
		}
	}
}

func (t *teller) cost() string {
	if !t.m.ShortSince.IsZero() {
		return "It is still short of replicas."
	}
	if t.m.ShortDuration == 0 {
		return "It was not short of replicas for as much as a second."
	}
	return "It was short of replicas for " + timetext.FormatDuration(t.m.ShortDuration) + "."
}

func pods(n int) string { return fmt.Sprintf("%d of its pods", n) }
