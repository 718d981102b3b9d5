// Package rules says what may start. Judge.Permit is the one way to get a Permit, and no node is cordoned, drained or
// given a successor without one.
package rules

import (
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/drain"
	"github.com/drydock-k8s/drydock/scheduler/planner/marks"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// Judge applies the rules during one pass.
type Judge struct {
	*pass.Pass
	Calendar *Calendar
	Gates    *Gates
	Budgets  *Budgets
	Logins   *Logins

	pods  *drain.Pods
	marks *marks.Marker
	// windows has what has been worked out for each window, by its Index.
	windows []windowFacts
}

// windowFacts are kept because thousands of tasks may ask.
type windowFacts struct {
	stops     []*maintenance.Blocker
	stopsRead bool
	halted    *maintenance.Blocker
	skew      *skew
}

// New returns the pass's judge.
func New(pods *drain.Pods, marker *marks.Marker) *Judge {
	p := pods.Pass
	return &Judge{
		Pass: p, Calendar: newCalendar(p), Gates: &Gates{p}, Budgets: newBudgets(p),
		Logins: &Logins{Pass: p, failed: map[*pass.Window]map[*pass.Task]bool{}},
		pods:   pods, marks: marker, windows: make([]windowFacts, len(p.Windows)),
	}
}

// Start is a kind of start.
type Start int

// The kinds of start.
const (
	// Take gives waiting tasks their nodes, or their cluster.
	Take Start = iota
	// Order asks for the successor of a node that stays in service meanwhile.
	Order
	// Drain empties nodes that were taken earlier, and have been parked.
	Drain
	// Check runs a task's checks when the budgets would have room for its node, though it takes none of that room.
	Check
	// Recheck runs them again, for a node that only their age keeps from being taken.
	Recheck
)

// Request is a start that a window would like to make.
type Request struct {
	Start Start
	Unit  pass.Unit
	// Slots is what the window has left. Order and Drain do not need it.
	Slots *Slots
	// Queue has the window's next tasks in order, from the unit on, whose logins are tried ahead.
	Queue pass.Unit
	// Since is the earliest that a gate may have been read.
	Since time.Time
}

// Permit is proof that a request has passed every check in this pass.
type Permit struct {
	request Request
}

// Request is what has been permitted.
func (p *Permit) Request() Request { return p.request }

// Refusal is why a request has not passed.
type Refusal struct {
	// Blockers that name a node are that node's task's, and the others the window's. There are none if the answer is
	// only a reading away.
	Blockers []*maintenance.Blocker
	// Local means that other nodes of the window may fare better.
	Local bool
}

// checks are, for each kind of start, what it has to pass. The first refusal is the one that people see.
var checks = map[Start][]func(*Judge, *Request) *Refusal{
	Take:  {isDue, withinBudgets, podsHaveRoom, nodesAreFree, workloadsRecovered, gatesAreOpen, loginsWork},
	Order: {isDue, gatesAreOpen},
	Drain: {workloadsRecovered, mayGoOn, intervalsHavePassed, ownersAgree, gatesAreOpen},
	Check: {isDue, withinBudgets, nodeIsIdle, checksHaveRoom, gatesAreOpen, loginsWork},
	Recheck: {
		isDue, withinBudgets, podsHaveRoom, nodesAreFree, workloadsRecovered, checksHaveRoom, gatesAreOpen, loginsWork,
	},
}

// Permit answers a request with a permit or a refusal. It counts nothing against the budgets: the start does that.
func (j *Judge) Permit(request Request) (*Permit, *Refusal) {
	for _, check := range checks[request.Start] {
		if refusal := check(j, &request); refusal != nil {
			return nil, refusal
		}
	}
	return &Permit{request}, nil
}

// refuse is nil if there is no blocker.
func refuse(local bool, blockers ...*maintenance.Blocker) *Refusal {
	if blockers = withoutNil(blockers); len(blockers) == 0 {
		return nil
	}
	return &Refusal{Blockers: blockers, Local: local}
}

func withoutNil(blockers []*maintenance.Blocker) []*maintenance.Blocker {
	return slices.DeleteFunc(blockers, func(b *maintenance.Blocker) bool { return b == nil })
}

func isDue(j *Judge, r *Request) *Refusal {
	if due, blockers := j.WindowDue(r.Unit[0].Window); !due {
		return &Refusal{Blockers: blockers}
	}
	for _, t := range r.Unit {
		if due, blocker := j.TaskDue(t); !due {
			return &Refusal{Blockers: withoutNil([]*maintenance.Blocker{blocker}), Local: true}
		}
	}
	return nil
}

func mayGoOn(j *Judge, r *Request) *Refusal {
	for _, t := range r.Unit {
		if blocker := j.Stopped(t); blocker != nil {
			return refuse(false, blocker)
		}
	}
	return nil
}

func withinBudgets(j *Judge, r *Request) *Refusal {
	return refuse(true, j.Budgets.Exceeded(r.Unit, r.Slots))
}

func intervalsHavePassed(j *Judge, r *Request) *Refusal {
	return refuse(false, j.Budgets.tooSoon(r.Unit))
}

func workloadsRecovered(j *Judge, r *Request) *Refusal {
	return refuse(false, j.pods.Unrecovered(r.Unit[0].Window))
}

func gatesAreOpen(j *Judge, r *Request) *Refusal {
	if open, blockers := j.Gates.Open(r.Unit, r.Since); !open {
		return &Refusal{Blockers: blockers}
	}
	return nil
}
