package marks

import (
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// ShutdownReported reports whether a report, which may be nil, is recent and about the node's present boot.
func ShutdownReported(report *maintenance.ShutdownReport, node *inventory.Node, now time.Time) bool {
	return report != nil && report.BootID == node.BootID && now.Before(report.Time.Add(maintenance.ShutdownReportLife))
}

// shutdownWish raises GracefulNodeShutdownInProgress on evidence alone. The evidence goes when the node falls silent,
// so the message records the boot, and the condition stays until there is another or the node is Ready.
func (m *Marker) shutdownWish(node *inventory.Node) wish {
	tasked := slices.ContainsFunc(m.OnNode[node.Name], func(t *pass.Task) bool {
		return t.Stage != maintenance.Releasing && t.Stage != maintenance.Done
	})
	if !tasked && !m.Cluster.NodeSettings.ReportAllShutdowns {
		return no("ShutdownNotTracked", noWork)
	}
	have, report := node.Condition(inventory.ShutdownInProgress), m.Shutdowns[node.Name]
	reported := ShutdownReported(report, node, m.Now) && !m.Reached(report.Time.Add(maintenance.ShutdownReportLife))
	switch boot := "boot " + node.BootID + " is ending."; {
	case have.True() && strings.HasSuffix(have.Message, boot) && (reported || !node.Ready):
		return wish{}
	case have.True():
	case node.KubeletShuttingDown():
		return yes("KubeletShuttingDown", "The kubelet reports that "+boot)
	case reported:
		return yes("ShutdownReported", report.Reporter+" reports that "+boot)
	}
	return no("NodeReturned", "The node is running.")
}

// mayBeShuttingDown picks out the nodes without a task or a mark that still need a look.
func (m *Marker) mayBeShuttingDown(node *inventory.Node) bool {
	return m.Cluster.NodeSettings.ReportAllShutdowns && (!node.Ready || m.Shutdowns[node.Name] != nil)
}
