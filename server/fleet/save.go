// Package fleet adds clusters and changes them, for the API and for the server's own kubeconfig.
package fleet

import (
	"context"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/kube"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/booking"
	"github.com/drydock-k8s/drydock/store"
)

const probeTimeout = 8 * time.Second

// Probe fails only if no client can be made from the kubeconfig. Silence is a status.
func Probe(ctx context.Context, kubeconfig string, limits kube.Limits) (maintenance.ClusterStatus, error) {
	client, err := kube.Connect(kubeconfig, limits)
	if err != nil {
		return maintenance.ClusterStatus{}, err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return client.Probe(ctx), nil
}

// Add stores a new cluster, and lets it join the windows that select it.
func Add(ctx context.Context, w *store.Writer, cluster *maintenance.Cluster, probed maintenance.ClusterStatus) error {
	if err := checkProvider(ctx, w, nil, cluster); err != nil {
		return err
	}
	if err := w.Clusters.Create(ctx, cluster, probed); err != nil {
		return err
	}
	if err := checkNotDuplicate(cluster); err != nil {
		return err
	}
	return booking.AddToWindows(ctx, w, nil, cluster)
}

// Change stores fresh if it differs from stored. probed goes with a new kubeconfig.
func Change(
	ctx context.Context, w *store.Writer, stored, fresh *maintenance.Cluster, probed *maintenance.ClusterStatus,
) error {
	var secrets []string
	if fresh.Kubeconfig != stored.Kubeconfig {
		secrets = []string{"kubeconfig"}
		if err := checkSameCluster(ctx, w, stored, probed); err != nil {
			return err
		}
	} else {
		probed = nil
	}
	if len(secrets)+len(maintenance.ChangedFields(stored, fresh)) == 0 {
		return nil
	}
	if err := checkProvider(ctx, w, stored, fresh); err != nil {
		return err
	}
	event := fresh.Event(maintenance.ClusterUpdated, "The cluster was updated.")
	w.Record(event.Edited(maintenance.FieldChanges(stored, fresh), secrets...))
	if err := w.Clusters.Update(ctx, fresh, probed); err != nil {
		return err
	}
	if probed != nil {
		if err := checkNotDuplicate(fresh); err != nil {
			return err
		}
	}
	return booking.AddToWindows(ctx, w, stored, fresh)
}

// checkNotDuplicate lets a file's duplicate stand, idle, since there is no caller to tell.
func checkNotDuplicate(cluster *maintenance.Cluster) error {
	if original := cluster.Status.DuplicateOf; original != "" && !cluster.FromFile {
		return maintenance.Refuse(maintenance.AlreadyExists, "DUPLICATE_CLUSTER",
			"kubeconfig leads to the same cluster as clusters/%s, and a second entry would count its budgets twice; "+
				"update that one instead", original)
	}
	return nil
}

// checkSameCluster keeps held nodes from being stranded in a cluster that no entry leads to any more.
func checkSameCluster(
	ctx context.Context, w *store.Writer, stored *maintenance.Cluster, probed *maintenance.ClusterStatus,
) error {
	if !stored.Status.Identified() || !probed.Identified() || stored.Status.Identity == probed.Identity {
		return nil
	}
	busy, err := w.Clusters.Busy(ctx)
	if err == nil && slices.Contains(busy, stored.ID) {
		return maintenance.Refuse(maintenance.WrongState, "DIFFERENT_CLUSTER",
			"kubeconfig leads to another cluster than before, and tasks still hold nodes of %s; "+
				"let them finish, or call :abandon", stored.Name())
	}
	return err
}
