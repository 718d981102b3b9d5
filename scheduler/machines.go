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

	// These are used under the provider's lock.
	kubeconfig string
	management *kube.Client
}

// machineSource is what the provider's goroutines need of the loop's state.
type machineSource struct {
	management string
	link       *link
}

var errNoProvider = errors.New("the cluster has no provider")

func (l *loop) newMachines() *machines {
	m := &machines{}
	m.provider = &clusterapi.Provider{
		Owner:   clusterapi.Owner{Installation: l.Store.Installation(), Cluster: l.lease.Cluster},
		Connect: l.connectManagement,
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
	m.source.Store(&machineSource{settings.Management(), l.link})
	if m.running || settings.Management() == "" || snapshot.Inventory == nil && snapshot.Unseen == "" ||
		snapshot.Cluster.Status.DuplicateOf != "" || !snapshot.Rules.RestoreTime.IsZero() {
		return
	}
	care := clusterapi.Care{AtWork: map[string]bool{}, HoldDeletions: settings.HoldsDeletions(), Lives: l.lives}
	busy := care.HoldDeletions
	for _, work := range snapshot.Work {
		for _, t := range work.Tasks {
			// A node whose task has failed may well be dead, and is the health check's again.
			if t.Kind == maintenance.NodeTask && t.Holds() && t.Stage != maintenance.Stuck {
				care.AtWork[t.Node] = true
			}
			busy = busy || t.Stage == maintenance.Provisioning || t.Stage == maintenance.Joining
		}
	}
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

// tend runs outside the loop's goroutine.
func (l *loop) tend(ctx context.Context, care clusterapi.Care) (unsettled bool, err error) {
	held, unsettled, err := l.machines.provider.Tend(ctx, care)
	for _, deletion := range held {
		err = errors.Join(err, l.inTerm(ctx, func(ctx context.Context) error {
			return booking.Removal(ctx, l.Store, l.lease.Cluster, deletion)
		}))
	}
	return unsettled, err
}

// lives counts the task of a rollback as the one that it undoes.
func (l *loop) lives(ctx context.Context, window, windowUID string) (map[string]clusterapi.Life, error) {
	open := store.Workload{}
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
