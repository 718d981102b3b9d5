package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
	"github.com/drydock-k8s/drydock/store/internal/postgres"
	"github.com/drydock-k8s/drydock/store/vault"
)

// ClusterWriter changes clusters.
type ClusterWriter struct {
	Clusters
	tx *Writer
}

func (w ClusterWriter) saveStatus(
	ctx context.Context, id string, status maintenance.ClusterStatus,
) (maintenance.ClusterStatus, error) {
	if err := w.q.Lock(ctx, postgres.IdentityLock); err != nil {
		return status, err
	}
	cluster, err := w.Get(ctx, id)
	if err != nil {
		return status, err
	}
	// A cluster is still the one that it was when it cannot be reached, and when it withholds its identity, as an API
	// server does until it has read its roles.
	switch known := &cluster.Status; {
	case status.Identity == "":
		status.Identity, status.Version = known.Identity, known.Version
	case known.Identified() && !status.Identified():
		status.Identity = known.Identity
	}
	status.ProviderCluster = cmp.Or(cluster.Status.ProviderCluster, status.ProviderCluster)
	if cluster.Provider.Management() == "" {
		status.ProviderCluster = ""
	}
	owners, err := w.q.IdentityOwner(ctx, status.Identity)
	if err != nil {
		return status, err
	}
	identity := status.Identity
	status.DuplicateOf = ""
	if len(owners) > 0 && owners[0] != id {
		status.DuplicateOf, identity = owners[0], ""
	}
	status.ChangeTime = cluster.Status.ChangeTime
	if !status.ChangeTime.IsZero() && reflect.DeepEqual(status, cluster.Status) {
		return status, nil
	}
	status.ChangeTime = w.tx.now
	data, err := json.Marshal(status)
	if err != nil {
		return status, err
	}
	if summary := status.Summary(); cluster.Status.ChangeTime.IsZero() || summary != cluster.Status.Summary() {
		w.tx.Record(maintenance.Event{
			Type: maintenance.ClusterChanged, Subject: clusterName(id), Cluster: id, Message: summary,
		})
	}
	return status, w.q.SetClusterStatus(ctx, data, identity, id)
}

// Lock returns a cluster whose settings nobody else can change until the transaction ends.
func (w ClusterWriter) Lock(ctx context.Context, id string) (*maintenance.Cluster, error) {
	if err := w.tx.changeRules(ctx); err != nil {
		return nil, err
	}
	return w.Get(ctx, id)
}

// Create stores a new cluster with what a probe saw of it. Afterwards its Status says whether
// it is a duplicate.
func (w ClusterWriter) Create(ctx context.Context, c *maintenance.Cluster, probed maintenance.ClusterStatus) error {
	if err := w.tx.changeRules(ctx); err != nil {
		return err
	}
	spec, kubeconfig, err := w.encode(c)
	if err != nil {
		return err
	}
	inserted, err := w.q.InsertCluster(ctx, db.InsertClusterParams{
		ID: c.ID, Now: w.tx.now, Spec: spec, Kubeconfig: kubeconfig,
	})
	if err != nil {
		return fmt.Errorf("store %s: %w", c.Name(), err)
	}
	if inserted == 0 {
		return taken(c.Name())
	}
	if err := w.q.InsertLease(ctx, c.ID); err != nil {
		return fmt.Errorf("store the lease of %s: %w", c.Name(), err)
	}
	c.Meta = meta(c.ID, 1, w.tx.now, w.tx.now)
	w.tx.Record(c.Event(maintenance.ClusterCreated, "The cluster was added."))
	c.Status, err = w.saveStatus(ctx, c.ID, probed)
	return err
}

// Update stores the next version of a cluster whose Meta came from Lock. probed is nil
// unless the kubeconfig has changed.
func (w ClusterWriter) Update(ctx context.Context, c *maintenance.Cluster, probed *maintenance.ClusterStatus) error {
	spec, kubeconfig, err := w.encode(c)
	if err != nil {
		return err
	}
	// The status goes first, since the scheduler too takes the identity lock before the row's.
	if probed != nil {
		if c.Status, err = w.saveStatus(ctx, c.ID, *probed); err != nil {
			return err
		}
	}
	c.Version, c.UpdateTime = c.Version+1, w.tx.now
	return w.q.UpdateCluster(ctx, db.UpdateClusterParams{
		ID: c.ID, Version: c.Version, UpdateTime: c.UpdateTime, Spec: spec, Kubeconfig: kubeconfig,
	})
}

// Delete removes a cluster that came from Lock, unless it has work left.
func (w ClusterWriter) Delete(ctx context.Context, c *maintenance.Cluster) error {
	// The lease goes first: that waits for the scheduler's transaction, which may want the cluster's row.
	if err := w.q.DropLease(ctx, c.ID); err != nil {
		return fmt.Errorf("delete the lease of %s: %w", c.Name(), err)
	}
	open, err := w.q.OpenWindowsIn(ctx, c.ID)
	if err != nil {
		return fmt.Errorf("list the windows of %s: %w", c.Name(), err)
	}
	if len(open) > 0 {
		return maintenance.Refuse(maintenance.WrongState, "IN_USE",
			"%s has work left in the windows %s; cancel them and release their nodes, "+
				"or call :abandon if the cluster is gone for good",
			c.Name(), maintenance.Some(open))
	}
	if err := w.q.DropWakeups(ctx, c.ID); err != nil {
		return fmt.Errorf("delete the wake-ups of %s: %w", c.Name(), err)
	}
	w.tx.Record(c.Event(maintenance.ClusterDeleted, "The cluster was removed."))
	return w.q.DropCluster(ctx, c.ID)
}

// Abandon ends all tasks and shares of a cluster that came from Lock.
func (w ClusterWriter) Abandon(ctx context.Context, c *maintenance.Cluster) error {
	open, err := w.q.OpenWindowsIn(ctx, c.ID)
	if err != nil {
		return fmt.Errorf("list the windows of %s: %w", c.Name(), err)
	}
	w.tx.Record(c.Event(maintenance.ClusterAbandoned, "All work in the cluster was abandoned."))
	for _, id := range open {
		_, err := w.tx.Windows.Edit(ctx, id, func(edit *Edit) error {
			tasks, err := edit.TasksIn(ctx, c.ID)
			for _, task := range tasks {
				edit.Record(edit.Window.AbandonTask(task, w.tx.now)...)
			}
			share := edit.Share(c.ID)
			share.Finished, share.Blockers, share.TaskBlockers = true, nil, nil
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (w ClusterWriter) encode(c *maintenance.Cluster) (spec, kubeconfig []byte, err error) {
	if spec, err = json.Marshal(c); err != nil {
		return nil, nil, fmt.Errorf("encode %s: %w", c.Name(), err)
	}
	return spec, w.store.Keys.Seal(vault.ClusterName(c.ID), []byte(c.Kubeconfig)), nil
}
