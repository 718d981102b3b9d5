package planner

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// readingLife is how long a live look, or a reading of a gate, is good for after it has arrived.
const readingLife = 2 * time.Second

// look returns a live reading of the task's node that was asked for no earlier than since, or asks
// for one and returns nil. For a task without a node, the reading proves the cluster's credentials.
func (p *pass) look(it *item, since time.Time) *inventory.Look {
	effect := p.lookAt(it)
	outcome := p.Outcomes[effect.Key()]
	if look := outcome.Look; look != nil && !outcome.Start.Before(since) && !p.reached(outcome.End.Add(readingLife)) {
		if it.Kind != maintenance.NodeTask || look.Node != nil && look.Node.UID == it.NodeUID {
			return look
		}
		// The cache is about to hear that the node has gone.
		return nil
	}
	if outcome.Error != "" {
		subject := p.clusterSubject()
		if it.Kind == maintenance.NodeTask {
			subject = nodeSubject(it.Node)
		}
		it.wait(p.readFailure(subject, outcome.Error))
	}
	p.askAgain(effect)
	return nil
}

func (p *pass) lookAt(it *item) LookAt {
	if it.Kind != maintenance.NodeTask {
		return LookAt{Credential: p.credential()}
	}
	return LookAt{Node: it.Node}
}

func (p *pass) readFailure(subject, cause string) maintenance.Blocker {
	return p.blocker(maintenance.NodeReadFailed, subject, "A live check of %s failed, and is being retried: %s.", subject, cause)
}

func gateInterval(gate *maintenance.Gate) time.Duration {
	return cmp.Or(gate.Interval, maintenance.DefaultGateInterval)
}

// gatesOpen is closedGates for a unit that has started, which gets the blockers.
func (p *pass) gatesOpen(u unit, since time.Time) bool {
	open, blockers := p.closedGates(u, since)
	for _, it := range u {
		it.wait(blockers...)
	}
	return open
}

// closedGates checks the gates of the window and of the policies that bind the unit, by readings that
// were asked for no earlier than since. A gate that is only being read is not open, and has no blocker.
func (p *pass) closedGates(u unit, since time.Time) (open bool, blockers []maintenance.Blocker) {
	ids := u[0].lane.gates()
	for _, rule := range p.policies {
		if len(rule.Gates) > 0 && slices.ContainsFunc(u, rule.binds) {
			ids = append(ids, rule.Gates...)
		}
	}
	if u[0].Stage == maintenance.Checking || u[0].lane.undoing {
		// A ticket permits a change. It says nothing of a node's health, and is often closed before a rollback.
		ids = slices.DeleteFunc(ids, func(id string) bool { return p.Rules.Gates[id] != nil && p.Rules.Gates[id].ServiceNow != nil })
	}
	slices.Sort(ids)
	// A reading has to outlast the slowest of the others, or two slow gates would never be fresh together.
	life := readingLife
	for _, id := range ids {
		if gate := p.Rules.Gates[id]; gate != nil && len(ids) > 1 {
			outcome := p.Outcomes[ReadGate{Gate: gate, Window: u[0].lane.window}.Key()]
			life = max(life, readingLife+outcome.End.Sub(outcome.Start))
		}
	}
	open = true
	for _, id := range slices.Compact(ids) {
		passed, why := p.readGate(u[0].lane.window, id, since, life)
		open = open && passed
		if why != "" {
			blockers = append(blockers, p.blocker(maintenance.GateClosed, "gates/"+id, "Gate %s %s", id, why))
		}
	}
	return open, blockers
}

func (p *pass) readGate(w *maintenance.Window, id string, since time.Time, life time.Duration) (open bool, why string) {
	gate := p.Rules.Gates[id]
	if gate == nil {
		return false, "does not exist. Create it, or take it off the window or policy."
	}
	effect := ReadGate{Gate: gate, Window: w}
	outcome := p.Outcomes[effect.Key()]
	settling := outcome.Error == "" && outcome.End.Sub(outcome.OpenSince) < gate.OpenFor
	switch {
	case outcome.Effect == nil:
		p.ask(effect)
		return false, ""
	case outcome.Error != "" || settling:
		if p.reached(outcome.End.Add(gateInterval(gate))) {
			p.ask(effect)
		}
		if settling {
			return false, "is open, and has to stay so until " + maintenance.Stamp(outcome.OpenSince.Add(gate.OpenFor)) + "."
		}
		return false, "is closed: " + outcome.Error + ". Work goes on once it opens."
	case outcome.Start.Before(since) || p.now.Sub(outcome.End) >= life:
		p.ask(effect)
		return false, ""
	default:
		return true, ""
	}
}

// watchGates keeps reading the gates that have to stay open for a while, so that the wait is served
// once and not again before every step.
func (p *pass) watchGates(l *lane) {
	for _, id := range slices.Sorted(maps.Keys(p.Rules.Gates)) {
		gate := p.Rules.Gates[id]
		if gate.OpenFor == 0 {
			continue
		}
		effect := ReadGate{Gate: gate, Window: l.window}
		if outcome := p.Outcomes[effect.Key()]; outcome.Effect != nil && p.reached(outcome.End.Add(gateInterval(gate))) {
			p.ask(effect)
		}
	}
}
