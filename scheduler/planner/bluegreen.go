package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// blue reports whether the task's node is in a pool that is cordoned whole and retired whole.
func (it *item) blue() bool {
	return it.lane.spec.Strategy.Kind == maintenance.BlueGreen && !it.Undoes()
}

// poolTaken keeps a blue-green lane from beginning while another has some of its nodes to replace. Each
// would order a whole pool, and then cordon a part of the blue one and wait for the other's part.
func (p *pass) poolTaken(l *lane) *maintenance.Blocker {
	if l.spec.Strategy.Kind != maintenance.BlueGreen || !l.share.BeginTime.IsZero() {
		return nil
	}
	for _, it := range l.items {
		for _, other := range p.onNode[it.Node] {
			if !it.Stage.Settled() && other.blue() && !other.Stage.Settled() && !other.lane.share.BeginTime.IsZero() {
				return new(p.blocker(maintenance.NodeBusy, other.Name(), "Window %s is replacing node %s and its pool. This one follows once that has ended, or has been cancelled.", other.Window, it.Node))
			}
		}
	}
	return nil
}

// awaitGreen cordons no blue node until every one has its successor.
func (p *pass) awaitGreen(q *queue) {
	var behind []string
	for _, it := range q.items {
		if !it.Stage.Settled() && !it.Holds() && !slices.Contains(q.ready, it) || it.Standing() == maintenance.TaskFailed && !it.Successor.Verified() {
			behind = append(behind, it.Node)
		}
	}
	if len(behind) > 0 && len(q.ready) > 0 {
		q.ready = slices.DeleteFunc(q.ready, func(it *item) bool { return !it.Holds() })
		q.block(p.blocker(maintenance.WaitingForGroup, q.window.Name(), "The blue nodes are cordoned once each has a verified successor and can be drained. These are not that far: %s. A task that has failed needs :retry or :skip.", maintenance.Some(behind)))
	}
}

// resting reports whether the task is a blue node that keeps its cordon and waits for its pool.
func (it *item) resting() bool {
	return it.blue() && (it.Stage == maintenance.Parked || it.Stage == maintenance.Emptied)
}

// bluePool is where a blue-green lane's nodes stand.
type bluePool struct {
	parked []*item
	// behind names the nodes that are neither drained nor parked, and draining says that some are on their way.
	behind      []string
	draining    bool
	lastDrained time.Time
	retiring    bool
}

func (l *lane) bluePool() bluePool {
	var pool bluePool
	for _, it := range l.items {
		pool.retiring = pool.retiring || !it.ChangeTime.IsZero()
		switch {
		case it.Stage == maintenance.Parked:
			pool.parked = append(pool.parked, it)
		case !it.ChangeTime.IsZero() || it.Stage == maintenance.Done && it.Standing() != maintenance.TaskFailed:
		case it.Stage == maintenance.Emptied || it.Stage == maintenance.Announcing:
			pool.lastDrained = recurrence.Later(pool.lastDrained, it.Times.Drained)
		default:
			pool.behind = append(pool.behind, it.Node)
			pool.draining = pool.draining || it.State() != maintenance.TaskFailed
		}
	}
	return pool
}

// poolWait says why the drained blue nodes may not be retired yet, or is nil.
func (p *pass) poolWait(l *lane, pool *bluePool) *maintenance.Blocker {
	switch {
	case pool.retiring:
		return nil
	case len(pool.parked) > 0 || pool.draining:
		return new(p.blocker(maintenance.WaitingForGroup, l.window.Name(), "The blue nodes are retired once all of them are drained and the pool has soaked."))
	case len(pool.behind) > 0:
		return new(p.blocker(maintenance.WaitingForGroup, l.window.Name(), "The drains of %s failed. Use :retry or :skip on their tasks, or :rollback.", maintenance.Some(pool.behind)))
	default:
		return cmp.Or(p.unhealthyWorkload(l), p.soak(l, "The green pool", pool.lastDrained, l.spec.Strategy.PoolSoak))
	}
}

// mayRetire holds a drained blue node back. It goes by the pool as it was when the pass first looked.
func (p *pass) mayRetire(it *item) bool {
	if !it.blue() {
		return true
	}
	l := it.lane
	if l.pool == nil {
		l.pool = new(l.bluePool())
	}
	if p.poolWait(l, l.pool) != nil {
		return false
	}
	blocker := p.heldUp(it)
	if blocker != nil {
		it.wait(*blocker)
	}
	return blocker == nil
}

// pace starts the next batch of a blue-green drain, and says what the pool waits for.
func (p *pass) pace(l *lane) {
	if l.spec.Strategy.Kind != maintenance.BlueGreen || l.window.Control.Rollback.Made() || !l.has((*item).inFlight) {
		return
	}
	pool := l.bluePool()
	if len(pool.parked) == 0 || pool.draining {
		if blocker := p.poolWait(l, &pool); blocker != nil && !pool.lastDrained.IsZero() {
			l.block(*blocker)
		}
		return
	}
	if !pool.lastDrained.IsZero() {
		if blocker := p.soak(l, "The batch", pool.lastDrained, l.spec.Strategy.BatchSoak); blocker != nil {
			l.block(*blocker)
			return
		}
	}
	// No pod is evicted until the whole pool is cordoned, or it could land on another blue node.
	if p.Inventory == nil || slices.ContainsFunc(pool.parked, func(it *item) bool { return it.moved || !p.shows(it) }) {
		return
	}
	batch := unit(pool.parked[:min(len(pool.parked), l.spec.MaxUnavailable.Of(len(l.items)))])
	if p.mayDrain(l, batch, pool.lastDrained) {
		p.change.RulesRevision = p.Rules.Revision
		for _, it := range batch {
			p.noteOverride(it)
			p.move(it, maintenance.Claiming)
			p.noteDisruption(it)
		}
	}
}

func (p *pass) mayDrain(l *lane, batch unit, since time.Time) bool {
	if blocker := p.unhealthyWorkload(l); blocker != nil {
		l.block(*blocker)
		return false
	}
	for _, it := range batch {
		blocker := p.heldUp(it)
		for _, rule := range p.policies {
			if blocker == nil && rule.binds(it) {
				blocker = p.tooSoon(rule, unit{it})
			}
		}
		if blocker != nil {
			l.block(*blocker)
			return false
		}
	}
	open, blockers := p.closedGates(batch, since)
	l.block(blockers...)
	return open
}
