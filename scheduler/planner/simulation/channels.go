package simulation

import (
	"slices"
	"strconv"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

const (
	upgradeHook  = "upgrade"
	firstVersion = "1.33.0"
)

// channels has some histories publish releases, beside their other windows.
var channels = feature{
	setUp: func(w *world) {
		if !w.chance(0.15) {
			return
		}
		w.addChannels()
		for i := range pick(w, 1, 2, 3) {
			w.after(w.upTo(storm/2), func() { w.publishAny("r" + strconv.Itoa(i+1)) })
		}
		w.desk.poll()
	},
	disturb: func(c *cluster) {
		if d := &c.desk; len(d.releases) > 0 && c.chance(0.4) {
			pick(c.world, d.promote, d.withdraw, d.withdraw)(pick(c.world, d.releases...))
		}
	},
	attend: func(w *world, r *record) {
		if r.blockedBy(maintenance.VersionSkew) && w.chance(0.5) {
			w.cancel(r)
		}
	},
}

func (w *world) addChannels() {
	w.store.changeRules(func(rules *maintenance.Rules) {
		rules.Actions[upgradeHook] = hook(upgradeHook)
		rules.Channels = map[string]*maintenance.Channel{}
		for _, ids := range [][2]string{{"rapid", "stable"}, {"stable", ""}} {
			channel := &maintenance.Channel{
				Meta: maintenance.Meta{ID: ids[0]}, Next: ids[1], Soak: pick(w, 0, 30*time.Second),
				Gates:        pick(w, nil, nil, []string{gateID}),
				NodeSelector: pick(w, "", "pool=a"), MaxUnavailable: pick[maintenance.Amount](w, "", "2"),
				Drain:  maintenance.DrainSpec{Timeout: 3 * time.Minute, DeleteEmptyDirData: true},
				Verify: maintenance.VerifySpec{Timeout: time.Minute},
			}
			if channel.Next != "" && w.chance(0.3) {
				channel.Waves = []maintenance.Wave{
					{Scope: maintenance.Scope{Clusters: []string{w.clusters[0].id}}, Canary: pick(w, 0, 1)},
				}
			}
			rules.Channels[channel.ID] = channel
			w.say("channel %s is made: %s", channel.ID, asJSON{channel})
		}
		for i, c := range w.clusters {
			entry := *rules.Clusters[c.id]
			if entry.Channel = "rapid"; i > 0 {
				entry.Channel = pick(w, "rapid", "stable", "stable")
			}
			rules.Clusters[c.id] = &entry
			for _, m := range c.machines {
				c.setKubelet(m, pick(w, firstVersion, firstVersion, firstVersion, firstVersion, "1.33.1", "1.33.1",
					"1.30.0"))
			}
			w.say("%s subscribes to %s", c.id, entry.Channel)
		}
	})
}

func (w *world) publishAny(id string) {
	for {
		spec := maintenance.ReleaseSpec{
			Version: pick(w, "1.30.1", "1.33.1", "1.33.1", "1.34.0", "1.34.0", "1.35.0"), Action: upgradeHook,
			ControlPlaneAction: pick(w, upgradeHook, upgradeHook, upgradeHook, ""),
			Published:          maintenance.Decision{By: operator, Time: w.now},
		}
		if w.chance(0.2) {
			spec.Component, spec.Version, spec.Action, spec.ControlPlaneAction = maintenance.Kernel, newKernel,
				mainHook, ""
		}
		if w.chance(0.25) {
			spec.Action, spec.Strategy = "", maintenance.Strategy{
				Kind: pick(w, maintenance.Surge, maintenance.BlueGreen), Provision: provisionHook, Retire: retireHook,
			}
		}
		r := &maintenance.Release{Channel: pick(w, "rapid", "rapid", "rapid", "stable"), ID: id, Spec: spec}
		if r.Spec.Check() == nil && w.store.rules.CheckRelease(r) == nil {
			w.desk.publish(r)
			return
		}
	}
}

// upgrade is what a release's action does to a control plane, or to a kubelet.
func (c *cluster) upgrade(e effect.RunAction) {
	if task := e.Task; task.Run.Action == upgradeHook && task.Node == "" {
		c.version = task.Run.Parameters["version"]
		c.after(5*time.Second, c.probe)
	} else if task.Run.Action == upgradeHook {
		c.setKubelet(c.machine(task.Node), task.Run.Parameters["version"])
	}
}

// probe has Drydock learn the API server's version.
func (c *cluster) probe() {
	c.store.changeRules(func(rules *maintenance.Rules) {
		entry := *rules.Clusters[c.id]
		entry.Status.Version = c.version
		rules.Clusters[c.id] = &entry
	})
}

func (c *cluster) setKubelet(m *machine, version string) {
	m.kubelet, m.upgraded = version, c.now
	c.editNode(m.name, func(node *inventory.Node) { node.KubeletVersion = version })
}

// sight reads a subscriber as booking does, past any cache.
func (c *cluster) sight() *maintenance.Sighting {
	if c.down {
		return &maintenance.Sighting{Error: "connection refused"}
	}
	seen := &maintenance.Sighting{Server: c.version}
	for _, m := range c.machines {
		if node := c.truth.Nodes[m.name]; node != nil {
			seen.Nodes = append(seen.Nodes, maintenance.SightedNode{
				Name: node.Name, Labels: node.Labels, NodeVersions: node.Versions(),
			})
		}
	}
	return seen
}

func live(r *maintenance.Release) bool { return slices.Contains(maintenance.LiveReleases, r.State) }
