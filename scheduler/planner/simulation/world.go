// Package simulation runs the real planner against models of clusters, of the store and of the
// scheduler's loop, on a virtual clock. A history follows from its seed alone.
//
// The parts are kept apart. The model is world.go, cluster.go, workload.go, store.go, desk.go, loop.go
// and effects.go. Traffic and faults are the features that traffic.go lists, one file each. The checker
// is check*.go: it is shown every moment of a history, and has one function for each promise.
package simulation

import (
	"container/heap"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

const installation = "sim"

// epoch is when every history begins.
var epoch = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

type world struct {
	now    time.Time
	rand   *rand.Rand
	agenda agenda
	serial uint64

	features []*feature
	clusters []*cluster
	store    *store
	desk     desk
	// closedGates has the time at which each closed gate closed.
	closedGates map[string]time.Time
	// runs has the actions that have been called, and script decides how a new one goes.
	runs   map[effect.Key]*run
	script func(effect.RunAction) fate
	// report gives the outputs of a new run.
	report func(effect.RunAction) map[string]string

	// trouble is the chance that one request meets a fault. While it is zero, all delays are fixed.
	trouble float64
	// evictionDelay, if set, makes every eviction go unanswered and arrive that late.
	evictionDelay time.Duration
	// plan is the planner under test.
	plan   func(*planner.Snapshot, time.Time) *planner.Result
	passes int

	checker checker
	// log, if set, gets a line for each thing that happens. Details are left out of scenarios.
	log func(detail bool, line string)
}

func newWorld(seed uint64) *world {
	w := &world{
		now: epoch, rand: rand.New(rand.NewPCG(seed, 0)), plan: planner.Plan, features: features(),
		closedGates: map[string]time.Time{}, runs: map[effect.Key]*run{},
		script: func(effect.RunAction) fate { return succeeds },
		report: func(effect.RunAction) map[string]string { return nil },
	}
	w.store, w.checker = newStore(w), newChecker(w)
	w.desk = desk{world: w, next: (*maintenance.Release).Next}
	return w
}

// after schedules something. Things due at the same time happen in the order in which they were scheduled.
func (w *world) after(delay time.Duration, do func()) {
	heap.Push(&w.agenda, entry{at: w.now.Sub(epoch) + max(delay, 0), serial: w.next(), do: do})
}

// runUntil stops early at a violation.
func (w *world) runUntil(end time.Duration) {
	for len(w.agenda) > 0 && w.agenda[0].at <= end && w.checker.violation == nil {
		due, _ := heap.Pop(&w.agenda).(entry)
		w.now = epoch.Add(due.at)
		due.do()
	}
}

// next gives out resource versions and UIDs.
func (w *world) next() uint64 {
	w.serial++
	return w.serial
}

func (w *world) chance(p float64) bool { return p > 0 && w.rand.Float64() < p }

func (w *world) upTo(limit time.Duration) time.Duration {
	return time.Duration(w.rand.Int64N(int64(limit/time.Millisecond))+1) * time.Millisecond
}

func pick[T any](w *world, from ...T) T { return from[w.rand.IntN(len(from))] }

// slowest bounds the latency of a message.
const slowest = 3 * time.Second

// latency is how long one message takes.
func (w *world) latency() time.Duration {
	switch {
	case w.trouble == 0:
		return 10 * time.Millisecond
	case w.chance(w.trouble):
		return w.upTo(slowest)
	default:
		return w.upTo(20 * time.Millisecond)
	}
}

func (w *world) say(format string, args ...any)    { w.write(false, format, args) }
func (w *world) detail(format string, args ...any) { w.write(true, format, args) }

func (w *world) write(detail bool, format string, args []any) {
	if w.log != nil {
		w.log(detail, w.now.Format("15:04:05.000 ")+fmt.Sprintf(format, args...))
	}
}

type entry struct {
	at     time.Duration
	serial uint64
	do     func()
}

type agenda []entry

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }

func (a agenda) Less(i, j int) bool {
	return a[i].at < a[j].at || a[i].at == a[j].at && a[i].serial < a[j].serial
}

func (a *agenda) Push(x any) {
	due, _ := x.(entry)
	*a = append(*a, due)
}

func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}
