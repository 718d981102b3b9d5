package advice

import (
	"fmt"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Nothing expires a lifecycle condition, so age is the only sign that its writer has gone.
const (
	// contradictedAfter is for a condition on a node that is Ready and takes pods.
	contradictedAfter = time.Hour
	forgottenAfter    = 7 * 24 * time.Hour
)

func staleConditions(r *review) {
	for name, node := range r.Inventory.Nodes {
		var stale []string
		severity := maintenance.SeverityInfo
		for _, c := range node.Conditions {
			limit := forgottenAfter
			if node.Ready && !node.Unschedulable && c.Type != inventory.MaintenancePlanned {
				limit = contradictedAfter
			}
			if !c.Theirs() || r.now.Sub(c.Since) < limit {
				continue
			}
			stale = append(stale,
				fmt.Sprintf("%s=%s from %q since %s", c.Type, c.Status, c.Writer, maintenance.Stamp(c.Since)))
			if c.Type != inventory.MaintenancePlanned && c.Type != inventory.ShutdownInProgress {
				severity = maintenance.SeverityBlocking
			}
		}
		if len(stale) > 0 {
			r.add(maintenance.StaleCondition, severity, "nodes/"+name,
				"If that work is over, have its writer set the condition to False, or do so with kubectl patch "+
					"--subresource=status.",
				"Node %s has conditions that look left behind: %s.", name, strings.Join(stale, "; "))
		}
	}
}
