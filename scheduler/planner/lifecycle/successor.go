package lifecycle

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/timetext"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
	"github.com/drydock-k8s/drydock/scheduler/planner/steps"
)

// provisionRetry is the pause after a provision action has refused.
const provisionRetry = 10 * time.Second

// provision runs the provision action until it succeeds. A refusal is a wait and not a failure, since quota and
// capacity come back. No answer at all is a failure, since a node may have been made.
func (d *Driver) provision(t *pass.Task) {
	if t.Successor.Token == "" {
		sum := sha256.Sum256([]byte(t.Window.UID + t.ID + d.Now.String()))
		successor := &t.Edit().Successor
		successor.Token, successor.Zone, successor.OrderTime = hex.EncodeToString(sum[:10]), t.Zone(), d.Now
	}
	if made := !t.Run.Open() && (t.Successor.Ordered() || t.LabelledSuccessor() != nil); !made {
		if !t.Run.Open() && !d.mayOrder(t) {
			return
		}
		provided := t.Window.Spec.Strategy.Provided()
		if provided && !t.Holds() && d.callOff(t) != nil {
			// A provider takes back an order that has brought no node, so its answer is not waited for.
			steps.Abandon(t)
			d.requeue(t)
			return
		}
		t.Edit().StepsDone = 0
		done, failed := d.steps.Run(pass.Unit{t}, maintenance.PhaseProvision)
		switch {
		case failed != nil && t.Run.Result.Unknown && provided:
			if !t.Holds() {
				failed.Message += " The order is taken back, and :retry places it again."
			}
			d.giveUp(failed, t)
			return
		case failed != nil && t.Run.Result.Unknown:
			failed.Message += " A node may have been made all the same: :retry finds it by its label, or orders it " +
				"again under the same token."
			d.giveUp(failed, t)
			return
		case failed != nil:
			t.Successor.Refusal, t.Successor.RefusalTime = t.Run.Result.Error, d.Now
		}
		if !done {
			explainRefusal(t)
			return
		}
		t.Successor.Node = namedNode(t.Run.Result)
	}
	task := t.Edit()
	task.Successor.State, task.Successor.Refusal, task.HealthySince = maintenance.SuccessorOrdered, "", time.Time{}
	d.move(maintenance.Joining, t)
}

// mayOrder checks, before each try, that the order is still wanted and that the last refusal has rested.
func (d *Driver) mayOrder(t *pass.Task) bool {
	switch w, s := t.Window, &t.Successor; {
	case !t.Holds() && (d.callOff(t) != nil || d.judge.Stopped(t) != nil || w.Spec.StartTime.After(d.Now)):
		d.requeue(t)
	case s.Refusal == "":
		return !d.Blind
	case w.Control.Cancelled || w.Control.Rollback.Made():
		d.giveUp(pass.Failure(
			"The node was retired, and the window stopped before it could get a successor: %s", s.Refusal), t)
	case d.Reached(s.RefusalTime.Add(provisionRetry)) && !d.Blind:
		return true
	default:
		explainRefusal(t)
	}
	return false
}

func explainRefusal(t *pass.Task) {
	if action := t.Window.Spec.Strategy.ProvisionAction(); t.Successor.Refusal != "" {
		t.Blockf(maintenance.ProvisionRefused, "actions/"+action,
			"The action %s gave no successor for node %s, and is tried again every %s: %s",
			action, t.Node, timetext.FormatDuration(provisionRetry), t.Successor.Refusal)
	}
}

func (d *Driver) requeue(t *pass.Task) {
	d.move(maintenance.Waiting, t)
	d.EndWaiting(t.Window)
}

// giveUp ends a task that may not have taken its node.
func (d *Driver) giveUp(e *pass.Ending, t *pass.Task) {
	if t.Holds() {
		d.end(e, t)
		return
	}
	t.SetOutcome(e)
	d.move(maintenance.Releasing, t)
}

// namedNode reads the successor's name from a result, which a synchronous webhook gives as {"node": "…"}.
func namedNode(result *maintenance.Result) string {
	var body struct {
		Node string `json:"node"`
	}
	if result.Node != "" || json.Unmarshal([]byte(result.Output), &body) != nil {
		return result.Node
	}
	return maintenance.Shorten(body.Node, 253)
}

// join waits for the successor to register and to pass the window's checks.
func (d *Driver) join(t *pass.Task) {
	t.FindSuccessor()
	if !t.Holds() && t.Successor.UID != "" && d.callOff(t) != nil {
		d.requeue(t)
		return
	}
	if !d.verifier.SuccessorPasses(t) {
		if timeout, out := d.verifier.Timeout(t); out && len(t.Blocked) > 0 {
			d.giveUp(pass.Strike("The successor did not pass verification within %s. %s",
				timetext.FormatDuration(timeout), pass.Summarize(t.Blocked)), t)
		}
		return
	}
	successor := &t.Edit().Successor
	successor.State, successor.VerifyTime = maintenance.SuccessorVerified, d.Now
	t.Report(maintenance.TaskSuccessorReady, "SuccessorReady",
		"Node "+t.Successor.Node+" is verified, and takes the place of "+t.Node+".")
	if t.Holds() {
		d.move(maintenance.Finishing, t)
	} else {
		d.move(maintenance.Waiting, t)
	}
}

// afterChecking is the stage that follows verification.
func afterChecking(t *pass.Task) maintenance.Stage {
	if t.Retires() && !t.Successor.Verified() && len(t.Steps(maintenance.PhaseProvision)) > 0 {
		return maintenance.Provisioning
	}
	return maintenance.Finishing
}

// resumeReplacing looks after a waiting task that has been here before. A successor that has been deleted is ordered
// again, and a node that has gone since its retire action needs no second one.
func (d *Driver) resumeReplacing(t *pass.Task) {
	if t.Successor.UID != "" && !t.Undoes() && !d.Blind && t.SuccessorNode() == nil {
		t.Edit().Successor = maintenance.Successor{}
	}
	if t.Retires() && t.Hold.Changed() && t.Sight == pass.Gone {
		d.move(afterChecking(t), t)
	}
}
