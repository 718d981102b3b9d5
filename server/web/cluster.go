package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

const (
	// manyNodes is where the map's tiles lose their words.
	manyNodes             = 120
	conditionsOnPage      = 50
	recommendationsOnPage = 100
	windowsOfNode         = 10
)

// clusterDetail is what a cluster's page shows.
type clusterDetail struct {
	*v1.Cluster
	nodes []*v1.Node
	stale bool
}

type nodeGroup[K any] struct {
	key   K
	nodes []*v1.Node
}

func groupNodes[K cmp.Ordered](nodes []*v1.Node, keyOf func(*v1.Node) K) (groups []nodeGroup[K]) {
	byKey := map[K][]*v1.Node{}
	for _, n := range nodes {
		byKey[keyOf(n)] = append(byKey[keyOf(n)], n)
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		groups = append(groups, nodeGroup[K]{key, byKey[key]})
	}
	return groups
}

func clustersPage(v *visit) (page, error) {
	clusters, err := v.api.allClusters(v.ctx)
	if err != nil {
		return page{}, err
	}
	nodes, err := collect((*v1.ListNodesResponse).GetNodes, func(token string) (*v1.ListNodesResponse, error) {
		return v.api.nodes.ListNodes(v.ctx, &v1.ListNodesRequest{
			Parent: "clusters/-", Filter: "state = UNEXPECTEDLY_DOWN", PageSize: largestPage, PageToken: token,
		})
	})
	down := map[string][]string{}
	for _, n := range nodes {
		down[n.GetCluster()] = append(down[n.GetCluster()], n.GetNode())
	}
	return page{title: "Clusters", section: "Clusters", live: true, body: clustersView(v, clusters, down)}, err
}

func downLook(nodes []string) look {
	l := nodeLooks[v1.Node_UNEXPECTEDLY_DOWN]
	l.label = counted(len(nodes), "node") + " down"
	return l
}

func troubled(c *v1.Cluster) bool {
	return !c.GetReachable() || c.GetDuplicateOf() != "" ||
		len(c.GetMissingPermissions())+len(c.GetUnexplainedClaims()) > 0
}

func channelOf(c *v1.Cluster) string {
	if c.GetChannel() == "" {
		return ""
	}
	return c.GetChannel() + " channel"
}

func (v *visit) clusterName() string { return "clusters/" + v.r.PathValue("cluster") }

func clusterPage(v *visit) (_ page, err error) {
	d := &clusterDetail{}
	if d.Cluster, err = v.api.clusters.GetCluster(v.ctx, &v1.GetClusterRequest{Name: v.clusterName()}); err != nil {
		return page{}, err
	}
	d.nodes, err = collect((*v1.ListNodesResponse).GetNodes, func(token string) (*v1.ListNodesResponse, error) {
		reply, err := v.api.nodes.ListNodes(v.ctx, &v1.ListNodesRequest{
			Parent: d.GetName(), PageSize: largestPage, PageToken: token,
		})
		d.stale = d.stale || reply.GetStale()
		return reply, err
	})
	return page{title: idOf(d.GetName()), section: "Clusters", live: true, body: clusterView(v, d)}, err
}

func conditionsOf(n *v1.Node) []*v1.Node_Condition {
	return slices.Concat(n.GetOtherConditions(), n.GetConditions())
}

// raised are the conditions of a node that are not False.
func raised(n *v1.Node) []*v1.Node_Condition {
	return slices.DeleteFunc(conditionsOf(n), func(c *v1.Node_Condition) bool {
		return c.GetStatus() == "False"
	})
}

// notable are the nodes with something to say, and those that only have work planned come last.
func (d *clusterDetail) notable() []*v1.Node {
	nodes := slices.DeleteFunc(slices.Clone(d.nodes), func(n *v1.Node) bool {
		return n.GetState() == v1.Node_HEALTHY && len(raised(n)) == 0
	})
	slices.SortStableFunc(nodes, func(a, b *v1.Node) int { return cmp.Compare(b.GetState(), a.GetState()) })
	return nodes
}

func nodePage(v *visit) (page, error) {
	node, err := v.api.nodes.GetNode(v.ctx, &v1.GetNodeRequest{
		Name: v.clusterName() + "/nodes/" + v.r.PathValue("node"),
	})
	if err != nil {
		return page{}, err
	}
	windows, err := v.windowsOn(node)
	return page{title: node.GetNode(), section: "Clusters", live: true, body: nodeView(v, node, windows)}, err
}

// windowsOn finds the windows that hold a node or have work planned on it, in the order of their starts.
func (v *visit) windowsOn(n *v1.Node) (windows []*v1.Window, err error) {
	found, err := v.api.tasks.ListTasks(v.ctx, &v1.ListTasksRequest{
		Parent: "windows/-", PageSize: windowsOfNode,
		Filter: fmt.Sprintf("node = %q AND cluster = %q AND (state = PLANNED OR holdsNode = true)",
			n.GetNode(), n.GetCluster()),
	})
	// The task that matters most may not be on the first page.
	var names []string
	for _, t := range append(found.GetTasks(), &v1.Task{Name: n.GetTask()}) {
		if name := windowOf(t); err == nil && name != "" && !slices.Contains(names, name) {
			var w *v1.Window
			w, err = v.api.windows.GetWindow(v.ctx, &v1.GetWindowRequest{Name: name})
			names, windows = append(names, name), append(windows, w)
		}
	}
	slices.SortFunc(windows, func(a, b *v1.Window) int {
		return timeOf(a.GetStartTime()).Compare(timeOf(b.GetStartTime()))
	})
	return windows, err
}

// recommendationsPage stands apart because it reads the whole cluster, which is too much for every change.
func recommendationsPage(v *visit) (page, error) {
	found, err := v.api.nodes.ListRecommendations(v.ctx, &v1.ListRecommendationsRequest{
		Parent: v.clusterName(), Namespace: v.value("namespace"), PageSize: recommendationsOnPage,
	})
	return page{title: "Recommendations", section: "Clusters", body: recommendationsView(v, found, err)}, nil
}

func yesOrNo(yes bool) string {
	if yes {
		return "Yes"
	}
	return "No"
}

// since is "" for a condition whose writer gave no time.
func (c clock) since(condition *v1.Node_Condition) string {
	if condition.GetSince() == nil {
		return ""
	}
	return c.relative(timeOf(condition.GetSince()))
}
