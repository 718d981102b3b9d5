package report

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// markup is what could start emphasis, code, a link, an image, HTML, an entity, a mention or a new cell.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>&|~#!$@]")

// Markdown has a summary, and a table for each part of the report that is not empty.
func Markdown(r *v1.Report, zone *time.Location) []byte {
	d := document{clock: clock{zone}}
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
		{"Time zone", zone.String()},
		{"Planned start", d.stamp(w.GetStartTime())},
		{"Planned end", d.stamp(w.GetEndTime())},
		{"Finished", d.stamp(w.GetFinishTime())},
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
				b.GetCluster(), node, b.GetReason(), d.stamp(b.GetSince()), d.stamp(wait.GetEndTime()),
				d.message(b.GetMessage()),
			})
		}
	}
	addWaits("", r.GetWaits())
	for _, entry := range r.GetEntries() {
		t := entry.GetTask()
		tasks = append(tasks, []string{
			t.GetCluster(), subject(t), t.GetState().String(), d.stamp(t.GetStartTime()),
			d.stamp(t.GetDrainedTime()), d.stamp(t.GetMaintainTime()), d.stamp(t.GetVerifyTime()),
			d.stamp(t.GetEndTime()), strconv.Itoa(int(t.GetPodsMoved())), d.message(t.GetMessage()),
		})
		if len(t.GetMovedPods()) > 0 {
			moved = append(moved, []string{t.GetCluster(), subject(t), pods(t)})
		}
		for _, output := range outputs(t) {
			reported = append(reported, []string{t.GetCluster(), subject(t), output})
		}
		addWaits(subject(t), entry.GetWaits())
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
			value := d.message(e.GetSettings()[field])
			approved = append(approved, []string{d.stamp(e.GetTime()), e.GetActor(), field, value})
		}
	}
	d.table("Approved settings", approved, "Time", "By", "Setting", "Value")
	d.events("Overrides", r.GetOverrides())
	d.events("History", r.GetHistory())
	return d.Bytes()
}

// subject names a task's node, and its kind unless that is the node's maintenance.
func subject(t *v1.Task) string {
	if kind := t.GetKind(); kind != v1.Task_NODE && kind != v1.Task_KIND_UNSPECIFIED {
		words := strings.ToLower(strings.ReplaceAll(kind.String(), "_", " "))
		return strings.TrimSpace(t.GetNode() + " (" + words + ")")
	}
	return t.GetNode()
}

type document struct {
	bytes.Buffer
	clock
}

func (d *document) events(title string, events []*v1.Event) {
	var rows [][]string
	for _, e := range events {
		rows = append(rows, []string{d.stamp(e.GetTime()), e.GetActor(), e.GetNode(), d.message(e.GetMessage())})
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
