package planner

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Traces lists the nodes whose conditions were written under a later watermark than the database's, and
// returns the latest of those.
func Traces(inv *inventory.Inventory, cluster string, stored time.Time) (traces []maintenance.Trace, latest time.Time) {
	latest = stored
	for _, node := range inv.Nodes {
		var telling *inventory.Condition
		for i := range node.Conditions {
			c := &node.Conditions[i]
			if !slices.Contains(c.OurFields, "message") || c.Stamp.Cluster != cluster || !c.Stamp.Watermark.After(stored) {
				continue
			}
			if c.Stamp.Watermark.After(latest) {
				latest = c.Stamp.Watermark
			}
			// The further on in a task's life a condition comes, the more it tells.
			if telling == nil || slices.Index(wishTypes[:], c.Type) > slices.Index(wishTypes[:], telling.Type) {
				telling = c
			}
		}
		if telling != nil {
			traces = append(traces, traceOf(node.Name, telling))
		}
	}
	slices.SortFunc(traces, func(a, b maintenance.Trace) int { return strings.Compare(a.Node, b.Node) })
	return traces, latest
}

func traceOf(node string, c *inventory.Condition) maintenance.Trace {
	trace := maintenance.Trace{
		Node: node, Time: c.Stamp.Watermark, Done: c.Type == inventory.MaintenanceInProgress && !c.True() && c.Reason == reasonCompleted,
		Message: maintenance.Shorten(fmt.Sprintf("%s=%s, %s: %s", c.Type, c.Status, c.Reason, c.Message), 300),
	}
	// This reads what describe has written.
	if words := strings.Fields(c.Message); len(words) > 1 && words[0] == "Window" {
		trace.Window = strings.TrimSuffix(words[1], ",")
	}
	return trace
}

func restoredBlocker() maintenance.Blocker {
	return windowBlocker(maintenance.DatabaseRestored, "restore",
		"The database has gone back in time, so all work is held. `drydock restore show` lists what the nodes say has happened since, and an admin goes on with `drydock restore resume`.")
}

// holdAll is the whole plan after a restore. No task moves and nothing is written to the cluster, since
// what is stored may be long out of date, and the nodes' conditions are the evidence.
func (p *pass) holdAll() *Result {
	var change maintenance.Change
	for _, work := range p.Work {
		if !slices.ContainsFunc(work.Share.Blockers, func(b maintenance.Blocker) bool { return b.Reason == maintenance.DatabaseRestored }) {
			share := *work.Share
			share.Blockers, share.TaskBlockers = []maintenance.Blocker{restoredBlocker()}, nil
			share.Blockers[0].Since = p.now
			change.Windows = append(change.Windows, maintenance.WindowChange{From: work, Share: &share})
		}
	}
	result := &Result{}
	if len(change.Windows) > 0 {
		result.Change = &change
	}
	if p.Inventory != nil {
		result.UnexplainedClaims = slices.DeleteFunc(slices.Sorted(maps.Keys(p.Inventory.Nodes)), func(name string) bool { return !p.untouchable(p.Inventory.Nodes[name]) })
	}
	return result
}
