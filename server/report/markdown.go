package report

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// markup is what could start emphasis, code, a link, an image, HTML, an entity, a mention or a new cell.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>&|~#!$@]")

// Markdown has a summary, and a table for each part of the report that is not empty.
func Markdown(r *v1.Report) []byte {
	var d document
	w, p := r.GetWindow(), r.GetWindow().GetProgress()
	fmt.Fprintf(&d, "# Maintenance report: %s\n", escape(w.GetName()))
	var summary [][]string
	var current string
	if p.GetCurrent() > 0 {
		current = strconv.Itoa(int(p.GetCurrent()))
	}
	for _, row := range [][]string{
		{"Title", w.GetTitle()},
		{"Ticket", w.GetTicket()},
		{"State", w.GetState().String()},
		{"Change type", w.GetChangeType().String()},
		{"Action", w.GetAction()},
		{"Planned start", stamp(w.GetStartTime())},
		{"Planned end", stamp(w.GetEndTime())},
		{"Finished", stamp(w.GetFinishTime())},
		{
			"Tasks",
			fmt.Sprintf("%d in all: %d succeeded, %d failed, %d skipped, %d cancelled",
				p.GetTotal(), p.GetSucceeded(), p.GetFailed(), p.GetSkipped(), p.GetCancelled()),
		},
		{"Skipped as current", current},
	} {
		if row[1] != "" {
			summary = append(summary, row)
		}
	}
	d.table("Summary", summary, "Field", "Value")

	var tasks, reported, moved, waits [][]string
	addWaits := func(node string, met []*v1.Report_Wait) {
		for _, wait := range met {
			b := wait.GetBlocker()
			waits = append(waits, []string{
				b.GetCluster(), node, b.GetReason(), stamp(b.GetSince()), stamp(wait.GetEndTime()), b.GetMessage(),
			})
		}
	}
	addWaits("", r.GetWaits())
	for _, entry := range r.GetEntries() {
		t := entry.GetTask()
		tasks = append(tasks, []string{
			t.GetCluster(), t.GetNode(), t.GetState().String(), stamp(t.GetStartTime()),
			stamp(t.GetDrainedTime()), stamp(t.GetMaintainTime()), stamp(t.GetVerifyTime()),
			stamp(t.GetEndTime()), strconv.Itoa(int(t.GetPodsMoved())), t.GetMessage(),
		})
		if len(t.GetMovedPods()) > 0 {
			moved = append(moved, []string{t.GetCluster(), t.GetNode(), pods(t)})
		}
		for _, output := range outputs(t) {
			reported = append(reported, []string{t.GetCluster(), t.GetNode(), output})
		}
		addWaits(t.GetNode(), entry.GetWaits())
	}
	d.table("Tasks", tasks, "Cluster", "Node", "State", "Started", "Drained", "Action began", "Verifying",
		"Ended", "Pods moved", "Message")
	d.table("Outputs", reported, "Cluster", "Node", "Output")
	d.table("Pods moved", moved, "Cluster", "Node", "Pods")
	d.table("Blockers", waits, "Cluster", "Node", "Reason", "From", "Until", "Message")
	d.events("Failures", r.GetFailures())
	d.events("Approvals", r.GetApprovals())
	var approved [][]string
	for _, e := range r.GetApprovals() {
		for _, field := range slices.Sorted(maps.Keys(e.GetSettings())) {
			approved = append(approved, []string{stamp(e.GetTime()), e.GetActor(), field, e.GetSettings()[field]})
		}
	}
	d.table("Approved settings", approved, "Time", "By", "Setting", "Value")
	d.events("Overrides", r.GetOverrides())
	d.events("History", r.GetHistory())
	return d.Bytes()
}

type document struct{ bytes.Buffer }

func (d *document) events(title string, events []*v1.Event) {
	var rows [][]string
	for _, e := range events {
		rows = append(rows, []string{stamp(e.GetTime()), e.GetActor(), e.GetNode(), e.GetMessage()})
	}
	d.table(title, rows, "Time", "By", "Node", "What")
}

func (d *document) table(title string, rows [][]string, columns ...string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(d, "\n## %s\n\n| %s |\n|%s\n", title, strings.Join(columns, " | "),
		strings.Repeat("---|", len(columns)))
	for _, row := range rows {
		for i := range row {
			row[i] = escape(row[i])
		}
		fmt.Fprintf(d, "| %s |\n", strings.Join(row, " | "))
	}
}

func escape(text string) string {
	return markup.ReplaceAllString(maintenance.Printable(strings.Join(strings.Fields(text), " ")), `\$0`)
}
