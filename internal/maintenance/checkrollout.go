package maintenance

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const maxWaves = 50

func (s *WindowSpec) normalizeRollout() {
	s.Waves = slices.Clone(s.Waves)
	for i := range s.Waves {
		wave := &s.Waves[i]
		wave.Clusters, wave.Gates = IDsIn("clusters", wave.Clusters), IDsIn("gates", wave.Gates)
	}
	strategy := &s.Strategy
	strategy.Provision, strategy.Retire = IDIn("actions", strategy.Provision), IDIn("actions", strategy.Retire)
	if strategy.Kind == Surge {
		strategy.MaxSurge = cmp.Or(Amount(strings.TrimSpace(string(strategy.MaxSurge))), "1")
		s.MaxUnavailable = cmp.Or(Amount(strings.TrimSpace(string(s.MaxUnavailable))), "0")
	}
}

func (s *WindowSpec) checkWaves() error {
	if len(s.Waves) > maxWaves {
		return WrongField("waves", "has more than 50 entries")
	}
	for i := range s.Waves {
		wave, at := &s.Waves[i], Item("waves", i)
		switch {
		case (len(wave.Clusters) == 0) == (wave.ClusterSelector == ""):
			return WrongField(at+".clusters",
				`or clusterSelector is required, and not both; for example "clusters": ["staging"]`)
		case wave.Canary < 0:
			return InvalidField(at+".canary", strconv.Itoa(wave.Canary), "is negative", "1")
		case wave.CanarySoak > 0 && wave.Canary == 0:
			return WrongField(at+".canarySoak", "would have no effect without canary")
		case wave.Canary > 0 && (!s.ChangeType.WorksOnNodes() || s.Together || s.Strategy.Kind == BlueGreen):
			return WrongField(at+".canary",
				"needs nodes that go one after another, so it does not fit a control-plane change, "+
					"together or blueGreen")
		}
		if err := CheckSelector(at+".clusterSelector", wave.ClusterSelector); err != nil {
			return err
		}
	}
	return nil
}

func (s *WindowSpec) checkStrategy() error {
	strategy, at := &s.Strategy, "strategy."+string(s.Strategy.Kind)
	switch {
	case s.ChangeType == Rotation && len(s.StepsIn(PhaseRollback)) > 0:
		return WrongField("steps", "has a ROLLBACK step, but a rotation cannot be rolled back")
	case !strategy.Replaces():
		return nil
	case !s.Drains() || s.Together || s.ChangeType == Rotation:
		return WrongField(at, "drains and replaces nodes, so it does not fit drain.skip, "+
			"together, or the change type "+string(s.ChangeType))
	case strategy.Provision == "" && strategy.Retire != "":
		return WrongField(at+".provision", `is required with retire: the ID of the action that adds a node`)
	case strategy.Retire == "" && strategy.Provision != "":
		return WrongField(at+".retire", `is required with provision: the ID of the action that removes a node`)
	case strategy.Provided() && len(s.Parameters) > 0:
		return WrongField("parameters",
			"would have no effect, since the cluster's provider makes nodes from its own template; leave them out")
	case strategy.Kind == Remove && (s.SkipCurrent || s.Verify.asksForVersion() || len(s.StepsIn(PhaseRollback)) > 0):
		return WrongField(at, "leaves no node to verify or to roll back, so it does not fit skipCurrent, "+
			"a version in verify, or a ROLLBACK step")
	case s.Action != "":
		return WrongField("action",
			"would have no effect, since "+at+" retires each drained node; leave it out, or clear it")
	case s.Verify.BootIDChanged:
		return WrongField("verify.bootIdChanged", "would have no effect on a new node; leave it out")
	case strategy.Kind == BlueGreen && len(s.StepsIn(PhaseRollback)) > 0:
		return WrongField("steps",
			"has a ROLLBACK step, which blueGreen would never run: its rollback goes back to the blue nodes")
	case strategy.Kind != Surge:
		return nil
	case strategy.MaxSurge != "0" && !strategy.MaxSurge.Valid():
		return InvalidField(at+".maxSurge", string(strategy.MaxSurge),
			"is neither a count nor a percentage from 1 to 100", `"2" or "10%"`)
	case strategy.MaxSurge == "0" && s.MaxUnavailable == "0":
		return WrongField(at+".maxSurge", "and maxUnavailable are both 0, so no node could ever be replaced")
	default:
		return nil
	}
}

// CheckWaves refuses waves that do not divide the window's clusters.
func (r *Rules) CheckWaves(spec *WindowSpec) error {
	taken := make([]int, len(spec.Waves)+1)
	for _, id := range r.Covered(&spec.Scope) {
		taken[spec.WaveOf(r.Clusters[id])]++
	}
	for i := range spec.Waves {
		wave, at := &spec.Waves[i], Item("waves", i)
		for j, id := range wave.Clusters {
			switch cluster := r.Clusters[id]; {
			case cluster == nil || !spec.Covers(cluster):
				return Unknown(Item(at+".clusters", j), "cluster of this window", id, r.Covered(&spec.Scope))
			case spec.WaveOf(cluster) != i:
				return WrongField(Item(at+".clusters", j),
					"names "+id+", which is in "+Item("waves", spec.WaveOf(cluster))+" already")
			}
		}
		if taken[i] == 0 {
			return InvalidField(at+".clusterSelector", wave.ClusterSelector,
				"matches none of the window's clusters that an earlier wave has left", "env=staging")
		}
		if err := r.CheckGates(at+".gates", wave.Gates); err != nil {
			return err
		}
	}
	return nil
}
