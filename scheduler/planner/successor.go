package planner

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// provisionRetry is the pause after a provision action has refused.
const provisionRetry = 10 * time.Second

// provision runs the provision action until it succeeds. A refusal is a wait and not a failure, since
// quota and capacity come back. No answer at all is a failure, since a node may have been made.
func (p *pass) provision(it *item) {
	if it.Successor.Token == "" {
		sum := sha256.Sum256([]byte(it.lane.window.UID + it.ID + p.now.String()))
		task := it.edit()
		task.Successor.Token, task.Successor.Zone = hex.EncodeToString(sum[:10]), zoneOfNode(it)
	}
	idle := !it.Run.Open()
	if made := idle && (it.Successor.Ordered() || p.labelled(it) != nil); !made {
		if idle && !p.mayOrder(it) {
			return
		}
		it.edit().StepsDone = 0
		done, failed := p.runSteps(unit{it}, maintenance.PhaseProvision)
		if failed != nil {
			p.refused(it, failed)
		} else if !done && it.Successor.Refusal != "" {
			it.wait(p.refusal(it))
		}
		if !done {
			return
		}
		it.Successor.Node = namedNode(it.Run.Result)
	}
	task := it.edit()
	task.Successor.State, task.Successor.Refusal, task.HealthySince = maintenance.SuccessorOrdered, "", time.Time{}
	p.move(it, maintenance.Joining)
}

// mayOrder checks, before each try, that the order is still wanted and that the last refusal has rested.
func (p *pass) mayOrder(it *item) bool {
	if !it.Holds() && (p.callOff(it) != nil || p.heldUp(it) != nil || it.lane.spec.StartTime.After(p.now)) {
		p.move(it, maintenance.Waiting)
		p.endWaiting(it.lane)
		return false
	}
	s := &it.Successor
	if s.Refusal == "" {
		return p.Inventory != nil
	}
	if control := &it.lane.window.Control; control.Cancelled || control.Rollback.Made() {
		p.giveUp(it, failure("The node was retired, and the window stopped before it could get a successor: %s", s.Refusal))
		return false
	}
	if p.reached(s.RefusalTime.Add(provisionRetry)) && p.Inventory != nil {
		return true
	}
	it.wait(p.refusal(it))
	return false
}

func (p *pass) refusal(it *item) maintenance.Blocker {
	action := it.lane.spec.Strategy.Provision
	return p.blocker(maintenance.ProvisionRefused, "actions/"+action, "The action %s gave no successor for node %s, and is tried again every %s: %s", action, it.Node, provisionRetry, it.Successor.Refusal)
}

func (p *pass) refused(it *item, failed *ending) {
	if it.Run.Result.Unknown {
		failed.message += " A node may have been made all the same: :retry finds it by its label, or orders it again under the same token."
		p.giveUp(it, failed)
		return
	}
	it.Successor.Refusal, it.Successor.RefusalTime = it.Run.Result.Error, p.now
	it.wait(p.refusal(it))
}

// giveUp ends a task that may not have taken its node.
func (p *pass) giveUp(it *item, e *ending) {
	if it.Holds() {
		p.end(it, e)
		return
	}
	p.setOutcome(it, e)
	p.move(it, maintenance.Releasing)
}

// namedNode reads the successor's name from a result, which a synchronous hook gives as {"node": "…"}.
func namedNode(result *maintenance.Result) string {
	var body struct {
		Node string `json:"node"`
	}
	if result.Node != "" || json.Unmarshal([]byte(result.Output), &body) != nil {
		return result.Node
	}
	return maintenance.Shorten(body.Node, 253)
}

func (p *pass) labelled(it *item) *inventory.Node {
	if p.Inventory == nil {
		return nil
	}
	if p.byToken == nil {
		p.byToken = map[string]*inventory.Node{}
		for _, node := range p.Inventory.Nodes {
			token := node.Labels[maintenance.SuccessorLabel]
			if found := p.byToken[token]; token != "" && (found == nil || node.Name < found.Name) {
				p.byToken[token] = node
			}
		}
	}
	return p.byToken[it.Successor.Token]
}

// join waits for the successor to register and to pass the window's checks.
func (p *pass) join(it *item) {
	p.findSuccessor(it)
	if !it.Holds() && it.Successor.UID != "" && p.callOff(it) != nil {
		p.move(it, maintenance.Waiting)
		p.endWaiting(it.lane)
		return
	}
	spec := &it.lane.spec.Verify
	if p.joined(it) {
		it.Successor.State = maintenance.SuccessorVerified
		p.report(it, maintenance.TaskSuccessorReady, "SuccessorReady", "Node "+it.Successor.Node+" is verified, and takes the place of "+it.Node+".")
		if it.Holds() {
			p.move(it, maintenance.Finishing)
		} else {
			p.move(it, maintenance.Waiting)
		}
		return
	}
	if timeout := cmp.Or(spec.Timeout, maintenance.DefaultVerifyTimeout); p.reached(it.StageTime.Add(timeout+spec.MinReady)) && len(it.waits) > 0 {
		e := failure("The successor did not pass verification within %s. %s", timeout, summarize(it.waits))
		e.strike = true
		p.giveUp(it, e)
	}
}

func (p *pass) findSuccessor(it *item) {
	if p.Inventory == nil || p.successor(it) != nil {
		return
	}
	node := cmp.Or(p.nodeNamed(it.Successor.Node), p.labelled(it))
	// A node that the window is to replace, or that stands in for another, adds no capacity.
	if node == nil || it.lane.has(func(other *item) bool { return other.NodeUID == node.UID || other.Successor.UID == node.UID }) {
		return
	}
	task := it.edit()
	task.Successor.Node, task.Successor.UID = node.Name, node.UID
}

func (p *pass) joined(it *item) bool {
	var problems []maintenance.Blocker
	switch node := p.successor(it); {
	case p.Inventory == nil:
		problems = p.unseen()
	case node == nil:
		problems = append(problems, p.blocker(maintenance.SuccessorNotReady, it.Name(), "The successor of node %s has not registered. It is a new node %s.", it.Node, howKnown(&it.Successor)))
	case node.Unschedulable:
		problems = append(problems, p.blocker(maintenance.SuccessorNotReady, nodeSubject(node.Name), "Node %s is cordoned, so it cannot take the pods of %s.", node.Name, it.Node))
	case p.repelling(it, node) != "":
		p.result.Interest.Nodes[node.Name] = true
		problems = append(problems, p.blocker(maintenance.SuccessorNotReady, nodeSubject(node.Name),
			"Node %s has the taint %s, which keeps the pods of %s off it. It is verified once that is gone.", node.Name, p.repelling(it, node), it.Node))
	default:
		p.result.Interest.Nodes[node.Name] = true
		stand := *it.Task
		stand.Node = node.Name
		problems = p.problems(&item{Task: &stand, lane: it.lane, node: node})
	}
	task := it.edit()
	if it.wait(problems...); len(problems) > 0 || p.Inventory == nil {
		task.HealthySince = time.Time{}
		return false
	}
	task.HealthySince = cmp.Or(task.HealthySince, p.now)
	until := task.HealthySince.Add(it.lane.spec.Verify.MinReady)
	if !p.reached(until) {
		it.wait(p.blocker(maintenance.CheckNotMet, nodeSubject(it.Successor.Node), "Node %s passes the checks, and has to keep passing until %s.", it.Successor.Node, maintenance.Stamp(until)))
	}
	return len(it.waits) == 0
}

func howKnown(s *maintenance.Successor) string {
	if s.Node != "" {
		return "named " + s.Node
	}
	return "with the label " + maintenance.SuccessorLabel + "=" + s.Token
}

// retired is verification for a task whose action removes its node.
func (p *pass) retired(it *item) bool {
	if p.gone(it) {
		it.edit().HealthySince = cmp.Or(it.HealthySince, p.now)
		return true
	}
	if p.Inventory != nil {
		it.wait(p.blocker(maintenance.CheckNotMet, nodeSubject(it.Node), "Node %s has been retired but is still registered. The retire action, or the cloud's controller, has to delete it.", it.Node))
	}
	return false
}

// afterChecking is the stage that follows verification.
func (it *item) afterChecking() maintenance.Stage {
	if it.retires() && !it.Successor.Verified() {
		return maintenance.Provisioning
	}
	return maintenance.Finishing
}
