package scheduler

import (
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/store"
)

// maxNodeSeries bounds each metric with a node label, for each cluster. The counts stay exact.
const maxNodeSeries = 200

var (
	nodesWatched = prometheus.NewDesc("drydock_nodes_watched",
		"Whether the cluster's owner can see its nodes. While it cannot, their states are left out.",
		[]string{"cluster"}, nil)
	nodesByState = prometheus.NewDesc("drydock_nodes",
		"Nodes in each state.", []string{"cluster", "state"}, nil)
	nodeState = prometheus.NewDesc("drydock_node_state",
		"1 for each node that is neither healthy nor planned; at most 200 for a cluster, the worst first.",
		[]string{"cluster", "node", "state", "owner"}, nil)
	nodeOverrun = prometheus.NewDesc("drydock_node_overrun",
		"1 for each task whose action is still at work past its window or permitted time.",
		[]string{"cluster", "node", "window"}, nil)
	nodeDrainBlocked = prometheus.NewDesc("drydock_node_drain_blocked",
		"1 for each node whose drain waits for something other than pods that are stopping or left to finish.",
		[]string{"cluster", "node", "window", "reason"}, nil)

	nodeMetrics = newNodeCollector()
)

// nodeCollector serves the latest survey of each cluster that this replica owns.
type nodeCollector struct {
	mutex     sync.Mutex
	byCluster map[string][]prometheus.Metric
}

func newNodeCollector() *nodeCollector {
	c := &nodeCollector{byCluster: map[string][]prometheus.Metric{}}
	prometheus.MustRegister(c)
	return c
}

func (c *nodeCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{nodesWatched, nodesByState, nodeState, nodeOverrun, nodeDrainBlocked} {
		out <- desc
	}
}

func (c *nodeCollector) Collect(out chan<- prometheus.Metric) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, metrics := range c.byCluster {
		for _, metric := range metrics {
			out <- metric
		}
	}
}

func (c *nodeCollector) forget(lease store.Lease) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	delete(c.byCluster, lease.Cluster)
}

func (c *nodeCollector) publish(lease store.Lease, snapshot *planner.Snapshot, statuses []maintenance.NodeStatus) {
	var metrics []prometheus.Metric
	series := map[*prometheus.Desc]int{}
	add := func(desc *prometheus.Desc, value int, labels ...string) {
		if series[desc]++; series[desc] <= maxNodeSeries {
			metrics = append(metrics, prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value),
				append([]string{lease.Cluster}, labels...)...))
		}
	}
	switch {
	case snapshot.Cluster.Status.DuplicateOf != "":
	case snapshot.Inventory == nil:
		add(nodesWatched, 0)
	default:
		add(nodesWatched, 1)
		addNodeStates(add, statuses)
	}
	for _, work := range snapshot.Work {
		for _, task := range work.Tasks {
			if task.HasReported(maintenance.TaskOverrun) && task.Stage.InMaintenance() {
				add(nodeOverrun, 1, task.Node, task.Window)
			}
			at := slices.IndexFunc(task.Blockers, blocksDrain)
			if at >= 0 && (task.Stage == maintenance.Claiming || task.Stage == maintenance.Evicting) {
				add(nodeDrainBlocked, 1, task.Node, task.Window, string(task.Blockers[at].Reason))
			}
		}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.byCluster[lease.Cluster] = metrics
}

func addNodeStates(add func(*prometheus.Desc, int, ...string), statuses []maintenance.NodeStatus) {
	for _, state := range maintenance.NodeStates {
		count := 0
		for i := range statuses {
			if status := &statuses[i]; status.State == state {
				if count++; state != maintenance.NodeHealthy && state != maintenance.NodePlanned {
					add(nodeState, 1, status.Node, string(state), status.Owner)
				}
			}
		}
		add(nodesByState, count, string(state))
	}
}

func blocksDrain(b maintenance.Blocker) bool {
	return b.Reason != maintenance.PodTerminating && b.Reason != maintenance.WaitingForPod &&
		b.Reason != maintenance.WaitingForGroup
}
