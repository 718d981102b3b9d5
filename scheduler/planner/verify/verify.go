// Package verify judges whether a node is fit for work: alive, no worse than before, and as its window asks.
package verify

import (
	"cmp"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/scheduler/planner/drain"
	"github.com/drydock-k8s/drydock/scheduler/planner/marks"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// Verifier judges the pass's nodes.
type Verifier struct {
	*pass.Pass
	pods  *drain.Pods
	marks *marks.Marker
}

// New returns the pass's verifier.
func New(pods *drain.Pods, marker *marks.Marker) *Verifier { return &Verifier{pods.Pass, pods, marker} }

// Timeout is how long the task's verification may take, not counting minReady. Out is whether that has passed.
func (v *Verifier) Timeout(t *pass.Task) (timeout time.Duration, out bool) {
	spec := &t.Window.Spec.Verify
	timeout = cmp.Or(spec.Timeout, maintenance.DefaultVerifyTimeout)
	return timeout, v.Reached(t.StageTime.Add(timeout + spec.MinReady))
}

// Passes reports whether what the task worked on has passed its checks for long enough, as a live look confirms.
func (v *Verifier) Passes(t *pass.Task) bool {
	if t.Retires() {
		return v.retired(t)
	}
	if v.Blind {
		if t.Edit().HealthySince = (time.Time{}); !t.OnNode() {
			t.Block(v.BlindBlocker())
		}
		return false
	}
	alive := !t.OnNode() || t.Sight == pass.Seen && t.Observed.Ready && v.alive(t)
	if problem := v.problem(t); problem != nil {
		t.Edit().HealthySince, t.Blocked = time.Time{}, nil
		t.Block(problem)
		return false
	}
	until := v.noteHealthy(t)
	if !alive {
		return false
	}
	if !v.Reached(until) {
		t.Blockf(maintenance.CheckNotMet, t.Name(),
			"The checks pass, and have to keep passing until %s.", maintenance.Stamp(until))
		return false
	}
	// The look's node goes into the cache, so the checks above have seen it by the time that it is here.
	look := t.Look(recurrence.Later(until, t.Alive.Since))
	return look != nil && v.marks.Shows(t) && (!t.OnNode() || len(v.missingDaemons(t, t.Observed, look.Pods)) == 0)
}

// noteHealthy records that the checks pass, and returns the time until which they have to.
func (v *Verifier) noteHealthy(t *pass.Task) time.Time {
	if t.HealthySince.IsZero() {
		t.Edit().HealthySince = v.Now
	}
	return t.HealthySince.Add(t.Window.Spec.Verify.MinReady)
}

func (v *Verifier) problem(t *pass.Task) *maintenance.Blocker {
	switch t.Sight {
	case pass.NoNode:
		return v.oldServer(t)
	case pass.Seen:
		return v.nodeProblem(t, t.Observed)
	default:
		return v.Blocker(maintenance.NodeMissing, t.Subject(),
			"Node %s is not registered. It is adopted if it comes back under its name.", t.Node)
	}
}

// oldServer says that the API server does not report the version that the window names, or is nil.
func (v *Verifier) oldServer(t *pass.Task) *maintenance.Blocker {
	want, last := t.Window.ServerVersion(), t.LastLook()
	if want == "" || t.Undoes() || last == nil ||
		maintenance.VersionFits(last.ServerVersion, want) || maintenance.Newer(last.ServerVersion, want) {
		return nil
	}
	t.Look(t.StageTime)
	return v.Blocker(maintenance.CheckNotMet, t.Subject(),
		"The API server of cluster %s reports %s, not %s. The task succeeds once it does.",
		v.Cluster.ID, last.ServerVersion, want)
}

// retired is verification for a task whose action removes its node.
func (v *Verifier) retired(t *pass.Task) bool {
	switch t.Sight {
	case pass.Gone:
		v.noteHealthy(t)
	case pass.Seen:
		t.Blockf(maintenance.CheckNotMet, t.Subject(), "Node %s has been retired but is still registered. "+
			"The retire action, or the cloud's controller, has to delete it.", t.Node)
	default:
	}
	return t.Sight == pass.Gone
}

// SuccessorPasses reports whether the task's successor has passed the window's checks for long enough.
func (v *Verifier) SuccessorPasses(t *pass.Task) bool {
	if t.Block(v.successorProblem(t)) || v.Blind {
		t.Edit().HealthySince = time.Time{}
		return false
	}
	if until := v.noteHealthy(t); !v.Reached(until) {
		t.Blockf(maintenance.CheckNotMet, pass.NodeSubject(t.Successor.Node),
			"Node %s passes the checks, and has to keep passing until %s.", t.Successor.Node, maintenance.Stamp(until))
	}
	return len(t.Blocked) == 0
}

func (v *Verifier) successorProblem(t *pass.Task) *maintenance.Blocker {
	node := t.SuccessorNode()
	switch {
	case v.Blind:
		return v.BlindBlocker()
	case node == nil:
		return v.Blocker(maintenance.SuccessorNotReady, t.Name(),
			"The successor of node %s has not registered. It is a new node %s.", t.Node, t.Successor.HowKnown())
	case node.Unschedulable:
		return v.Blocker(maintenance.SuccessorNotReady, pass.NodeSubject(node.Name),
			"Node %s is cordoned, so it cannot take the pods of %s.", node.Name, t.Node)
	}
	v.Result.Interest.Nodes[node.Name] = true
	if taint := v.pods.Repelling(t, node); taint != "" {
		return v.Blocker(maintenance.SuccessorNotReady, pass.NodeSubject(node.Name),
			"Node %s has the taint %s, which keeps the pods of %s off it. It is verified once that is gone.",
			node.Name, taint, t.Node)
	}
	return v.nodeProblem(t, node)
}
