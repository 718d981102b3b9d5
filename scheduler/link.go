package scheduler

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/kube"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
)

const (
	probeTimeout = 10 * time.Second
	// probeInterval spaces out probes. A healthy cluster is probed only when it gets a window, or
	// comes back, so that an idle one sees nothing but watches.
	probeInterval = 3 * time.Second
	// lackingInterval is how often missing permissions are asked after when no window waits for them.
	lackingInterval = 30 * time.Second
)

// link is a loop's connection to its cluster, under one kubeconfig.
type link struct {
	// client and cache are nil if the kubeconfig cannot be used, and broken then says why.
	client *kube.Client
	cache  *kube.Cache
	broken error
	cancel context.CancelFunc

	probe    maintenance.ClusterStatus
	probing  bool
	probedAt time.Time
	// identified means that the database has ruled on whether this cluster is a duplicate.
	identified bool
	// newWork and wasStale are reasons to probe again, and unreported one to store the status again.
	newWork, wasStale, unreported bool
	reported                      maintenance.ClusterStatus
}

func (l *loop) connect(ctx context.Context, kubeconfig string) {
	l.disconnect()
	ctx, cancel := context.WithCancel(ctx)
	l.link = &link{cancel: cancel, unreported: true}
	client, err := kube.Connect(kubeconfig, l.Limits)
	if err != nil {
		l.link.broken = err
		return
	}
	client.Guard(l.term.check)
	cache := client.NewCache(l.Store.Installation(), l.inbox.touched)
	l.link.client, l.link.cache = client, cache
	l.tasks.Go(func() {
		cache.Run(ctx)
		client.Close()
	})
}

func (l *loop) disconnect() {
	if l.link != nil {
		l.link.cancel()
	}
}

func (k *link) read(use func(*inventory.Inventory, error)) {
	if k.broken != nil {
		use(nil, k.broken)
		return
	}
	k.cache.Read(use)
}

// visible decides what the planner may see. Until the cluster is known not to be a duplicate, it sees nothing.
func (k *link) visible(inv *inventory.Inventory, stale error) (*inventory.Inventory, string) {
	switch {
	case stale != nil && !errors.Is(stale, kube.ErrSyncing):
		return nil, kube.Describe(stale)
	case stale != nil || !k.identified:
		return nil, k.probe.Error
	default:
		return inv, ""
	}
}

// reportStatus probes the cluster when there is reason to, and stores its status when that has changed.
func (l *loop) reportStatus(ctx context.Context, result *planner.Result, stale error) error {
	k := l.link
	failing := stale != nil && !errors.Is(stale, kube.ErrSyncing)
	k.wasStale = k.wasStale || failing
	if k.broken != nil {
		k.probe = maintenance.ClusterStatus{Error: kube.Describe(k.broken)}
	} else if l.probeDue(result) {
		l.startProbe(ctx)
	}
	if k.broken == nil && k.probedAt.IsZero() {
		return nil
	}
	status := k.probe
	status.ProviderCluster = l.machines.cluster
	if failing && status.Error == "" {
		status.Error = kube.Describe(stale)
	}
	if status.UnexplainedClaims = result.UnexplainedClaims; stale != nil || !k.identified {
		status.UnexplainedClaims = l.cluster.Status.UnexplainedClaims
	}
	if !k.unreported && reflect.DeepEqual(status, k.reported) {
		return nil
	}
	query, cancel := l.term.bound(ctx)
	defer cancel()
	stored, err := l.owner.SaveStatus(query, status)
	if err != nil {
		return err
	}
	cluster := *l.cluster
	cluster.Status = stored
	l.cluster, k.reported, k.unreported = &cluster, status, false
	k.identified = k.identified || status.Reachable
	l.inbox.ring()
	return nil
}

func (l *loop) probeDue(result *planner.Result) bool {
	switch k := l.link; {
	case k.probing:
		return false
	case !k.probe.Reachable || k.newWork || k.wasStale || result.Interest.Probe:
		return l.due(k.probedAt.Add(probeInterval))
	default:
		return len(k.probe.MissingPermissions) > 0 && l.due(k.probedAt.Add(lackingInterval))
	}
}

func (l *loop) startProbe(ctx context.Context) {
	k := l.link
	k.probing, k.newWork, k.wasStale = true, false, false
	l.tasks.Go(func() {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		status := k.client.Probe(ctx)
		l.inbox.deliver(func() { k.probe, k.probing, k.probedAt = status, false, time.Now() })
	})
}
