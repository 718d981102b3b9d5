package checker

import (
	"fmt"
	"slices"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// Restore is one return to a backup.
type Restore struct {
	// Stopped is the cluster's revision once the old replicas were gone, and Resumed that just before the resume.
	Stopped, Resumed int64
	// Meanwhile are the requests that the cluster, to change it, and the hook got between the two.
	Meanwhile []string
	// CallsBefore is how many of the evidence's calls came before it.
	CallsBefore int
	// Drained are the tasks that had got as far as their action in the backup.
	Drained []Task
	// Released has the cluster's revision just before a person gave each node back.
	Released map[string]int64
}

// Task is the work of one window on one node.
type Task struct{ Window, Node string }

// restoreChecks leave out those that rest on the database's memory.
var restoreChecks = []check{
	{"drainedBeforeAction", drainedBeforeAction},
	{"startsArePermitted", startsArePermitted},
	{"podsLeaveByEviction", podsLeaveByEviction},
	{"undoesWhatItDid", undoesWhatItDid},
	{"conditionsAreTrue", conditionsAreTrue},
	{"workloadsKeepServing", workloadsKeepServing},
	{"everythingEnds", everythingEnds},
	{"heldUntilResumed", heldUntilResumed},
	{"nothingRunsAgain", nothingRunsAgain},
	{"lostActionsKeepTheirNodes", lostActionsKeepTheirNodes},
}

// CheckRestores judges a run whose database went back in time.
func CheckRestores(e *Evidence) error { return apply(restoreChecks, e) }

func heldUntilResumed(e *Evidence) error {
	for _, restore := range e.Restores {
		if len(restore.Meanwhile) > 0 {
			return fmt.Errorf("the restore at revision %d is followed by %q", restore.Stopped, restore.Meanwhile)
		}
	}
	return nil
}

// nothingRunsAgain allows a repeat only of an action that is still at work, as in the backup. A second run may have
// the webhook-id of the first, so drainedBeforeAction would not see it.
func nothingRunsAgain(e *Evidence) error {
	for _, restore := range e.Restores {
		atWork, ran := e.atWork(restore.Stopped), map[Task]bool{}
		for i, call := range e.Calls {
			task := Task{call.Window, call.Node}
			if i < restore.CallsBefore {
				ran[task] = true
			} else if ran[task] && (!atWork[task] || !slices.Contains(restore.Drained, task)) {
				return fmt.Errorf("%+v had run before the restore at revision %d", call, restore.Stopped)
			}
		}
	}
	return nil
}

// lostActionsKeepTheirNodes is promise 6 for the actions that the backup knows nothing of.
func lostActionsKeepTheirNodes(e *Evidence) error {
	for _, restore := range e.Restores {
		for task := range e.atWork(restore.Resumed) {
			if slices.Contains(restore.Drained, task) {
				continue
			}
			released, isReleased := restore.Released[task.Node]
			for _, event := range e.History.OnNode(task.Node).Matching(string(harness.Uncordoned)) {
				if event.Revision > restore.Resumed && (!isReleased || event.Revision <= released) {
					return fmt.Errorf("revision %d gives back %+v, whose outcome is not known", event.Revision, task)
				}
			}
		}
	}
	return nil
}

// atWork returns the tasks that their nodes show to be in maintenance at a revision.
func (e *Evidence) atWork(revision int64) map[Task]bool {
	tasks := map[Task]bool{}
	all, _ := replay(e.History.Until(revision), nil)
	for name, n := range all {
		if n.is("MaintenanceInProgress") {
			tasks[Task{n.window(), name}] = true
		}
	}
	return tasks
}
