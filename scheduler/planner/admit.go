package planner

import (
	"slices"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// admit starts as many waiting tasks as the budgets allow, serving the windows in turn.
func (p *pass) admit() {
	var queues []*queue
	for i, l := range p.lanes {
		if q := p.enqueue(l); q != nil && len(q.ready) > 0 {
			q.urgency, q.place = p.urgency(l.window), i
			queues = append(queues, q)
		}
	}
	slices.SortFunc(queues, compareQueues)
	var reserving *queue
	for len(queues) > 0 {
		q := queues[0]
		if queues = queues[1:]; reserving != nil && !q.owesNodes() {
			q.block(p.blocker(maintenance.WaitingForTurn, reserving.window.Name(),
				"Window %s is ahead in the queue, and needs the nodes that are out to come back first.", reserving.window.ID))
		} else if started, reserves := p.startNext(q); started {
			at, _ := slices.BinarySearchFunc(queues, q, compareQueues)
			queues = slices.Insert(queues, at, q)
		} else if reserves && p.anyInFlight() {
			reserving = q
		}
	}
	for _, l := range p.lanes {
		l.steering = p.atWork(l)
	}
}

func (p *pass) anyInFlight() bool {
	for _, it := range p.holders {
		if it.inFlight() {
			return true
		}
	}
	return false
}

// startNext starts the queue's best task, or its whole group. If it cannot, reserves says whether the
// queue needs several things to be free at once, which it would never see if others kept taking them.
func (p *pass) startNext(q *queue) (started, reserves bool) {
	if len(q.ready) == 0 {
		return false, false
	}
	if q.ready[0].Kind != maintenance.NodeTask || q.spec.Together {
		u := unit(q.ready)
		if blocker := p.incomplete(q); blocker != nil {
			q.block(*blocker)
			return false, false
		}
		if blocker := p.overCapacity(q, u); blocker != nil {
			q.block(*blocker)
			return false, blocker.Reason != maintenance.MinIntervalPending && blocker.Reason != maintenance.FleetBudgetFull
		}
		q.ready = nil
		p.start(q, u)
		return false, false
	}
	// Budgets only fill up during a pass, so a task that does not fit now is out for the rest of it.
	tooMuch := func(it *item) bool {
		blocker := p.overCapacity(q, unit{it})
		if blocker != nil {
			q.block(*blocker)
		}
		return blocker != nil
	}
	if !q.ordered {
		q.ready, _ = p.arrange(q, slices.DeleteFunc(q.ready, tooMuch), searchEffort)
		q.ordered = true
	}
	for len(q.ready) > 0 {
		it := q.ready[0]
		if q.ready = q.ready[1:]; !tooMuch(it) && (!it.unexamined || p.examine(it)) && p.hasRoom(unit{it}) && p.stillFree(it) {
			if !p.start(q, unit{it}) {
				q.ready = nil
			}
			// A blue pool is taken in one turn, so that no other window gets a part of it.
			if !it.blue() {
				return true, false
			}
		}
	}
	return false, false
}

// start reserves the unit's slots. It reports false if a gate, a workload or a step holds back the whole lane.
func (p *pass) start(q *queue, u unit) bool {
	if blocker := p.unhealthyWorkload(q.lane); blocker != nil {
		q.block(*blocker)
		return false
	}
	open, blockers := p.closedGates(u, q.ended)
	if q.block(blockers...); !open || len(u) > 1 && !p.hasRoom(u) {
		return false
	}
	if u[0].Kind == maintenance.NodeTask && !p.setUp(q.lane) {
		return false
	}
	published := !slices.ContainsFunc(u, func(it *item) bool {
		if it.node == nil {
			return false
		}
		planned := it.node.Condition(inventory.MaintenancePlanned)
		return !planned.True() && !planned.Theirs()
	})
	for _, it := range u {
		p.take(q, it)
		if it.next = !published; published {
			p.begin(it)
		}
	}
	return true
}

func (p *pass) begin(it *item) {
	l := it.lane
	if failed := p.holders[it.Node]; failed != nil && failed != it {
		p.takeOver(it, failed)
	}
	p.noteOverride(it)
	p.noteCredential(l)
	p.baseline(it)
	if it.blue() {
		p.move(it, maintenance.Parked)
	} else {
		p.move(it, maintenance.Claiming)
		p.noteDisruption(it)
	}
	p.change.RulesRevision = p.Rules.Revision
	if l.share.BeginTime.IsZero() {
		l.share.BeginTime = p.now
	}
}

// atWork reports whether the lane has nodes out and will go on to drain more.
func (p *pass) atWork(l *lane) bool {
	control := &l.window.Control
	if !l.spec.Drains() || l.turning() || l.share.BeginTime.IsZero() || control.Paused || control.Cancelled || p.Cluster.Paused || l.spec.Ended(p.now) {
		return false
	}
	// The lane may have nothing out for a moment, between one node and the next.
	return !l.halted() && l.has(func(it *item) bool {
		return it.inFlight() || it.next || it.surging() || it.State() == maintenance.TaskSucceeded && !p.reached(it.Times.End.Add(readingLife))
	})
}
