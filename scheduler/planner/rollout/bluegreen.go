package rollout

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
	"github.com/drydock-k8s/drydock/scheduler/planner/rules"
)

// blueGreen gives every node of a pool its successor, cordons the whole blue pool, drains it in batches, and retires
// it after a soak.
type blueGreen struct {
	inPlace
	// first is the pool as it was when the pass first looked.
	first *bluePool
}

func (s *blueGreen) offer(q *queue, room rules.Slots) {
	if q.Block(s.poolTaken(q.Window)) {
		q.ready = nil
		return
	}
	for _, t := range withinRoom(q.takeUnreplaced(), room) {
		s.order(q, t)
	}
	// No blue node is cordoned until every one has its successor.
	var behind []string
	for _, t := range q.Tasks {
		if !t.Stage.Settled() && !t.Holds() && !slices.Contains(q.ready, t) ||
			t.Standing() == maintenance.TaskFailed && !t.Successor.Verified() {
			behind = append(behind, t.Node)
		}
	}
	if len(behind) > 0 && len(q.ready) > 0 {
		q.ready = slices.DeleteFunc(q.ready, func(t *pass.Task) bool { return !t.Holds() })
		q.Blockf(maintenance.WaitingForGroup, "The blue nodes are cordoned once each has a verified successor and can "+
			"be drained. These are not that far: %s. A task that has failed needs :retry or :skip.",
			maintenance.Some(behind))
	}
}

func (*blueGreen) shape(s *Shape, spec *maintenance.WindowSpec, _ int) {
	s.StandIns, s.BatchSoak, s.PoolSoak = true, spec.Strategy.BatchSoak, spec.Strategy.PoolSoak
}

// poolTaken keeps a window from beginning while another has some of its nodes to replace. Each would order a whole
// pool, and then cordon a part of the blue one and wait for the other's part.
func (s *blueGreen) poolTaken(w *pass.Window) *maintenance.Blocker {
	for _, t := range w.Tasks {
		for _, other := range s.OnNode[t.Node] {
			if !w.BegunHere() && !t.Stage.Settled() && other.Parks() && !other.Stage.Settled() &&
				other.Window.BegunHere() {
				return s.Blocker(maintenance.NodeBusy, other.Name(), "Window %s is replacing node %s and its pool. "+
					"This one follows once that has ended, or has been cancelled.", other.Window.ID, t.Node)
			}
		}
	}
	return nil
}

// start takes the pool in one turn, so that no other window gets a part of it.
func (s *blueGreen) start(q *queue) turn {
	for s.inPlace.start(q) == again {
		continue
	}
	return finished
}

// bluePool is where a window's blue nodes stand.
type bluePool struct {
	parked pass.Unit
	// behind names the nodes that are neither drained nor parked, and draining says that some are on their way.
	behind      []string
	draining    bool
	lastDrained time.Time
	// retiring means that one of them has reached its action.
	retiring bool
}

func poolOf(w *pass.Window) *bluePool {
	var pool bluePool
	for _, t := range w.Tasks {
		switch {
		case t.Stage == maintenance.Parked:
			pool.parked = append(pool.parked, t)
		case changed(t) || t.Stage == maintenance.Done && t.Standing() != maintenance.TaskFailed:
		case t.Stage == maintenance.Emptied || t.Stage == maintenance.Announcing:
			pool.lastDrained = recurrence.Later(pool.lastDrained, t.Times.Drained)
		default:
			pool.behind = append(pool.behind, t.Node)
			pool.draining = pool.draining || t.State() != maintenance.TaskFailed
		}
	}
	pool.retiring = w.Has(changed)
	return &pool
}

func changed(t *pass.Task) bool { return !t.ChangeTime.IsZero() }

// retireBlocker says why the drained blue nodes may not be retired yet, or is nil.
func (s *blueGreen) retireBlocker(w *pass.Window, pool *bluePool) *maintenance.Blocker {
	switch {
	case pool.retiring:
		return nil
	case len(pool.parked) > 0 || pool.draining:
		return s.Blocker(maintenance.WaitingForGroup, w.Name(),
			"The blue nodes are retired once all of them are drained and the pool has soaked.")
	case len(pool.behind) > 0:
		return s.Blocker(maintenance.WaitingForGroup, w.Name(),
			"The drains of %s failed. Use :retry or :skip on their tasks, or :rollback.", maintenance.Some(pool.behind))
	default:
		return cmp.Or(s.pods.Unrecovered(w), s.soak(w, "The green pool", pool.lastDrained, w.Spec.Strategy.PoolSoak))
	}
}

// MayAct keeps a drained node until its whole pool may be retired.
func (s *blueGreen) MayAct(t *pass.Task) bool {
	if s.first == nil {
		s.first = poolOf(t.Window)
	}
	return s.retireBlocker(t.Window, s.first) == nil && !t.Block(s.judge.Stopped(t))
}

// tend starts the next batch, or says what the pool waits for.
func (s *blueGreen) tend(w *pass.Window) {
	if w.Control.Rollback.Made() || !w.Has((*pass.Task).InFlight) {
		return
	}
	pool := poolOf(w)
	drained := !pool.lastDrained.IsZero()
	switch {
	case len(pool.parked) == 0 || pool.draining:
		if blocker := s.retireBlocker(w, pool); drained {
			w.Block(blocker)
		}
	case drained && w.Block(s.soak(w, "The batch", pool.lastDrained, w.Spec.Strategy.BatchSoak)):
	case pool.parked.Any(func(t *pass.Task) bool { return t.Moved || !s.marks.Shows(t) }):
		// No pod is evicted until the whole pool is cordoned, or it could land on another blue node.
	default:
		free := slices.DeleteFunc(pool.parked, func(t *pass.Task) bool { return t.Block(s.pods.Wished(t)...) })
		if batch := free[:min(len(free), w.Spec.MaxUnavailable.Of(len(w.Tasks)))]; len(batch) > 0 {
			s.request(rules.Request{Start: rules.Drain, Unit: batch, Since: pool.lastDrained})
		}
	}
}
