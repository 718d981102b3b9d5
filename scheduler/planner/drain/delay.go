package drain

import (
	"cmp"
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

// runDelay keeps the clock of the task's node running, and returns when it runs out. Nodes that go as one are held as
// one, or their wishes could take turns.
func (p *Pods) runDelay(t *pass.Task) time.Time {
	if w := t.Window; (w.Course.Grouped || w.Course.Parks) && !p.heldWhole[w] {
		p.heldWhole[w] = true
		for _, other := range w.Tasks {
			if other.Sight == pass.Seen && (other.Waiting() || other.Stage == maintenance.Parked) {
				p.runDelay(other)
			}
		}
	}
	delay := p.delayOf(t)
	if p.held[t.Node] = true; delay == nil {
		delay = &maintenance.OwnerDelay{
			NodeUID: t.NodeUID, Window: t.Window.UID, Schedule: t.Window.Control.Origin.Schedule,
		}
	}
	if delay.Since.IsZero() || !delay.Paused.IsZero() {
		delay = new(delay.Running(p.Now))
		p.setDelay(t.Node, delay)
	}
	return delay.Since.Add(p.maxDelay(t))
}

func (p *Pods) setDelay(node string, delay *maintenance.OwnerDelay) {
	if p.Change.OwnerDelays == nil {
		p.Change.OwnerDelays = maintenance.OwnerDelays{}
	}
	p.Change.OwnerDelays[node] = delay
}

// urgent says why the window grants no wish, or is "". It is told to people who may know nothing else of the window.
func (p *Pods) urgent(t *pass.Task) string {
	switch w, lift := t.Window, t.Window.Spec.OverrideTime(); {
	case w.Control.StartNow.Made():
		return "an operator has started window " + w.ID + " at once"
	case w.Override(p.Now) != "" || !lift.IsZero() && p.Reached(lift):
		return "window " + w.ID + " cannot wait: " + w.Override(p.Now)
	case p.maxDelay(t) == 0:
		return "the node's maxOwnerDelay is 0s"
	default:
		return ""
	}
}

// lifted says why no wish holds the task's node any more, or is "".
func (p *Pods) lifted(t *pass.Task) string {
	clock, limit := cmp.Or(p.delayOf(t), &maintenance.OwnerDelay{}).Running(p.Now), p.maxDelay(t)
	if why := p.urgent(t); why != "" || !p.Reached(clock.Since.Add(limit)) {
		return why
	}
	return "wishes may hold a node for " + timetext.FormatDuration(limit) + " at most (maxOwnerDelay)"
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

// SettleDelays stops the clocks of the nodes whose work no wish holds at present, and forgets those of nodes that are
// gone.
func (p *Pods) SettleDelays() {
	for name, delay := range p.OwnerDelays {
		_, changed := p.Change.OwnerDelays[name]
		switch held, weighed := p.held[name]; {
		case !p.Blind && p.Inventory.Nodes[name] == nil:
			p.setDelay(name, nil)
		case weighed && !held && !changed && delay.Paused.IsZero():
			paused := *delay
			paused.Paused = p.Now
			p.setDelay(name, &paused)
		}
	}
}
