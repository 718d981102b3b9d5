package booking

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// checkGroups is checkGroup for each cluster, and for the clusters at once.
func (s *survey) checkGroups(window *maintenance.Window, rules *maintenance.Rules, clusters []string) error {
	for _, policy := range rules.Policies {
		bound := slices.DeleteFunc(slices.Clone(clusters), func(id string) bool {
			return !policy.Covers(rules.Clusters[id]) || len(picked(policy.NodeSelector, s.nodesOf(window, id))) == 0
		})
		if policy.MaxClusters > 0 && len(bound) > policy.MaxClusters {
			return neverFits("spans the clusters %s, and %s allows %d at once; raise its maxClusters",
				maintenance.Some(bound), maintenance.NameOf(policy), policy.MaxClusters)
		}
	}
	for _, cluster := range clusters {
		if err := s.checkGroup(window, rules, cluster); err != nil {
			return err
		}
	}
	return nil
}

// checkGroup refuses nodes that are to go together but never may, even with the cluster at rest.
func (s *survey) checkGroup(window *maintenance.Window, rules *maintenance.Rules, cluster string) error {
	group := s.nodesOf(window, cluster)
	var controlPlanes []string
	for _, node := range group {
		if node.ControlPlane() {
			controlPlanes = append(controlPlanes, node.Name)
		}
	}
	if len(controlPlanes) > 1 {
		return neverFits("has the control-plane nodes %s, which go one at a time; book them separately",
			maintenance.Some(controlPlanes))
	}
	for _, policy := range rules.Policies {
		bound := picked(policy.NodeSelector, group)
		if len(bound) == 0 || !policy.Covers(rules.Clusters[cluster]) {
			continue
		}
		// Nodes that are out already cost nothing more, so a group of only those always fits.
		key := cmp.Or(policy.TopologyKey, maintenance.DefaultTopologyKey)
		zones, inService := map[string]bool{}, false
		for _, node := range bound {
			zones[node.Labels[key]] = true
			inService = inService || node.Ready && !node.Unschedulable
		}
		pool := picked(policy.NodeSelector, slices.Collect(maps.Values(s.of(cluster).inventory.Nodes)))
		limit := policy.MaxUnavailable.Of(len(pool))
		if policy.MaxUnavailable != "" && inService && len(bound) > limit+window.Spec.ExtraSlots {
			return neverFits("takes %d nodes at once, and %s allows %d; "+
				"use fewer, or have an admin set extraSlots to %d",
				len(bound), maintenance.NameOf(policy), limit, len(bound)-limit)
		}
		if policy.MaxZones > 0 && len(zones) > policy.MaxZones {
			return neverFits("spans %d values of %s, and %s allows %d at once; book each separately",
				len(zones), key, maintenance.NameOf(policy), policy.MaxZones)
		}
	}
	return nil
}

func neverFits(format string, args ...any) error {
	return maintenance.Refuse(maintenance.WrongState, "GROUP_NEVER_FITS",
		"together: the group %s", fmt.Sprintf(format, args...)).On("together")
}
