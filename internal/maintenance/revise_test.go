package maintenance

import (
	"strings"
	"testing"
	"time"
)

func pendingWindow(now time.Time) *Window {
	spec := WindowSpec{Scope: Scope{Clusters: []string{"east"}}, AllNodes: true, StartTime: now.Add(time.Hour)}
	spec.Normalize(now)
	return &Window{Meta: Meta{ID: "w"}, Spec: spec, State: WindowPendingApproval, Control: Control{Creator: "author"}}
}

func TestNobodyApprovesTheirOwnEditBehindALaterOne(t *testing.T) {
	t.Parallel()
	now := time.Now()
	w := pendingWindow(now)
	edit := func(actor string, change func(*WindowSpec)) {
		t.Helper()
		spec := w.Spec
		change(&spec)
		if _, _, err := w.Revise(spec, actor, now); err != nil {
			t.Fatal(err)
		}
	}
	edit("operator", func(s *WindowSpec) { s.Drain.EvictUnmanaged = true })
	edit("author", func(s *WindowSpec) { s.Title = "Firmware" })
	if _, err := w.Approve("operator", now); err == nil {
		t.Fatal("the operator has approved their own edit")
	}
	if _, err := w.Approve("reviewer", now); err != nil {
		t.Fatal(err)
	}
	edit("author", func(s *WindowSpec) { s.MaxFailures = 3 })
	if _, err := w.Approve("operator", now); err != nil {
		t.Errorf("an edit that has been approved still counts against its editor: %v", err)
	}
}

func TestADeadlineOfLastYearIsRefused(t *testing.T) {
	t.Parallel()
	now := time.Now()
	w := pendingWindow(now)
	spec := w.Spec
	spec.Deadline = now.AddDate(-1, 0, 0)
	_, _, edited := w.Revise(spec, "author", now)
	for _, err := range []error{spec.CheckDeadline(now), edited} {
		if err == nil || !strings.Contains(err.Error(), "deadline") {
			t.Errorf("the answer is %v", err)
		}
	}
	w.Spec, spec.Title = spec, "Overdue"
	if _, _, err := w.Revise(spec, "author", now); err != nil {
		t.Errorf("a window whose deadline has passed cannot be edited: %v", err)
	}
}
