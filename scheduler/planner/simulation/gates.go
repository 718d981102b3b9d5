package simulation

import (
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

const gateID = "healthy"

var gates = feature{
	setUp: func(w *world) { w.addGate(gateID, pick(w, 0, 0, 15*time.Second)) },
	shape: func(w *world, spec *maintenance.WindowSpec) {
		if w.chance(0.3) {
			spec.Gates = []string{gateID}
		}
	},
	disturb: func(c *cluster) { c.setGate(gateID, !c.closedGates[gateID].IsZero()) },
	heal:    func(c *cluster) { c.setGate(gateID, true) },
	request: func(c *cluster, e effect.Effect) func() effect.Answer {
		read, ours := e.(effect.ReadGate)
		if !ours {
			return nil
		}
		return func() effect.Answer {
			if c.closedGates[read.Gate.ID].IsZero() {
				return effect.Answer{}
			}
			return effect.Answer{Error: "an alert is firing"}
		}
	},
}

func (w *world) addGate(id string, openFor time.Duration) {
	w.store.changeRules(func(rules *maintenance.Rules) {
		rules.Gates[id] = &maintenance.Gate{
			Meta: maintenance.Meta{ID: id}, Interval: 15 * time.Second, OpenFor: openFor,
		}
	})
}

func (w *world) setGate(id string, open bool) {
	switch closed := !w.closedGates[id].IsZero(); {
	case open && closed:
		w.detail("gate %s opens", id)
		delete(w.closedGates, id)
	case !open && !closed:
		w.detail("gate %s closes", id)
		w.closedGates[id] = w.now
	}
}
