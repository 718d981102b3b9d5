package scheduler

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync/atomic"
	"time"

	"k8s.io/client-go/dynamic"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/kube"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/provider/clusterapi"
	"github.com/drydock-k8s/drydock/scheduler/booking"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/store"
)

// The Machines are tended after busyRest while anything depends on them. Otherwise it is after slowTick, or after
// failedRest if that has failed.
const (
	busyRest   = 2 * time.Second
	failedRest = 10 * time.Second
)

// machines is a loop's way to its cluster's Machines, and keeps them in step with its tasks.
type machines struct {
	provider *clusterapi.Provider
	source   atomic.Pointer[machineSource]

	// These belong to the loop's goroutine.
	care    clusterapi.Care
	running bool
	next    time.Time
	failure string
	// cluster is the Cluster object that is to be stored, unless one has been.
	cluster string

	// These are used under the provider's lock.
	kubeconfig string
	management *kube.Client
}

// machineSource is what the provider's goroutines need of the loop's state.
type machineSource struct {
	management, cluster string
	link                *link
}

var errNoProvider = errors.New("the cluster has no provider")

func (l *loop) newMachines() *machines {
	m := &machines{}
	m.provider = &clusterapi.Provider{
		Owner:   clusterapi.Owner{Installation: l.Store.Installation(), Cluster: l.lease.Cluster},
		Connect: l.connectManagement,
		Cluster: func() string { return m.source.Load().cluster },
		Nodes: func() (nodes map[string]*inventory.Node) {
			m.source.Load().link.read(func(inv *inventory.Inventory, stale error) {
				if stale == nil {
					nodes = maps.Clone(inv.Nodes)
				}
			})
			return nodes
		},
	}
	return m
}

// connectManagement reads the kubeconfig each time, since a run may outlast it.
func (l *loop) connectManagement(ctx context.Context) (dynamic.Interface, error) {
	m := l.machines
	id := m.source.Load().management
	if id == "" {
		return nil, errNoProvider
	}
	cluster, err := l.Store.Clusters.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if m.management == nil || cluster.Kubeconfig != m.kubeconfig {
		client, err := kube.Connect(cluster.Kubeconfig, l.Limits)
		if err != nil {
			return nil, err
		}
		if client.Guard(l.term.check); m.management != nil {
			m.management.Close()
		}
		m.management, m.kubeconfig = client, cluster.Kubeconfig
	}
	return m.management.Dynamic()
}

// tendMachines is called in every turn, before the plan's effects start.
func (l *loop) tendMachines(ctx context.Context, snapshot *planner.Snapshot) {
	m, settings := l.machines, snapshot.Cluster.Provider
	if m.cluster = snapshot.Cluster.Status.ProviderCluster; settings.Management() == "" {
		m.cluster = ""
	} else if m.cluster == "" && snapshot.Inventory != nil {
		m.cluster = clusterapi.ClusterOf(snapshot.Inventory.Nodes)
	}
	m.source.Store(&machineSource{settings.Management(), m.cluster, l.link})
	if m.running || settings.Management() == "" || snapshot.Cluster.Status.DuplicateOf != "" ||
		snapshot.Inventory == nil && (snapshot.Unseen == "" || !l.due(l.blindUntil)) {
		return
	}
	care, busy := l.careOf(snapshot)
	if busy && m.next.After(time.Now().Add(busyRest)) {
		m.next = time.Time{}
	}
	if care.HoldDeletions == m.care.HoldDeletions && maps.Equal(care.AtWork, m.care.AtWork) && !l.due(m.next) {
		return
	}
	m.care, m.running = care, true
	l.tasks.Go(func() {
		unsettled, err := l.tend(termContext{ctx, &l.term}, care)
		l.inbox.deliver(func() {
			failure := ""
			if err != nil {
				failure = clusterapi.Describe(err)
			}
			if failure != "" && failure != m.failure {
				l.log.WarnContext(ctx, "the Machines could not be tended, and are tried again", "error", failure)
			}
			m.running, m.failure, m.next = false, failure, time.Now().Add(slowTick)
			if busy || unsettled || len(care.AtWork) > 0 {
				m.next = time.Now().Add(busyRest)
			} else if err != nil {
				m.next = time.Now().Add(failedRest)
			}
		})
	})
}

// careOf also reports whether some work depends on the Machines.
func (l *loop) careOf(snapshot *planner.Snapshot) (care clusterapi.Care, busy bool) {
	care = clusterapi.Care{AtWork: map[string]bool{}, HoldDeletions: snapshot.Cluster.Provider.HoldsDeletions()}
	if !snapshot.Rules.RestoreTime.IsZero() {
		// The tasks are out of date, so only the marks are kept up, and a dead node is still let go.
		care.AtWork = l.machines.care.AtWork
		if inv := snapshot.Inventory; inv != nil {
			care.AtWork = map[string]bool{}
			for name, node := range inv.Nodes {
				if node.Claim != nil {
					care.AtWork[name] = true
				}
			}
		}
		return care, care.HoldDeletions
	}
	care.Lives, busy = l.lives, care.HoldDeletions
	for _, work := range snapshot.Work {
		for _, t := range work.Tasks {
			// A node whose task has failed, or has yet to get to it, is the health check's if it dies.
			idle := t.Stage == maintenance.Stuck || t.Stage == maintenance.Parked ||
				t.Stage == maintenance.Waiting && !t.Hold.Changed()
			if t.Kind == maintenance.NodeTask && t.Holds() && !idle {
				care.AtWork[t.Node] = true
			}
			busy = busy || t.Stage == maintenance.Provisioning || t.Stage == maintenance.Joining
		}
	}
	return care, busy
}

// tend runs outside the loop's goroutine.
func (l *loop) tend(ctx context.Context, care clusterapi.Care) (unsettled bool, err error) {
	held, unsettled, err := l.machines.provider.Tend(ctx, care)
	if care.Lives == nil {
		return unsettled, err
	}
	for _, deletion := range held {
		err = errors.Join(err, l.inTerm(ctx, func(ctx context.Context) error {
			return booking.Removal(ctx, l.Store, l.lease.Cluster, deletion)
		}))
	}
	return unsettled, err
}

// lives counts the task of a rollback as the one that it undoes.
func (l *loop) lives(ctx context.Context, window, windowUID string) (map[string]clusterapi.Life, error) {
	open := store.OpenWork{}
	if err := l.Store.Windows.Refresh(ctx, l.lease.Cluster, open, []string{window}); err != nil {
		return nil, err
	}
	lives, work := map[string]clusterapi.Life{}, open[window]
	if work == nil || work.Window.UID != windowUID {
		return lives, nil
	}
	for _, t := range work.Tasks {
		if id := cmp.Or(t.Undo.Of, t.ID); t.Stage == maintenance.Acting {
			lives[id] = clusterapi.Retiring
		} else if t.Stage != maintenance.Done {
			lives[id] = max(lives[id], clusterapi.Open)
		}
	}
	return lives, nil
}
