package simulation

import (
	"strconv"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// hoursPeriod is how often permitted hours open. It lets the checker work them out without cron.
const hoursPeriod = 3 * time.Minute

var policies = feature{
	setUp: func(w *world) {
		for range pick(w, 0, 1, 1, 2) {
			w.addPolicy()
		}
	},
	shape: func(w *world, spec *maintenance.WindowSpec) {
		if w.chance(0.05) && spec.ChangeType.WorksOnNodes() {
			spec.ExtraSlots = 1
		}
		if w.chance(0.1) {
			spec.Deadline, spec.OverrideBefore = w.now.Add(w.upTo(storm)), 10*time.Second
		}
	},
	attend: func(w *world, r *record) {
		// A drain that takes longer than the hours stay open is given back at every closing.
		if r.blockedBy(maintenance.OutsideHours) && w.now.Sub(epoch) > storm+3*hoursPeriod {
			w.startNow(r)
		}
	},
	disturb: func(c *cluster) {
		if c.chance(0.2) {
			c.addPolicy()
		}
	},
}

func (w *world) anyScope() maintenance.Scope {
	scope := maintenance.Scope{NodeSelector: pick(w, "", "", "pool=a")}
	for _, c := range w.clusters {
		scope.Clusters = append(scope.Clusters, c.id)
	}
	return scope
}

func (w *world) addPolicy() {
	policy := &maintenance.Policy{
		Meta: maintenance.Meta{ID: "p" + strconv.Itoa(len(w.store.rules.Policies)+1)}, Scope: w.anyScope(),
		MaxUnavailable: pick[maintenance.Amount](w, "", "1", "2"), MaxZones: pick(w, 0, 0, 0, 1),
		MaxClusters: pick(w, 0, 0, 1),
		MinInterval: pick(w, 0, 0, 0, 25*time.Second), RequireApproval: w.chance(0.1),
	}
	if w.chance(0.3) {
		policy.Hours = []maintenance.Hours{
			{
				Rule:     recurrence.Rule{Cron: "*/3 * * * *", TimeZone: "UTC"},
				Duration: pick(w, time.Minute, 2*time.Minute),
			},
		}
	}
	if w.chance(0.1) {
		policy.Gates = []string{gateID}
	}
	w.say("policy %s is made: %s", policy.ID, asJSON{policy})
	w.store.changeRules(func(rules *maintenance.Rules) { rules.Policies = append(rules.Policies, policy) })
}
