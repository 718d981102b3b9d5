package drain

import (
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/timetext"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

func (p *Pods) maxDelay(t *pass.Task) time.Duration {
	var binding []*maintenance.Policy
	for _, policy := range p.Policies {
		if policy.MaxOwnerDelay != nil && policy.Binds(t) {
			binding = append(binding, policy.Policy)
		}
	}
	return maintenance.MaxOwnerDelay(binding)
}

// delayOf returns the clock that runs for the task's node, or nil.
func (p *Pods) delayOf(t *pass.Task) *maintenance.OwnerDelay {
	delay, changed := p.Change.OwnerDelays[t.Node]
	if !changed {
		delay = p.OwnerDelays[t.Node]
	}
	if !delay.CountsFor(t.Window.Window, p.maxDelay(t), p.Now) || delay.NodeUID != t.NodeUID {
		return nil
	}
	return delay
}

// startDelay returns when the wishes on the task's node run out.
func (p *Pods) startDelay(t *pass.Task) time.Time {
	if p.delayOf(t) == nil {
		p.setDelay(t.Node, &maintenance.OwnerDelay{
			Since: p.Now, NodeUID: t.NodeUID, Window: t.Window.UID, Schedule: t.Window.Control.Origin.Schedule,
		})
	}
	return p.delayOf(t).Since.Add(p.maxDelay(t))
}

func (p *Pods) setDelay(node string, delay *maintenance.OwnerDelay) {
	if p.Change.OwnerDelays == nil {
		p.Change.OwnerDelays = maintenance.OwnerDelays{}
	}
	p.Change.OwnerDelays[node] = delay
}

// lifted says why no wish counts on the task's node any more, or is "". since stands in for a clock that has not
// started.
func (p *Pods) lifted(t *pass.Task, since time.Time) string {
	if why := t.Window.Override(p.Now); why != "" {
		return "window " + t.Window.ID + " cannot wait: " + why
	}
	if lift := t.Window.Spec.OverrideTime(); !lift.IsZero() {
		p.Reached(lift)
	}
	if delay := p.delayOf(t); delay != nil {
		since = delay.Since
	}
	if limit := p.maxDelay(t); p.Reached(since.Add(limit)) {
		return "wishes may hold a node for " + timetext.FormatDuration(limit) + " at most (maxOwnerDelay)"
	}
	return ""
}

// EndDelay stops the clock of a node that a task has just emptied for its action, or whose work a person has called
// off. A window that only ran out of time leaves it running for the next.
func (p *Pods) EndDelay(t *pass.Task) {
	delay := p.OwnerDelays[t.Node]
	if delay == nil {
		return
	}
	heldToo := func(other *pass.Task) bool {
		return other != t && slices.ContainsFunc(other.Blockers, maintenance.Blocker.Wished)
	}
	calledOff := t.Stage == maintenance.Done && !t.Expired && t.Outcome != maintenance.TaskFailed &&
		delay.Window == t.Window.UID && !slices.ContainsFunc(p.OnNode[t.Node], heldToo)
	if calledOff || t.Stage == maintenance.Acting && t.Drains() {
		p.setDelay(t.Node, nil)
	}
}

// DropDelays forgets those of nodes that are gone.
func (p *Pods) DropDelays() {
	for name := range p.OwnerDelays {
		if !p.Blind && p.Inventory.Nodes[name] == nil {
			p.setDelay(name, nil)
		}
	}
}
