package maintenance

import (
	"maps"
	"slices"
)

// CheckClusters refuses a scope that names a cluster which does not exist.
func (r *Rules) CheckClusters(scope *Scope) error {
	for i, id := range scope.Clusters {
		if r.Clusters[id] == nil {
			return Unknown(Item("clusters", i), "cluster", id, slices.Collect(maps.Keys(r.Clusters)))
		}
	}
	return nil
}

// CheckGates refuses a list that names a gate which does not exist.
func (r *Rules) CheckGates(field string, gates []string) error {
	for i, id := range gates {
		if r.Gates[id] == nil {
			return Unknown(Item(field, i), "gate", id, slices.Collect(maps.Keys(r.Gates)))
		}
	}
	return nil
}

// CheckSteps refuses a window with an action that does not exist, or that it may not use like that.
func (r *Rules) CheckSteps(spec *WindowSpec) error {
	for i, step := range spec.AllSteps() {
		field, parameters := "action", "parameters"
		switch strategy := "strategy." + string(spec.Strategy.Kind); {
		case step.Phase == PhaseProvision:
			field = strategy + ".provision"
		case i > 0:
			field, parameters = Item("steps", i-1)+".action", Item("steps", i-1)+".parameters"
		case spec.Strategy.Replaces():
			field = strategy + ".retire"
		}
		action := r.Actions[step.Action]
		implied := spec.Strategy.Provided() && (i == 0 || i > len(spec.Steps))
		if action == nil || OfProvider(step.Action) && !implied {
			return Unknown(field, "action", step.Action, r.ActionIDs())
		}
		if objection := action.Objection(spec, step.Phase); objection != "" {
			return Refuse(Invalid, "ACTION_NOT_ALLOWED", "%s: %q %s", field, step.Action, objection).On(field)
		}
		if err := action.CheckValues(parameters, step.Parameters); err != nil {
			return err
		}
	}
	return r.checkConditionalRestarts(spec)
}

// Covered lists, by ID, the clusters that a scope picks.
func (r *Rules) Covered(scope *Scope) []string {
	var ids []string
	for id, cluster := range r.Clusters {
		if scope.Covers(cluster) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}
