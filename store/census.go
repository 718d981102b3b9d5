package store

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// Census counts what the installation has at one moment.
type Census struct {
	// Windows are counted by state.
	Windows map[string]int64
	// Tasks, by state, and Blockers, by reason, leave out the clusters in which a window is over and
	// holds no node. That keeps the cost apart from the size of the history.
	Tasks, Blockers map[string]int64
	Clusters        map[string]maintenance.ClusterStatus
}

// Census takes a census.
func (s *Store) Census(ctx context.Context) (*Census, error) {
	c := &Census{
		Windows: map[string]int64{}, Tasks: map[string]int64{}, Blockers: map[string]int64{},
		Clusters: map[string]maintenance.ClusterStatus{},
	}
	err := s.db.Read(ctx, func(q *db.Queries) error {
		windows, err := q.CensusOfWindows(ctx)
		if err != nil {
			return err
		}
		for _, row := range windows {
			c.Windows[row.State] = row.Count
		}
		tasks, err := q.CensusOfTasks(ctx)
		if err != nil {
			return err
		}
		for _, row := range tasks {
			c.Tasks[row.State] = row.Count
		}
		blockers, err := q.CensusOfBlockers(ctx)
		if err != nil {
			return err
		}
		for _, row := range blockers {
			c.Blockers[row.Reason] = row.Count
		}
		clusters, err := q.CensusOfClusters(ctx)
		for _, row := range clusters {
			var status maintenance.ClusterStatus
			if err := json.Unmarshal(row.Status, &status); err != nil {
				return err
			}
			c.Clusters[row.ID] = status
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("count windows, tasks and clusters: %w", err)
	}
	return c, nil
}
