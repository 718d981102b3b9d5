package booking

import (
	"context"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
)

const maxWindowsAvoided = 50_000

// Search asks for stretches of permitted time.
type Search struct {
	maintenance.Scope
	ChangeType   maintenance.ChangeType
	Length       time.Duration
	Within       recurrence.Interval
	AvoidWindows bool
	// Allow may refuse the search on account of who asks.
	Allow func(*maintenance.Rules, *maintenance.Scope) error
}

// Slots finds the stretches that are long enough, and permitted for all the nodes in all the clusters.
func (b *Booker) Slots(ctx context.Context, search Search) (recurrence.Set, error) {
	rules, err := b.store.Rules(ctx)
	if err != nil {
		return nil, err
	}
	err = maintenance.FirstError(search.Check(), search.Allow(rules, &search.Scope), rules.CheckClusters(&search.Scope))
	if err != nil {
		return nil, err
	}
	clusters := rules.Covered(&search.Scope)
	if len(clusters) == 0 {
		return nil, maintenance.InvalidField("clusterSelector", search.ClusterSelector, "matches no cluster",
			"env=prod, once a cluster has that label")
	}
	window := &maintenance.Window{
		Spec: maintenance.WindowSpec{
			Scope: search.Scope, AllNodes: search.NodeSelector == "", ChangeType: search.ChangeType,
		},
	}
	seen := &survey{}
	if hasRulesForNodes(rules) {
		if seen, err = b.survey(ctx, &window.Spec, rules, false); err != nil {
			return nil, err
		}
	}
	var binding maintenance.Restrictions
	for _, id := range clusters {
		_, some := seen.restrictions(window, rules, id)
		binding.Add(some)
	}
	free := maintenance.NewTimetable(search.Within).Permitted(binding)
	if search.AvoidWindows {
		windows, err := b.store.Windows.Entries(ctx, search.Within, clusters, maxWindowsAvoided, maxWindowsAvoided)
		if err != nil {
			return nil, err
		}
		var taken []recurrence.Interval
		for _, entry := range windows.Entries {
			if !entry.State.Final() {
				taken = append(taken, recurrence.Interval{Start: entry.StartTime, End: entry.EndTime})
			}
		}
		free = free.Subtract(recurrence.NewSet(taken...))
	}
	return maintenance.AtLeast(search.Length, free), nil
}

func hasRulesForNodes(rules *maintenance.Rules) bool {
	hours := func(p *maintenance.Policy) bool { return p.NodeSelector != "" && len(p.Hours) > 0 }
	freeze := func(e *maintenance.Exclusion) bool { return e.NodeSelector != "" }
	return slices.ContainsFunc(rules.Policies, hours) || slices.ContainsFunc(rules.Exclusions, freeze)
}
