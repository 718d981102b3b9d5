// Package rollout decides which node goes next: among a window's own by its strategy, and among windows by their turn.
// It also has the waves and the rollback. No other package asks which strategy a window has.
package rollout

import (
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/drain"
	"github.com/drydock-k8s/drydock/scheduler/planner/lifecycle"
	"github.com/drydock-k8s/drydock/scheduler/planner/marks"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
	"github.com/drydock-k8s/drydock/scheduler/planner/rules"
)

// Rollout offers the pass's waiting tasks for a start.
type Rollout struct {
	*pass.Pass
	judge  *rules.Judge
	driver *lifecycle.Driver
	pods   *drain.Pods
	marks  *marks.Marker
}

// New returns the pass's rollout, and gives each window its strategy.
func New(judge *rules.Judge, driver *lifecycle.Driver, pods *drain.Pods, marker *marks.Marker) *Rollout {
	r := &Rollout{Pass: judge.Pass, judge: judge, driver: driver, pods: pods, marks: marker}
	for _, w := range r.Windows {
		r.choose(w)
	}
	return r
}

// strategy is one way for a window to take its nodes. Each has a file, and inPlace has the defaults.
type strategy interface {
	pass.Strategy
	// offer narrows the queue to the nodes that may be taken now. No more tasks may begin than there is room for.
	offer(q *queue, room rules.Slots)
	// start takes the queue's next nodes.
	start(q *queue) turn
	// tend starts what is due among the nodes that have been taken.
	tend(w *pass.Window)
	// shape fills in what the course does not say, for a window of so many nodes.
	shape(s *Shape, spec *maintenance.WindowSpec, size int)
}

// Shape is how a strategy spaces a window's nodes in time, for the forecast.
type Shape struct {
	pass.Course
	// Width is how many nodes drain at once.
	Width int
	// StandIns means that a node has its successor before it is taken, and OneZone that zones take turns.
	StandIns, OneZone bool
	// BatchSoak follows each batch of a pool that parks but the last, and PoolSoak follows that one.
	BatchSoak, PoolSoak time.Duration
}

// Waits reports whether a drained node waits for all the others before its action.
func (s Shape) Waits() bool { return s.Grouped || s.Parks }

// ShapeOf returns the shape of a window of so many nodes.
func ShapeOf(spec *maintenance.WindowSpec, size int) Shape {
	w := &pass.Window{Spec: spec}
	new(Rollout).choose(w)
	s := Shape{Course: w.Course, Width: spec.MaxUnavailable.Of(size)}
	strategyOf(w).shape(&s, spec, size)
	return s
}

func (r *Rollout) choose(w *pass.Window) {
	switch base := (inPlace{r}); {
	case w.Spec.Together:
		w.Strategy, w.Course = newTogether(base, w), pass.Course{Grouped: true, GoesDown: w.Spec.Deadline}
	case w.Spec.Strategy.Kind == maintenance.Surge:
		w.Strategy, w.Course = surge{base}, pass.Course{Replaces: true}
	case w.Spec.Strategy.Kind == maintenance.BlueGreen:
		w.Strategy, w.Course = &blueGreen{inPlace: base}, pass.Course{Replaces: true, Parks: true}
	case w.Spec.Strategy.Kind == maintenance.Remove:
		w.Strategy, w.Course = remove{base}, pass.Course{Rolling: true, Replaces: true}
	default:
		// The tasks of a window that is rolled back in place may still have been replacing their nodes.
		w.Strategy, w.Course = base, pass.Course{Rolling: true, Replaces: w.Course.Replaces}
	}
}

func strategyOf(w *pass.Window) strategy { return w.Strategy.(strategy) }

// Tend lets the window's strategy go on with the nodes that it has taken.
func (r *Rollout) Tend(w *pass.Window) { strategyOf(w).tend(w) }

// request makes a start if the rules permit it, and otherwise says why not. It reports whether it started, and if not
// whether other nodes of the window still may.
func (r *Rollout) request(request rules.Request) (started, othersMay bool) {
	permit, refusal := r.judge.Permit(request)
	if permit != nil {
		return r.driver.Start(permit), false
	}
	for _, blocker := range refusal.Blockers {
		at := slices.IndexFunc(request.Unit, func(t *pass.Task) bool { return t.Node == blocker.Node })
		if blocker.Node != "" {
			request.Unit[at].Block(blocker)
		} else {
			request.Unit[0].Window.Block(blocker)
		}
	}
	return false, refusal.Local
}

// Steer says whether the window's waiting nodes are to repel new pods: it has nodes out, and will go on to drain more.
func (r *Rollout) Steer(w *pass.Window) {
	stopped := w.Turning() || w.Control.Paused || w.Control.Cancelled || r.Cluster.Paused || w.Spec.Ended(r.Now)
	w.Steering = w.BegunHere() && w.Spec.Drains() && !stopped && !w.Halted() && w.Has(func(t *pass.Task) bool {
		// The window may have nothing out for a moment, between one node and the next.
		return t.InFlight() || t.Next || t.Surging() ||
			t.State() == maintenance.TaskSucceeded && !r.Reached(t.Times.End.Add(pass.ReadingLife))
	})
}
