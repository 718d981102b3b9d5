package simulation

import (
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Owners avoid the first minute of every two, or all the time. That lets the checker work the hours out without cron.
const (
	avoidEvenMinutes = "*/2 * * * * 1m"
	avoidAlways      = "* * * * * 1h"
)

var wishes = feature{
	setUp: func(w *world) {
		// The default is longer than a history.
		policy := &maintenance.Policy{
			Meta:          maintenance.Meta{ID: "owners"},
			MaxOwnerDelay: new(pick(w, 0, 45*time.Second, 3*time.Minute, 10*time.Minute)),
		}
		for _, c := range w.clusters {
			policy.Clusters = append(policy.Clusters, c.id)
		}
		w.store.changeRules(func(rules *maintenance.Rules) { rules.Policies = append(rules.Policies, policy) })
		for _, c := range w.clusters {
			if w.chance(0.3) {
				c.wish()
			}
		}
	},
	disturb: (*cluster).wish,
}

// wish makes, renews or withdraws one on all the pods of a workload.
func (c *cluster) wish() {
	if len(c.workloads) == 0 {
		return
	}
	app, annotations := pick(c.world, c.workloads...), map[string]string{}
	for _, wish := range [][2]string{
		{maintenance.PostponeUntil, maintenance.Stamp(c.now.Add(pick(c.world, time.Minute, 24*time.Hour)))},
		{maintenance.AvoidHours, pick(c.world, avoidEvenMinutes, avoidEvenMinutes, avoidAlways)},
		{maintenance.WaitForCompletion, "true"}, {maintenance.ReplaceFirst, "true"},
		{maintenance.ScratchVolumes, "data"},
	} {
		if c.chance(0.25) {
			annotations[wish[0]] = wish[1]
		}
	}
	c.say("%s: the owners of %s ask for %s", c.id, app.name, asJSON{annotations})
	app.asks = maintenance.ReadWishes(annotations)
	for _, name := range app.pods {
		pod := *c.truth.Pod(namespace, name)
		pod.Asks = app.asks
		c.putPod(pod)
	}
}
