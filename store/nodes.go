package store

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/filter"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
	"github.com/drydock-k8s/drydock/store/listing"
)

// Nodes reads what each cluster's owner has stored of its nodes.
type Nodes struct{ source }

// listedNode is a node with what its tasks say of it.
type listedNode struct {
	db.Node
	MaintainTime *time.Time
}

// lastSuccess must have the very expression of the index tasks_by_success.
const lastSuccess = `(SELECT (t.data #>> '{times,end}')::timestamptz FROM tasks t
	WHERE t.cluster_id = nodes.cluster_id AND t.node = nodes.id AND t.state = 'SUCCEEDED'
	ORDER BY (t.data #>> '{times,end}') COLLATE "C" DESC LIMIT 1)`

var nodeListing = listing.Table[listedNode]{
	Name: "nodes", Selects: "cluster_id, id, since, data, " + lastSuccess + " AS maintain_time",
	Columns: listing.Columns{
		"cluster":       listing.IDColumn("cluster_id", "clusters"),
		"node":          {SQL: "id"},
		"state":         listing.EnumColumn("data ->> 'state'", maintenance.NodeStates),
		"owner":         {SQL: "coalesce(data ->> 'owner', '')"},
		"zone":          {SQL: "coalesce(data ->> 'zone', '')"},
		"ready":         {Kind: filter.Bool, SQL: "data ? 'ready'"},
		"unschedulable": {Kind: filter.Bool, SQL: "data ? 'unschedulable'"},

		"kernelVersion":  {Kind: filter.Version, SQL: "coalesce(data ->> 'kernelVersion', '')"},
		"kubeletVersion": {Kind: filter.Version, SQL: "coalesce(data ->> 'kubeletVersion', '')"},
		"osImage":        {SQL: "coalesce(data ->> 'osImage', '')"},
		"labels":         listing.MapColumn("SELECT 1 FROM jsonb_each_text(data -> 'labels') l WHERE true"),

		"lastMaintenanceTime": {Kind: filter.Time, SQL: lastSuccess},
	},
	Example: `state != HEALTHY AND kernelVersion < 6.12.9`,
	Orders:  map[string]listing.Order[listedNode]{"name": {}},
	ID:      func(row *listedNode) any { return row.ID },
	Size:    func(row *listedNode) int { return len(row.Data) },
}

func nodeFromListed(row *listedNode) (*maintenance.NodeStatus, error) {
	node, err := nodeFromRow(&row.Node)
	if row.MaintainTime != nil {
		node.MaintainTime = row.MaintainTime.UTC()
	}
	return node, err
}

func nodeFromRow(row *db.Node) (*maintenance.NodeStatus, error) {
	node := &maintenance.NodeStatus{Cluster: row.ClusterID, Node: row.ID, Since: row.Since.UTC()}
	return node, undecodable(node.Name(), json.Unmarshal(row.Data, node))
}

// List returns one page of a cluster's nodes, as its owner last stored them.
func (s Nodes) List(
	ctx context.Context, cluster string, query listing.Query,
) (listing.Page[*maintenance.NodeStatus], error) {
	return list(ctx, s.source, &nodeListing, query, listing.Equals("cluster_id", cluster), nodeFromListed)
}

// ListAll returns one page of the nodes of all clusters.
func (s Nodes) ListAll(ctx context.Context, query listing.Query) (listing.Page[*maintenance.NodeStatus], error) {
	across := nodeListing
	across.Key, across.InClusters = "(cluster_id || '/' || id)", "cluster_id = ANY(%s)"
	across.ID = func(row *listedNode) any { return row.ClusterID + "/" + row.ID }
	return list(ctx, s.source, &across, query, nil, nodeFromListed)
}

// All returns all of a cluster's nodes, in no fixed order.
func (s Nodes) All(ctx context.Context, cluster string) ([]*maintenance.NodeStatus, error) {
	rows, err := s.q.NodesOf(ctx, cluster)
	if err != nil {
		return nil, fmt.Errorf("read the nodes of cluster %s: %w", cluster, err)
	}
	return fromRows(rows, nodeFromRow)
}

// Get returns one node.
func (s Nodes) Get(ctx context.Context, cluster, name string) (*maintenance.NodeStatus, error) {
	one := listing.Equals("cluster_id", cluster)
	one.Add("id = " + one.Bind(name))
	page, err := list(ctx, s.source, &nodeListing, listing.Query{}, one, nodeFromListed)
	if err != nil {
		return nil, err
	}
	if len(page.Items) == 0 {
		return nil, maintenance.Missing(maintenance.NodeName(cluster, name))
	}
	return page.Items[0], nil
}

// Addresses returns the nodes of some clusters, with nothing but their names and addresses.
func (s Nodes) Addresses(ctx context.Context, clusters []string) ([]*maintenance.NodeStatus, error) {
	rows, err := s.q.NodeAddresses(ctx, clusters)
	if err != nil {
		return nil, fmt.Errorf("read the addresses of nodes: %w", err)
	}
	return fromRows(rows, func(row *db.NodeAddressesRow) (*maintenance.NodeStatus, error) {
		return &maintenance.NodeStatus{
			Cluster: row.ClusterID, Node: row.ID, Addresses: maintenance.Addresses(row.Addresses),
		}, nil
	})
}

// Unwatched lists the clusters within reach whose stored nodes may be out of date.
func (s Nodes) Unwatched(ctx context.Context) ([]string, error) {
	ids, err := s.q.UnwatchedClusters(ctx)
	return slices.DeleteFunc(ids, func(id string) bool { return !ReachOf(ctx).Has(id) }),
		failedTo("list the clusters that are not watched", err)
}

// Survey says whether an owner has yet tried to read the cluster, and whether the stored nodes
// may be out of date.
func (s Nodes) Survey(ctx context.Context, cluster string) (surveyed, stale bool, err error) {
	row, err := s.q.GetNodeSurvey(ctx, cluster)
	if err != nil {
		return false, false, unread(clusterName(cluster), err)
	}
	return row.Surveyed, row.Stale, nil
}

// ShutdownReports returns a cluster's recent reports, by node.
func (s Nodes) ShutdownReports(ctx context.Context, cluster string) (map[string]*maintenance.ShutdownReport, error) {
	rows, err := s.q.ShutdownReportsOf(ctx, cluster, Now().Add(-maintenance.ShutdownReportLife))
	if err != nil {
		return nil, fmt.Errorf("read the shutdown reports of cluster %s: %w", cluster, err)
	}
	reports := make(map[string]*maintenance.ShutdownReport, len(rows))
	for _, row := range rows {
		reports[row.Node] = &maintenance.ShutdownReport{
			BootID: row.BootID, Reporter: row.Reporter, Time: row.Time.UTC(),
		}
	}
	return reports, nil
}

// NodeWriter stores what nodes' agents report.
type NodeWriter struct {
	source
	tx *Writer
}

// HasTask reports whether a task that has not ended names the node.
func (w NodeWriter) HasTask(ctx context.Context, node *maintenance.NodeStatus) (bool, error) {
	return w.q.NodeHasTask(ctx, node.Node, node.Cluster)
}

// ReportShutdown stores the actor's word that the node's present boot is ending.
func (w NodeWriter) ReportShutdown(ctx context.Context, node *maintenance.NodeStatus) error {
	w.tx.Record(maintenance.NodeEvent(maintenance.NodeShutdownReported, node.Cluster, node.Node,
		"The node was reported to be shutting down."))
	w.tx.wakeups = append(w.tx.wakeups, Wakeup{Cluster: node.Cluster})
	return w.q.PutShutdownReport(ctx, db.PutShutdownReportParams{
		ClusterID: node.Cluster, Node: node.Node, BootID: node.BootID, Reporter: w.tx.Actor(), Time: w.tx.now,
	})
}

// CancelShutdown takes a report back.
func (w NodeWriter) CancelShutdown(ctx context.Context, node *maintenance.NodeStatus) error {
	w.tx.Record(maintenance.NodeEvent(maintenance.NodeShutdownCancelled, node.Cluster, node.Node,
		"The node's shutdown was reported to be called off."))
	w.tx.wakeups = append(w.tx.wakeups, Wakeup{Cluster: node.Cluster})
	return w.q.DropShutdownReport(ctx, node.Cluster, node.Node)
}
