package booking

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/kube"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
	"github.com/drydock-k8s/drydock/scheduler/probe"
	"github.com/drydock-k8s/drydock/store"
)

// The timeouts cover all of a window's clusters together.
const (
	nodesTimeout     = 15 * time.Second
	preflightTimeout = 30 * time.Second
	surveyWorkers    = 32
)

// survey is what was seen of a window's clusters.
type survey struct {
	installation string
	rules        *maintenance.Rules
	full         bool
	// clusters are sorted by ID.
	clusters []surveyed
}

type surveyed struct {
	cluster *maintenance.Cluster
	// inventory is nil if the cluster was not asked, or did not answer for the reason in its Status.
	inventory *inventory.Inventory
	// work is the cluster's open windows, which only a preflight needs.
	work []*maintenance.Work
	// logins are the outcomes of those that a preflight has tried.
	logins map[effect.Key]effect.Outcome
	// provider is nil unless the window needs the cluster's provider.
	provider *providerAnswer
}

// survey may pass over the nodes that the spec does not name.
func (b *Booker) survey(
	ctx context.Context, spec *maintenance.WindowSpec, rules *maintenance.Rules, full bool,
) (*survey, error) {
	clusters, err := b.store.Clusters.GetMany(ctx, rules.Covered(&spec.Scope))
	if err != nil {
		return nil, err
	}
	b.clients.keep(rules.Clusters)
	s := &survey{
		installation: b.store.Installation(), rules: rules, full: full, clusters: make([]surveyed, len(clusters)),
	}
	timeout := nodesTimeout
	if full {
		timeout = preflightTimeout
	}
	live, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	visit := func(i int) (err error) {
		seen, cluster := &s.clusters[i], clusters[i]
		seen.cluster = cluster
		if !unreachable(cluster) && cluster.Status.DuplicateOf == "" && (full || spec.ChangeType.WorksOnNodes()) {
			var names []string
			// A group is weighed against its whole pool, and a provider believes only what most nodes say.
			if !spec.Together && !spec.Strategy.Provided() {
				names = spec.NodesIn(cluster.ID)
			}
			seen.inventory = b.read(live, cluster, full, names...)
			seen.provider = b.askProvider(live, spec, seen)
			if full && planner.NeedsDeprecations(spec) {
				b.readDeprecations(live, cluster, seen.inventory)
			}
		}
		if full {
			// A hold is stored before its node is claimed, so this order explains every claim that was seen.
			seen.work, err = b.openWork(ctx, cluster.ID)
			seen.logins = probe.Sample(live, planner.Logins(s.snapshot(seen), &maintenance.Window{Spec: *spec}))
		}
		return err
	}
	var group errgroup.Group
	group.SetLimit(surveyWorkers)
	for i := range s.clusters {
		group.Go(func() error { return visit(i) })
	}
	return s, group.Wait()
}

func (b *Booker) openWork(ctx context.Context, cluster string) (work []*maintenance.Work, err error) {
	open := store.OpenWork{}
	err = b.store.Windows.Refresh(ctx, cluster, open, nil)
	for _, id := range slices.Sorted(maps.Keys(open)) {
		work = append(work, open[id])
	}
	return work, err
}

func unreachable(cluster *maintenance.Cluster) bool {
	return !cluster.Status.ChangeTime.IsZero() && !cluster.Status.Reachable
}

// read notes a failure in the cluster's Status, which is this survey's own copy.
func (b *Booker) read(
	ctx context.Context, cluster *maintenance.Cluster, full bool, names ...string,
) *inventory.Inventory {
	var inv *inventory.Inventory
	client, err := b.clients.get(cluster)
	switch {
	case err != nil:
	case full:
		inv, err = client.ReadAll(ctx, b.store.Installation())
	case len(names) > 0:
		inv, err = client.ReadNamedNodes(ctx, b.store.Installation(), names)
	default:
		inv, err = client.ReadNodes(ctx, b.store.Installation())
	}
	if err != nil {
		status := &cluster.Status
		status.Reachable, status.Error, status.ChangeTime = false, kube.Describe(err), store.Now()
		return nil
	}
	return inv
}

func (s *survey) of(cluster string) surveyed {
	for _, seen := range s.clusters {
		if seen.cluster.ID == cluster {
			return seen
		}
	}
	return surveyed{}
}

func (s *survey) preflights(window *maintenance.Window) []*maintenance.Preflight {
	var preflights []*maintenance.Preflight
	for _, seen := range s.clusters {
		if s.full && seen.cluster.Status.DuplicateOf == "" {
			preflights = append(preflights, planner.Preflight(s.snapshot(&seen), window, store.Now()))
		}
	}
	return preflights
}

func (s *survey) snapshot(seen *surveyed) *planner.Snapshot {
	return &planner.Snapshot{
		Installation: s.installation, Cluster: seen.cluster, Rules: s.rules, Inventory: seen.inventory,
		Work: seen.work, Outcomes: seen.logins,
	}
}
