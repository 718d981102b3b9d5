// Package report writes a window's report as a document, in which users' text stays text.
package report

import (
	"bytes"
	"encoding/csv"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// formula finds the start of one at the start of a cell, and wherever a spreadsheet that splits on
// semicolons, tabs or line breaks would start a cell.
var formula = regexp.MustCompile(`(^|[;\t\r\n])([\s\p{Z}"]*[=+\-@＝＋－＠])`)

// CSV has one row for each task, or a row for the window alone if it has none.
func CSV(r *v1.Report, zone *time.Location) ([]byte, error) {
	c := clock{zone}
	rows := [][]string{{
		"window", "title", "ticket", "windowState", "cluster", "node", "kind", "state", "attempt",
		"startTime", "drainedTime", "maintainTime", "verifyTime", "endTime", "podsMoved", "pods",
		"blockers", "approvals", "overrides", "message", "failures", "current", "outputs",
	}}
	w, entries := r.GetWindow(), r.GetEntries()
	if len(entries) == 0 {
		entries = []*v1.Report_Entry{nil}
	}
	for _, entry := range entries {
		t := entry.GetTask()
		var kind, state string
		if t != nil {
			kind, state = t.GetKind().String(), t.GetState().String()
		}
		row := []string{
			w.GetName(), w.GetTitle(), w.GetTicket(), w.GetState().String(), t.GetCluster(), t.GetNode(), kind,
			state, strconv.Itoa(int(t.GetAttempt())), c.stamp(t.GetStartTime()), c.stamp(t.GetDrainedTime()),
			c.stamp(t.GetMaintainTime()), c.stamp(t.GetVerifyTime()), c.stamp(t.GetEndTime()),
			strconv.Itoa(int(t.GetPodsMoved())), pods(t), blockersOf(r, entry), c.decisions(r.GetApprovals(), t),
			c.decisions(r.GetOverrides(), t), c.message(t.GetMessage()), c.decisions(r.GetFailures(), t),
			strconv.FormatBool(t.GetCurrent()), strings.Join(outputs(t), "\n"),
		}
		for i := range row {
			row[i] = Cell(row[i])
		}
		rows = append(rows, row)
	}
	var out bytes.Buffer
	err := csv.NewWriter(&out).WriteAll(rows)
	return out.Bytes(), err
}

func pods(t *v1.Task) string {
	var names []string
	for _, pod := range t.GetMovedPods() {
		name := pod.GetNamespace() + "/" + pod.GetName()
		if pod.GetDeleted() {
			name += " (deleted)"
		}
		names = append(names, name)
	}
	return strings.Join(names, ", ")
}

func outputs(t *v1.Task) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(t.GetOutputs())) {
		lines = append(lines, name+"="+t.GetOutputs()[name])
	}
	return lines
}

// blockersOf lists a task's own blockers, after those of its cluster that came before it started.
func blockersOf(r *v1.Report, entry *v1.Report_Entry) string {
	var blockers []string
	add := func(b *v1.Blocker) { blockers = append(blockers, strings.TrimSpace(b.GetReason()+" "+b.GetSubject())) }
	start := entry.GetTask().GetStartTime()
	for _, wait := range r.GetWaits() {
		b := wait.GetBlocker()
		earlier := start == nil || b.GetSince().AsTime().Before(start.AsTime())
		if earlier && b.GetCluster() == entry.GetTask().GetCluster() {
			add(b)
		}
	}
	for _, wait := range entry.GetWaits() {
		add(wait.GetBlocker())
	}
	return strings.Join(blockers, ", ")
}

// decisions lists the events that concern the task or the whole window.
func (c clock) decisions(events []*v1.Event, t *v1.Task) string {
	var lines []string
	for _, e := range events {
		if e.GetCluster() == "" || e.GetSubject() == t.GetName() {
			line := c.stamp(e.GetTime()) + " " + e.GetActor() + ": " + c.message(e.GetMessage())
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return strings.Join(lines, " ")
}
