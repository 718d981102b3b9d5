package planner

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

func TestNodeStates(t *testing.T) {
	t.Parallel()
	const up, down, stopping, ours = "", "no heartbeat", "[PLEG is not healthy, node is shutting down]", "windows/w"
	now := time.Now()
	for _, c := range []struct {
		stage     maintenance.Stage
		change    maintenance.ChangeType
		notReady  string
		condition corev1.NodeConditionType
		writer    string
		state     maintenance.NodeState
		owner     string
	}{
		{maintenance.Done, "", up, "", "", maintenance.NodeHealthy, ""},
		{maintenance.Done, "", down, "", "", maintenance.NodeUnexpectedlyDown, ""},
		{maintenance.Done, "", stopping, "", "", maintenance.NodeShuttingDown, ""},
		{maintenance.Done, "", up, inventory.MaintenancePlanned, "tool", maintenance.NodePlanned, "tool"},
		{maintenance.Done, "", down, inventory.MaintenancePlanned, "tool", maintenance.NodeUnexpectedlyDown, ""},
		{maintenance.Done, "", up, inventory.DrainInProgress, "tool", maintenance.NodeDraining, "tool"},
		{maintenance.Done, "", down, inventory.MaintenanceInProgress, "tool", maintenance.NodeInMaintenance, "tool"},
		{maintenance.Done, "", stopping, inventory.Drained, "tool", maintenance.NodeShuttingDown, "tool"},
		{maintenance.Waiting, "", up, "", "", maintenance.NodePlanned, ours},
		{maintenance.Waiting, "", down, "", "", maintenance.NodeUnexpectedlyDown, ""},
		{maintenance.Waiting, "", up, inventory.Drained, "tool", maintenance.NodeDrained, "tool"},
		{maintenance.Evicting, "", up, "", "", maintenance.NodeDraining, ours},
		{maintenance.Evicting, "", down, "", "", maintenance.NodeUnexpectedlyDown, ""},
		{maintenance.Evicting, maintenance.Repair, down, "", "", maintenance.NodeDraining, ours},
		{maintenance.Emptied, "", up, inventory.Drained, "", maintenance.NodeDrained, ours},
		{maintenance.Acting, "", stopping, "", "", maintenance.NodeShuttingDown, ours},
		{maintenance.Acting, maintenance.LiveChange, down, "", "", maintenance.NodeUnexpectedlyDown, ""},
		{maintenance.Checking, "", down, "", "", maintenance.NodeInMaintenance, ours},
		{maintenance.Stuck, "", up, "", "", maintenance.NodeInMaintenance, ours},
		{maintenance.Stuck, "", down, inventory.ShutdownInProgress, "", maintenance.NodeUnexpectedlyDown, ours},
	} {
		s, node, _ := oneTask(maintenance.WindowSpec{ChangeType: c.change}, c.stage, now)
		node.Ready, node.NotReadyMessage = c.notReady == up, c.notReady
		node.Conditions = []inventory.Condition{{Type: c.condition, Status: corev1.ConditionTrue, Writer: c.writer}}
		if got := NodeStatuses(s, now)[0]; got.State != c.state || got.Owner != c.owner {
			t.Errorf("%+v: got %s by %q", c, got.State, got.Owner)
		}
	}
}

func TestShutdownReportRunsOutUnlessTheNodeGoesDown(t *testing.T) {
	t.Parallel()
	now := time.Now()
	s, node, _ := oneTask(maintenance.WindowSpec{}, maintenance.Waiting, now)
	s.Work, s.Cluster.NodeSettings.ReportAllShutdowns = nil, true
	s.Shutdowns = map[string]*maintenance.ShutdownReport{"n": {BootID: node.BootID, Reporter: "agent", Time: now}}
	written := func(at time.Time) (conditions []inventory.Condition) {
		for _, e := range Plan(s, at).Effects {
			conditions = append(conditions, e.(effect.WriteNode).Conditions...)
		}
		return conditions
	}
	if node.Conditions = written(now); !node.Condition(inventory.ShutdownInProgress).True() {
		t.Fatalf("the report gave %+v", node.Conditions)
	}
	for _, c := range []struct {
		ready   bool
		boot    string
		cleared bool
	}{{true, "new", true}, {false, "new", false}, {false, "newer", true}} {
		node.Ready, node.BootID = c.ready, c.boot
		if changes := written(now.Add(time.Hour)); (len(changes) > 0) != c.cleared {
			t.Errorf("%+v: the changes are %+v", c, changes)
		}
	}
}
