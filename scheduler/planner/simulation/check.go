package simulation

import (
	"fmt"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

// ViolationError is a check that a history broke.
type ViolationError struct {
	Check string
	Time  time.Time
	Cause error
}

func (v *ViolationError) Error() string {
	return fmt.Sprintf("%s, at %s: %v", v.Check, v.Time.Format("15:04:05.000"), v.Cause)
}

type check struct {
	name  string
	check func(*checker, moment) error
}

// checks are each shown every moment. The first nine are the promises, in their order.
var checks = []check{
	{"requestsSurvive", requestsSurvive},
	{"drainedBeforeAction", drainedBeforeAction},
	{"startsArePermitted", startsArePermitted},
	{"podsLeaveByEviction", podsLeaveByEviction},
	{"undoesWhatItDid", undoesWhatItDid},
	{"verifiedBeforeUncordon", verifiedBeforeUncordon},
	{"conditionsAreTrue", conditionsAreTrue},
	{"waitsAreExplained", waitsAreExplained},
	{"workloadsKeepServing", workloadsKeepServing},
	{"wishesAreKept", wishesAreKept},
	{"wishesRunOut", wishesRunOut},
	{"rolloutsKeepOrder", rolloutsKeepOrder},
	{"stepsSurroundNodes", stepsSurroundNodes},
	{"currentNodesStay", currentNodesStay},
	{"restartsAreNotLost", restartsAreNotLost},
	{"releasesKeepOrder", releasesKeepOrder},
	{"movesAreLegal", movesAreLegal},
	{"planIsPure", planIsPure},
	{"everythingEnds", everythingEnds},
	{"settledPlansNothing", settledPlansNothing},
}

// moment is one of the types below.
type moment any

type (
	// planned is a pass of the planner, before anything has come of it.
	planned struct {
		c        *cluster
		at       time.Time
		snapshot *planner.Snapshot
		result   *planner.Result
		// unavailable are the nodes that the pass saw cordoned or not Ready.
		unavailable []string
	}
	// committing is a pass whose change the store is about to take.
	committing struct{ *planned }
	// written is a write by Drydock that a node has taken.
	written struct {
		c             *cluster
		before, after *inventory.Node
	}
	// called is the first call of a run reaching its hook.
	called struct {
		c      *cluster
		effect effect.RunAction
		// outputs are what the hook is going to report.
		outputs map[string]string
	}
	// evicted is a pod, as it was, that Drydock has just told to stop.
	evicted struct {
		c      *cluster
		pod    *inventory.Pod
		forced bool
	}
	// cordonedByHand is a person's cordon.
	cordonedByHand struct {
		c    *cluster
		node string
	}
	// promoted is a release that goes on to the next channel by itself.
	promoted struct{ release *maintenance.Release }
	// rested is a loop that is up to date and has nothing to do for now.
	rested struct{ c *cluster }
	// ended is the end of the history.
	ended struct{}
)

// doubt is how old a live reading can be when it is acted on: its life, and the slowest messages around it.
const doubt = 2*time.Second + 3*slowest

type checker struct {
	w         *world
	checks    []check
	violation *ViolationError
	// unverified has the nodes on which an action has started and no verification has passed since.
	unverified map[place]bool
	// cordons has the nodes whose present cordon Drydock made, by UID.
	cordons map[string]bool
	// lastStart is when a node last started under each policy. The policy's ID stands as the node.
	lastStart map[place]time.Time
	// heldSince is when wishes first ever held each node. heldTasks is by name.
	heldSince map[place]time.Time
	heldTasks map[string]heldTask
	// retried has the clusters in which a person has retried a task of a release that was over.
	retried map[string]bool
	// lastChecks has each task's latest check, and owedBoots the boot that it has failed to end, by its name.
	lastChecks map[string]examination
	owedBoots  map[string]string
	// scrutiny is how many passes lie between two checks of purity, which are costly.
	scrutiny int
}

type place struct{ cluster, node string }

func newChecker(w *world) checker {
	return checker{
		w: w, checks: checks, unverified: map[place]bool{}, cordons: map[string]bool{},
		lastStart: map[place]time.Time{}, retried: map[string]bool{}, scrutiny: 61,
		lastChecks: map[string]examination{}, owedBoots: map[string]string{},
		heldSince: map[place]time.Time{}, heldTasks: map[string]heldTask{},
	}
}

func (k *checker) see(m moment) {
	for _, c := range k.checks {
		if k.violation != nil {
			return
		}
		if err := c.check(k, m); err != nil && k.violation == nil {
			k.violation = &ViolationError{Check: c.name, Time: k.w.now, Cause: err}
		}
	}
}

// eachChange calls check for each task that a commit keeps, with the window as it is stored.
func (k *checker) eachChange(
	m committing, check func(w *maintenance.Window, before, after *maintenance.Task) error,
) error {
	for _, part := range m.result.Change.Windows {
		for _, change := range part.Tasks {
			if change.Before == nil || change.After == nil {
				continue
			}
			if err := check(k.w.store.find(change.After.Window).window, change.Before, change.After); err != nil {
				return fmt.Errorf("%s: %w", change.After.Name(), err)
			}
		}
	}
	return nil
}

func startsDrain(before, after *maintenance.Task) bool {
	return (before.Stage == maintenance.Waiting || before.Stage == maintenance.Examining) &&
		after.Stage.BeforeAction() ||
		before.Stage == maintenance.Parked && after.Stage == maintenance.Claiming
}

func startsAction(before, after *maintenance.Task) bool {
	return !after.Times.Maintain.IsZero() && !after.Times.Maintain.Equal(before.Times.Maintain)
}
