package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Census counts what the installation has.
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
	rows, err := s.q.Census(ctx)
	if err != nil {
		return nil, fmt.Errorf("count windows and tasks: %w", err)
	}
	counts := map[string]map[string]int64{"windows": {}, "tasks": {}, "blockers": {}}
	for _, row := range rows {
		counts[row.Kind][row.Key] = row.Count
	}
	c := &Census{counts["windows"], counts["tasks"], counts["blockers"], map[string]maintenance.ClusterStatus{}}
	clusters, err := s.q.ClusterStatuses(ctx)
	for _, row := range clusters {
		var status maintenance.ClusterStatus
		err = errors.Join(err, json.Unmarshal(row.Status, &status))
		c.Clusters[row.ID] = status
	}
	return c, failedTo("read the clusters", err)
}
