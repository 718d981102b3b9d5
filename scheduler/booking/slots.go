package booking

import (
	"context"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/scheduler/planner/forecast"
)

// Search asks for stretches of permitted time.
type Search struct {
	maintenance.Scope
	Nodes        []string
	ChangeType   maintenance.ChangeType
	Length       time.Duration
	Within       recurrence.Interval
	AvoidWindows bool
	// Allow may refuse the search on account of who asks.
	Allow func(*maintenance.Rules, *maintenance.Scope) error
}

// Slots finds the stretches that are long enough, and permitted for all the nodes in all the clusters. The obstacles
// keep the first from beginning where the search does.
func (b *Booker) Slots(
	ctx context.Context, search Search,
) (free recurrence.Set, obstacles []maintenance.Blocker, err error) {
	rules, err := b.store.Rules(ctx)
	if err != nil {
		return nil, nil, err
	}
	spec, err := search.spec(rules)
	if err != nil {
		return nil, nil, err
	}
	seen := &survey{}
	if hasRulesForNodes(rules) || len(spec.Nodes) > 0 {
		if seen, err = b.survey(ctx, &spec, rules, false); err != nil {
			return nil, nil, err
		}
	}
	find := func(fleet *maintenance.Fleet) {
		seen.updateNodes(fleet)
		free, obstacles = forecast.Free(fleet, spec, search.Within, search.Length)
	}
	if search.AvoidWindows {
		err = b.forecaster.Try(ctx, &spec, find)
	} else {
		find(&maintenance.Fleet{Rules: rules, Nodes: map[string][]*maintenance.NodeStatus{}})
	}
	return maintenance.AtLeast(search.Length, free), obstacles, err
}

// spec is that of the window which is looked for.
func (s *Search) spec(rules *maintenance.Rules) (maintenance.WindowSpec, error) {
	spec := maintenance.WindowSpec{
		Scope: s.Scope, Nodes: s.Nodes, AllNodes: s.NodeSelector == "" && len(s.Nodes) == 0, ChangeType: s.ChangeType,
	}
	spec.Normalize(s.Within.Start)
	switch err := maintenance.FirstError(s.Check(), s.Allow(rules, &s.Scope), rules.CheckClusters(&s.Scope)); {
	case err != nil:
		return spec, err
	case len(rules.Covered(&s.Scope)) == 0:
		return spec, maintenance.InvalidField("clusterSelector", s.ClusterSelector, "matches no cluster",
			"env=prod, once a cluster has that label")
	case len(s.Nodes) > 0:
		return spec, spec.Check()
	default:
		return spec, nil
	}
}

func hasRulesForNodes(rules *maintenance.Rules) bool {
	hours := func(p *maintenance.Policy) bool { return p.NodeSelector != "" && len(p.Hours) > 0 }
	freeze := func(e *maintenance.Exclusion) bool { return e.NodeSelector != "" }
	return slices.ContainsFunc(rules.Policies, hours) || slices.ContainsFunc(rules.Exclusions, freeze)
}
