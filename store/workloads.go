package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
	"github.com/drydock-k8s/drydock/store/listing"
)

// Workloads reads what each cluster's owner has stored of its workloads.
type Workloads struct{ source }

const movesOfWorkload = "SELECT FROM jsonb_array_elements(data -> 'moves') AS move WHERE true"

func ofMoves(column listing.Column) listing.Column {
	column.Within = movesOfWorkload
	return column
}

var workloadListing = listing.Table[db.Workload]{
	Name: "workloads",
	Columns: listing.Columns{
		"cluster":   listing.IDColumn("cluster_id", "clusters"),
		"namespace": {SQL: "namespace"},
		"kind":      {SQL: "data ->> 'kind'"},
		"workload":  {SQL: "data ->> 'workload'"},
		"window":    ofMoves(listing.IDColumn("move ->> 'window'", "windows")),
		"state":     ofMoves(listing.EnumColumn("move ->> 'state'", maintenance.MoveStates)),
	},
	Example:    `namespace = "shop" AND state = PLANNED`,
	Orders:     map[string]listing.Order[db.Workload]{"name": {}},
	Key:        "(cluster_id || '/' || id)",
	ID:         func(row *db.Workload) any { return row.ClusterID + "/" + row.ID },
	Size:       func(row *db.Workload) int { return len(row.Data) },
	InClusters: "cluster_id = ANY(%s)",
}

func workloadFromRow(row *db.Workload) (*maintenance.Workload, error) {
	w := &maintenance.Workload{Cluster: row.ClusterID}
	return w, undecodable("a workload", json.Unmarshal(row.Data, w))
}

// List returns one page of the workloads within reach: of one cluster, or of all for "".
func (s Workloads) List(
	ctx context.Context, cluster string, query listing.Query,
) (listing.Page[*maintenance.Workload], error) {
	where := &listing.Where{}
	if cluster != "" {
		where = listing.Equals("cluster_id", cluster)
	}
	if own := ReachOf(ctx).namespaces(); own != nil {
		where.Add("namespace = ANY(" + where.Bind(own) + "::text[])")
	}
	return list(ctx, s.source, &workloadListing, query, where, workloadFromRow)
}

// All returns a cluster's workloads, by key.
func (s Workloads) All(ctx context.Context, cluster string) (map[string]*maintenance.Workload, error) {
	rows, err := s.q.WorkloadsOf(ctx, cluster)
	all := make(map[string]*maintenance.Workload, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		all[rows[i].ID], err = workloadFromRow(&rows[i])
	}
	return all, failedTo("read the workloads of cluster "+cluster, err)
}

// Moved returns the workloads of some namespaces that have any move, whatever the caller's reach.
func (s Workloads) Moved(ctx context.Context, namespaces []string) ([]*maintenance.Workload, error) {
	rows, err := s.q.MovedWorkloadsIn(ctx, namespaces)
	if err != nil {
		return nil, fmt.Errorf("read workloads: %w", err)
	}
	return fromRows(rows, workloadFromRow)
}

// Clusters lists those in which one of the namespaces has a workload.
func (s Workloads) Clusters(ctx context.Context, namespaces []string) ([]string, error) {
	clusters, err := s.q.ClustersWithNamespaces(ctx, namespaces)
	return clusters, failedTo("find the clusters of namespaces", err)
}

// Namespaces sums up those within reach, in no fixed order: in one cluster, or in all for "".
func (s Workloads) Namespaces(ctx context.Context, cluster string) ([]maintenance.Namespace, error) {
	clusters := ReachOf(ctx).list()
	if cluster != "" {
		clusters = []string{cluster}
	}
	rows, err := s.q.NamespaceTotals(ctx, clusters, ReachOf(ctx).namespaces())
	totals := make([]maintenance.Namespace, len(rows))
	for i, row := range rows {
		totals[i] = maintenance.Namespace{
			Namespace: row.Namespace, Clusters: row.Clusters, Workloads: int(row.Workloads), ToMove: int(row.ToMove),
			Blocking: int(row.Blocking), Delay: time.Duration(row.Delay).Round(time.Second),
		}
	}
	return totals, failedTo("sum up namespaces", err)
}

// Subscribed lists the namespaces to which some subscription is limited.
func (s Workloads) Subscribed(ctx context.Context) (namespaces []string, err error) {
	subscriptions, err := allDefinitions[maintenance.Subscription](ctx, s.source)
	for _, to := range subscriptions {
		if !to.Disabled {
			namespaces = append(namespaces, to.Namespaces...)
		}
	}
	return namespaces, err
}

// SaveWorkloads stores those that have changed, drops those that have gone, and records what their owners were told.
func (o Owner) SaveWorkloads(
	ctx context.Context, changed []*maintenance.Workload, gone []string, told []maintenance.Event,
) error {
	rows := db.PutWorkloadsParams{ClusterID: o.lease.Cluster}
	for _, w := range changed {
		data, err := json.Marshal(w)
		if err != nil {
			return fmt.Errorf("encode %s: %w", w.Name(), err)
		}
		rows.Ids, rows.Data = append(rows.Ids, w.Key()), append(rows.Data, data)
		rows.Namespaces = append(rows.Namespaces, w.Namespace)
	}
	return failedTo("store workloads", o.write(ctx, func(w *Writer) error {
		w.Record(told...)
		return errors.Join(w.q.PutWorkloads(ctx, rows), w.q.DropWorkloads(ctx, o.lease.Cluster, gone))
	}))
}

// WorkOf reads the cluster's part of some windows, whether or not it is open. It leaves out those that do not exist.
func (o Owner) WorkOf(ctx context.Context, windows []string) (found []*maintenance.Work, err error) {
	err = o.store.db.Read(ctx, func(q *db.Queries) error {
		rows, err := q.AnyWorkOf(ctx, o.lease.Cluster, windows)
		if err != nil {
			return err
		}
		converted := make([]db.OpenWorkRow, len(rows))
		for i, row := range rows {
			converted[i] = db.OpenWorkRow(row)
		}
		work, err := readWork(ctx, q, o.lease.Cluster, converted, nil)
		found = slices.Collect(maps.Values(work))
		return err
	})
	return found, failedTo("read the windows of cluster "+o.lease.Cluster, err)
}

// OwnerDelays returns the clocks of the nodes that wishes have held.
func (o Owner) OwnerDelays(ctx context.Context) (maintenance.OwnerDelays, error) {
	delays, err := readOwnerDelays(ctx, o.q, []string{o.lease.Cluster})
	return delays[o.lease.Cluster], failedTo("read the owners' delays in cluster "+o.lease.Cluster, err)
}

func readOwnerDelays(ctx context.Context, q *db.Queries, ids []string) (map[string]maintenance.OwnerDelays, error) {
	rows, err := q.OwnerDelaysOf(ctx, ids)
	byCluster := map[string]maintenance.OwnerDelays{}
	for _, row := range rows {
		if byCluster[row.ClusterID] == nil {
			byCluster[row.ClusterID] = maintenance.OwnerDelays{}
		}
		delay := &maintenance.OwnerDelay{}
		byCluster[row.ClusterID][row.Node] = delay
		err = errors.Join(err, undecodable("an owner's delay", json.Unmarshal(row.Data, delay)))
	}
	return byCluster, err
}

// readWishes gives the forecast those that rule out some times, and the clocks on which they run out.
func readWishes(ctx context.Context, q *db.Queries, fleet *maintenance.Fleet, clusters []string) (err error) {
	if fleet.OwnerDelays, err = readOwnerDelays(ctx, q, clusters); err != nil {
		return err
	}
	rows, err := q.TimedWishesOf(ctx, clusters)
	fleet.Wishes = map[string][]maintenance.PodsWishes{}
	for _, row := range rows {
		var wishes []maintenance.PodsWishes
		err = errors.Join(err, undecodable("a workload's wishes", json.Unmarshal(row.Wishes, &wishes)))
		fleet.Wishes[row.ClusterID] = append(fleet.Wishes[row.ClusterID], wishes...)
	}
	return err
}
