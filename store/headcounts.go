package store

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Headcounts returns what is remembered of a cluster's workloads that have no budget.
func (s *Store) Headcounts(ctx context.Context, cluster string) (maintenance.Headcounts, error) {
	data, err := s.queries.GetHeadcounts(ctx, cluster)
	if err != nil {
		return nil, fmt.Errorf("read the headcounts of cluster %s: %w", cluster, err)
	}
	var counts maintenance.Headcounts
	return counts, undecodable("the headcounts of cluster "+cluster, json.Unmarshal(data, &counts))
}

func (t *tx) changeHeadcounts(ctx context.Context, cluster string, changed maintenance.Headcounts) error {
	if len(changed) == 0 {
		return nil
	}
	data, err := json.Marshal(changed)
	if err != nil {
		return err
	}
	return t.ChangeHeadcounts(ctx, cluster, data)
}
