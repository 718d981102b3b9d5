// Package checker judges a run of the fault suite by Drydock's promises. It knows nothing of the
// faults, and reads only what an outsider can: a watch of the cluster, the API's answers, the hook
// receiver's log, and when each machine had power.
package checker

import (
	"errors"
	"fmt"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// Evidence is all that is known of a run that has ended.
type Evidence struct {
	History harness.History
	Calls   []Call
	Outages []Outage
	// Windows are those whose booking was acknowledged, by ID.
	Windows map[string]*Window
	// MaxUnavailable is the policy's cap on nodes, and Workloads has each workload by name.
	MaxUnavailable int
	Workloads      map[string]Workload
	// Restores are for [CheckRestores].
	Restores []Restore
}

// Call is one request to the hook, with the cluster's revision when it came.
type Call struct {
	ID, Window, Node string
	// Phase tells a rollback from the action that it undoes.
	Phase string
	// Step is the name of a conditional step, and empty for the main action.
	Step     string
	Revision int64
}

// Outage is the revisions between which a node was really off, whatever its status said.
type Outage struct {
	Node        string
	From, Until int64
}

// Window is what was asked of one window, and what the API said of it.
type Window struct {
	MaxUnavailable int
	// Forbidden is the reason of the blocker that must keep the window from ever starting.
	Forbidden string
	// Fails means that its hook fails. Released has the cluster's revision just before each node's :release.
	Fails    bool
	Released map[string]int64
	// Replaces means that it is a surge or blue-green window.
	Replaces bool
	// Steps has, for each node, the conditional steps that its outputs call for.
	Steps map[string][]string
	// Wish and Edit are set if one of them holds the window's pod back.
	Wish *Wish
	Edit *Edit
	// Cancelled means that a :cancel was acknowledged.
	Cancelled bool
	// Blockers are the reasons that the API gave, along with a subject and a message, while it waited.
	Blockers []string
	// State is the last one, or empty if the API no longer knows the window. Events are its event types, in order.
	State  string
	Events []string
}

// Workload is one that the windows move.
type Workload struct {
	// MinReady is what its budget protects, if it has one.
	// Replicas is the count that it was given, and Left the one at the end.
	MinReady, Replicas, Left int
	// Replaced means that it may shed its extra pod when a replacement is undone, which is no eviction.
	Replaced bool
}

type check struct {
	name  string
	check func(*Evidence) error
}

// checks has one function for each promise, in their order, one for liveness, and those of single features.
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
	{"everythingEnds", everythingEnds},
	{"wishesAreKept", wishesAreKept},
	{"stepsFollowOutputs", stepsFollowOutputs},
	{"editsAwaitApproval", editsAwaitApproval},
}

var errGap = errors.New("the watch has a gap, so the history proves nothing")

// Check returns the first violation of each check.
func Check(e *Evidence) error { return apply(checks, e) }

func apply(checks []check, e *Evidence) (err error) {
	if len(e.History.Matching(string(harness.Gap))) > 0 {
		return errGap
	}
	for _, c := range checks {
		if violation := c.check(e); violation != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", c.name, violation))
		}
	}
	return err
}
