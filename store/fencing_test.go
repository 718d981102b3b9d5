package store_test

import (
	"testing"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

// planStart plans the start of a window's task in the lease's cluster, and returns its commit.
func (f *fleet) planStart(lease store.Lease, window string, limits ...maintenance.FleetLimit) func() error {
	ctx, open := f.t.Context(), store.OpenWork{}
	f.want(nil, f.Windows.Refresh(ctx, lease.Cluster, open, nil))
	rules, err := f.Rules(ctx)
	f.want(nil, err)
	work := open[window]
	task := work.Tasks[0].Clone()
	f.want(nil, task.Move(maintenance.Claiming, store.Now()))
	change := &maintenance.Change{RulesRevision: rules.Revision, FleetLimits: limits}
	change.Windows = []maintenance.WindowChange{
		{From: work, Share: work.Share, Tasks: []maintenance.TaskChange{{Before: work.Tasks[0], After: task}}},
	}
	return func() error { return f.Owner(lease).Commit(ctx, change, open) }
}

func (f *fleet) edit(change func(*store.Edit) error) {
	f.write(func(w *store.Writer) error {
		_, err := w.Windows.Edit(f.t.Context(), "w", change)
		return err
	})
}

func TestCommitIsFenced(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		meanwhile func(*fleet, []store.Lease)
		want      error
	}{
		"another cluster makes progress": {func(f *fleet, leases []store.Lease) {
			f.want(nil, f.planStart(leases[1], "w")())
		}, nil},
		"the registration lapses": {func(f *fleet, _ []store.Lease) { f.lapse("a") }, store.ErrLeaseLost},
		"the replica leaves": {func(f *fleet, _ []store.Lease) {
			f.want(nil, f.Replicas.Leave(f.t.Context(), "a"))
		}, store.ErrLeaseLost},
		"the lease goes and comes back": {func(f *fleet, leases []store.Lease) {
			f.want(nil, f.Owner(leases[0]).Release(f.t.Context()))
			f.balance("a")
		}, store.ErrLeaseLost},
		"the rules change": {func(f *fleet, _ []store.Lease) { f.addCluster("new") }, store.ErrStale},
		"the window is cancelled": {func(f *fleet, _ []store.Lease) {
			f.edit(func(e *store.Edit) error { return e.Window.Cancel() })
		}, store.ErrStale},
		"the task is skipped": {func(f *fleet, leases []store.Lease) {
			f.edit(func(e *store.Edit) error {
				task, err := e.Task(f.t.Context(), leases[0].Cluster+".n1")
				if err == nil {
					_, err = e.Window.SkipTask(task, "test")
				}
				return err
			})
		}, store.ErrStale},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, 2)
			leases := f.join("a")
			commit := f.planStart(leases[0], "w")
			c.meanwhile(f, leases)
			f.want(c.want, commit())
			task, _, err := f.Tasks.Get(t.Context(), "w", leases[0].Cluster+".n1")
			if f.want(nil, err); task.Holds() != (c.want == nil) {
				t.Errorf("the task is stored as %+v", task)
			}
		})
	}
}

func TestCommitKeepsToTheFleetBudget(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2)
	leases, limit := f.join("a"), maintenance.FleetLimit{Clusters: []string{"c0", "c1"}, Max: 1}
	first, second := f.planStart(leases[0], "w", limit), f.planStart(leases[1], "w", limit)
	f.want(nil, first())
	f.want(store.ErrStale, second())
}

func TestCommitGivesANodeOneHolder(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1)
	f.book("rival", "c0")
	lease := f.join("a")[0]
	f.want(nil, f.planStart(lease, "w")())
	if err := f.planStart(lease, "rival")(); err == nil {
		t.Error("a second task holds the node")
	}
}
