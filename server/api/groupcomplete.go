package api

import (
	"context"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

// completeWithGroup takes a person's report of the main action for the whole rack, in each of their clusters that waits
// for it. A hook reports for the cluster that has called it.
func completeWithGroup(
	ctx context.Context, edit *store.Edit, task *maintenance.Task, c maintenance.Completion,
) ([]maintenance.Event, error) {
	waits := func(t *maintenance.Task) bool {
		return t.Run.Pending() && t.Run.Phase == maintenance.PhaseMain && maintenance.WaitsForPerson(t.Run.Action)
	}
	shared := edit.Window.Spec.SpansClusters() && waits(task)
	events, err := edit.Window.CompleteTask(task, c)
	if err != nil || !shared {
		return events, err
	}
	for _, share := range edit.Shares {
		if share.Cluster == task.Cluster || !store.ReachOf(ctx).Has(share.Cluster) {
			continue
		}
		others, err := edit.TasksIn(ctx, share.Cluster)
		if err != nil {
			return nil, err
		}
		for _, other := range others {
			if waits(other) {
				c.Attempt, c.Run = other.Attempt, other.Run.Number
				more, err := edit.Window.CompleteTask(other, c)
				if err != nil {
					return nil, err
				}
				events = append(events, more...)
				break
			}
		}
	}
	return events, nil
}
