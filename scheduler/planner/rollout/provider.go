package rollout

import (
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// The provider's answer is asked for again after answerRefresh, and is no evidence after answerLife.
const (
	answerRefresh = 2 * time.Second
	answerLife    = 10 * time.Second
)

// providerAllows keeps a node in service, and its successor unordered, while the cluster's provider could not see the
// work through.
func (r *Rollout) providerAllows(t *pass.Task) bool {
	strategy := &t.Window.Booked().Strategy
	if !strategy.Provided() || !t.Retires() || t.Sight != pass.Seen {
		return true
	}
	if r.Cluster.Provider.Management() == "" {
		return !t.Window.Block(r.Blocker(maintenance.ProviderNotReady, r.Cluster.Name(),
			"Cluster %s has no provider, and the window names no actions. An admin can set its provider.",
			r.Cluster.ID))
	}
	answer := r.Outcome(effect.AskProvider{})
	if r.Reached(answer.End.Add(answerRefresh)) {
		r.Ask(effect.AskProvider{})
	}
	switch why := answer.Obstacles.To(strategy, t.Node); {
	case answer.Error != "":
		return !t.Window.Block(r.Blocker(maintenance.ProviderNotReady, r.Cluster.Name(),
			"Nothing starts until the Machines of cluster %s can be read. %s", r.Cluster.ID, answer.Error))
	case r.Now.Sub(answer.End) > answerLife:
		if answer.Pending != nil && r.Reached(answer.PendingSince.Add(answerLife)) {
			t.Window.Block(r.Blocker(maintenance.ProviderNotReady, r.Cluster.Name(),
				"Nothing starts until the management cluster of %s answers.", r.Cluster.ID))
		}
		return false
	case why != "":
		return !t.Block(r.Blocker(maintenance.ProviderNotReady, t.Subject(),
			"Node %s stays in service: %s. It goes on once that changes, or use :skip on its task.", t.Node, why))
	default:
		return true
	}
}
