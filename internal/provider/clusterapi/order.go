package clusterapi

import (
	"context"
	"fmt"
	"slices"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Provision adds one to the replicas of the node's MachineDeployment, and names the node that this brings. All orders
// of one task are for one Machine, whatever their tokens.
func (p *Provider) Provision(ctx context.Context, call action.Call, _ action.Order, report func(action.Report)) {
	id := p.idOf(call)
	p.run(ctx, report, func(ctx context.Context, v *view, result *maintenance.Result) (err error) {
		pool, c := v.change(id)
		if c == nil || !c.Ordered {
			return v.order(ctx, id, call)
		}
		result.Node, err = v.follow(ctx, pool, c)
		return err
	})
}

var errUnseen = waitError("The cluster's nodes cannot be seen.")

func (v *view) order(ctx context.Context, id changeID, call action.Call) error {
	task := call.Task
	p, c := v.change(id)
	if c == nil {
		m := v.machineOf(task.Node, task.NodeUID)
		switch {
		case v.nodes == nil:
			return errUnseen
		case m == nil:
			return refusalError("no Machine has " + task.Node + " as its node")
		case v.whyNotReplace(m) != "":
			return refusalError(v.whyNotReplace(m))
		}
		p = m.pool
	}
	if why := v.whyNotResize(p); why != "" {
		return refusalError(why)
	}
	if p.record.Removal != nil {
		return busy(p)
	}
	if spare := v.spareFor(p, id, call); c == nil && spare != nil {
		spare.changeID = id
		return v.save(ctx, p, 0)
	}
	if p.takeStock(); c == nil {
		c = p.add(id, task.Node)
	}
	c.Ordered, c.Extra = true, c.Extra+1
	return v.save(ctx, p, 1)
}

// spareFor finds the change of an earlier window that has left a successor of the same node in service. Without that, a
// schedule that never gets to drain the node would add a Machine each time.
func (v *view) spareFor(p *pool, id changeID, call action.Call) *change {
	spec := &call.Window.Spec
	for _, c := range p.record.Changes {
		m := p.machine(c.Machine)
		if !c.Spare || c.Owner != id.Owner || c.Node != call.Task.Node || p.lowered() ||
			m == nil || m.deleting() || m.isNot("UpToDate") || !v.hosts(m) {
			continue
		}
		// A node that this window is to replace as well adds nothing.
		current := spec.SkipCurrent && spec.Verify.Current(v.nodes[m.node()].Versions())
		named := func(entry string) bool {
			_, node := maintenance.SplitNode(entry)
			return node == m.node()
		}
		if current || len(spec.Nodes) > 0 && !slices.ContainsFunc(spec.Nodes, named) {
			return c
		}
	}
	return nil
}

// follow returns the node of the change's Machine, once that has one.
func (v *view) follow(ctx context.Context, p *pool, c *change) (node string, err error) {
	switch m := p.machine(c.Machine); {
	case p.record.Removal != nil && p.record.Removal.For == c.changeID:
		return "", busy(p)
	case c.Spare:
		p.findSpare(c)
		p.takeStock()
		c.Spare = false
		return "", v.save(ctx, p, 0)
	case m == nil && p.newcomer() != nil:
		p.assign(c, p.newcomer())
		return "", v.save(ctx, p, 0)
	case m == nil:
		return "", waitError(p.title() + " has made no new Machine yet." + v.whyNoMachine(p))
	case m.deleting():
		return "", waitError(m.title() + " is being deleted, and another follows once it has gone.")
	case v.hosts(m):
		return m.node(), nil
	case !m.is("BootstrapConfigReady"):
		return "", waitError(m.title() + " has no bootstrap data yet." + m.says("BootstrapConfigReady"))
	case !m.is("InfrastructureReady"):
		return "", waitError(m.title() + " has no infrastructure yet." + m.says("InfrastructureReady"))
	default:
		return "", waitError(m.title() + " is running, and its node has not joined.")
	}
}

func (v *view) whyNoMachine(p *pool) string {
	if why := v.whyNotResize(p); why != "" {
		return " It waits because " + why + "."
	}
	for _, set := range p.sets {
		if set.is("ScalingUp") {
			return set.says("ScalingUp")
		}
	}
	return ""
}

func busy(p *pool) error {
	return waitError(fmt.Sprintf("%s is having another Machine removed, for window %s.",
		p.title(), p.record.Removal.For.Window))
}
