package marks

import (
	"fmt"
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
			if !slices.Contains(c.OurFields, "message") || c.Stamp.Cluster != cluster ||
				!c.Stamp.Watermark.After(stored) {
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
	completed := EndReason(maintenance.TaskSucceeded)
	trace := maintenance.Trace{
		Node: node, Time: c.Stamp.Watermark,
		Done:    c.Type == inventory.MaintenanceInProgress && !c.True() && c.Reason == completed,
		Message: maintenance.Shorten(fmt.Sprintf("%s=%s, %s: %s", c.Type, c.Status, c.Reason, c.Message), 300),
	}
	// This reads what describe has written.
	if words := strings.Fields(c.Message); len(words) > 1 && words[0] == "Window" {
		trace.Window = strings.TrimSuffix(words[1], ",")
	}
	return trace
}
