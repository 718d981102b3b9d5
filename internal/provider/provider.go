// Package provider says how nodes are added and removed for the strategies that replace them. Each way of
// doing so has a package below it.
//
// A provider decides nothing and keeps no state. The planner says when a node is wanted, finds and verifies
// it, and drains the old one. The scheduler stores each run first, and repeats it after any crash.
package provider

import (
	"context"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Provider adds and removes nodes. Both methods block, and report, as [action.Runner.Run] does.
type Provider interface {
	// Provision adds a node like the task's. All orders with one token are for one node, even in different
	// runs. A result with an error is a refusal, and the order is placed again, unless the result is Unknown.
	// A result may name the node. Otherwise the order's labels tell it from other new nodes.
	Provision(ctx context.Context, call action.Call, order action.Order, report func(action.Report))
	// Retire removes the task's node, which has been drained. It may find that an earlier call has done so.
	Retire(ctx context.Context, call action.Call, report func(action.Report))
}

// OrderOf describes the successor that a task is waiting for.
func OrderOf(task *maintenance.Task) action.Order {
	s := &task.Successor
	return action.Order{Token: s.Token, Zone: s.Zone, Labels: map[string]string{maintenance.SuccessorLabel: s.Token}}
}
