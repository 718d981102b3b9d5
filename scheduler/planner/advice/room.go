package advice

import (
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
)

func noRoom(r *review) {
	for node, pods := range planner.Stranded(r.Snapshot, r.now) {
		r.add(maintenance.NoRoom, maintenance.SeverityWarning, "nodes/"+node,
			"Add a node that can take these pods, or lower their requests.",
			"Without node %s, %d of its pods would fit nowhere. %s", node, len(pods), pods[0].Message)
	}
}
