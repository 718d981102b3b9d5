package booking

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// SelectorWarnings says if a rule's nodeSelector matches no node in the clusters that answer. A scope that
// is wrong, or that allow refuses, gets none: refusing it is for whoever stores the rule.
func (b *Booker) SelectorWarnings(
	ctx context.Context, scope maintenance.Scope, allow func(*maintenance.Rules, *maintenance.Scope) error,
) ([]string, error) {
	if scope.NodeSelector == "" {
		return nil, nil
	}
	rules, err := b.store.Rules(ctx)
	if err != nil || maintenance.FirstError(scope.Check(), allow(rules, &scope)) != nil {
		return nil, err
	}
	s, err := b.survey(ctx, &maintenance.WindowSpec{Scope: scope, ChangeType: maintenance.Maintenance}, rules, false)
	if err != nil {
		return nil, err
	}
	var empty []string
	for _, seen := range s.clusters {
		if seen.inventory == nil {
			continue
		}
		if len(picked(scope.NodeSelector, slices.Collect(maps.Values(seen.inventory.Nodes)))) > 0 {
			return nil, nil
		}
		empty = append(empty, seen.cluster.ID)
	}
	if len(empty) == 0 {
		return nil, nil
	}
	return []string{fmt.Sprintf("nodeSelector %q matches no node in %s at present, so it stops nothing there.",
		maintenance.Shorten(scope.NodeSelector, 200), maintenance.Some(empty))}, nil
}
