package fleet

import (
	"context"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

// checkProvider refuses a management cluster that is not known, and keeps a cluster from losing the way to Machines
// that Drydock has marked. stored is nil for a new cluster.
func checkProvider(ctx context.Context, w *store.Writer, stored, fresh *maintenance.Cluster) error {
	if fresh.Provider.ClusterAPI != nil {
		rules, err := w.LockRules(ctx)
		if err != nil {
			return err
		}
		if err := rules.CheckProvider(fresh); err != nil {
			return err
		}
	}
	if stored == nil || stored.Provider.Management() == "" ||
		stored.Provider.Management() == fresh.Provider.Management() {
		return nil
	}
	busy, err := w.Clusters.Busy(ctx)
	if err == nil && slices.Contains(busy, stored.ID) {
		return maintenance.Refuse(maintenance.WrongState, "PROVIDER_IN_USE",
			"tasks still hold nodes of %s, so it keeps its management cluster; let them finish", stored.Name())
	}
	return maintenance.FirstError(err, checkHoldsNothing(stored))
}

func checkHoldsNothing(cluster *maintenance.Cluster) error {
	if cluster.Provider.HoldsDeletions() {
		return maintenance.Refuse(maintenance.WrongState, "PROVIDER_IN_USE", "%s has hooks on its Machines, which "+
			"nothing would lift; first set provider.clusterApi.holdDeletions to false", cluster.Name())
	}
	return nil
}

// Delete removes a cluster, unless that would strand Machines.
func Delete(ctx context.Context, w *store.Writer, cluster *maintenance.Cluster) error {
	rules, err := w.LockRules(ctx)
	if err != nil {
		return err
	}
	if managed := rules.Managed(cluster.ID); len(managed) > 0 {
		return maintenance.Refuse(maintenance.WrongState, "PROVIDER_IN_USE",
			"%s is the management cluster of %s; change their provider first",
			cluster.Name(), maintenance.Some(managed))
	}
	if err := checkHoldsNothing(cluster); err != nil {
		return err
	}
	return w.Clusters.Delete(ctx, cluster)
}
