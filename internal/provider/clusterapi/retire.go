package clusterapi

import (
	"context"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Retire removes the Machine of the task's node, and takes one off the replicas of its MachineDeployment. If somebody
// else is deleting that Machine, it only lets the deletion go on.
func (p *Provider) Retire(ctx context.Context, call action.Call, report func(action.Report)) {
	id := p.idOf(call)
	p.run(ctx, report, func(ctx context.Context, v *view, _ *maintenance.Result) error {
		return v.retire(ctx, id, call)
	})
}

func (v *view) retire(ctx context.Context, id changeID, call action.Call) error {
	task := call.Task
	p, c := v.change(id)
	m := v.machineOf(task.Node, task.NodeUID)
	switch node := v.nodes[task.Node]; {
	case c != nil && p.record.Removal != nil && p.record.Removal.For == id:
		return v.remove(ctx, p)
	case c != nil && c.Removed != "":
		return v.seeOff(ctx, p.machine(c.Removed))
	case v.nodes == nil:
		return errUnseen
	case node == nil || node.UID != task.NodeUID:
		return nil
	case m == nil:
		// The nodes may have been read a moment before both went.
		return waitError("Node " + task.Node + " is still registered, and no Machine has it.")
	case m.deleting() && c == nil && m.pool != nil && ordersAfterwards(call):
		// The set replaces it unasked, so that Machine is the successor.
		m.pool.takeStock()
		c = m.pool.add(id, task.Node)
		c.Ordered, c.Removed = true, m.Name
		return v.save(ctx, m.pool, 0)
	case m.deleting():
		return v.seeOff(ctx, m)
	case call.Window.Spec.Strategy.Kind == maintenance.Remove:
		return refusalError(whyNotRemove(m))
	case task.Successor.Verified() && !v.serves(task.Successor):
		// `drydock release` may have undone the work while the scheduler was down.
		return refusalError("its successor " + task.Successor.Node + " is gone or is being deleted")
	case v.whyNotReplace(m) != "":
		return waitError("It waits because " + v.whyNotReplace(m) + ".")
	}
	if err := mayBegin(m.pool); err != nil {
		return err
	}
	if c == nil {
		m.pool.add(id, task.Node)
	}
	m.pool.record.Removal = &removal{For: id, Machine: m.Name}
	return v.save(ctx, m.pool, 0)
}

func (v *view) serves(successor maintenance.Successor) bool {
	m := v.machineOf(successor.Node, successor.UID)
	return m != nil && !m.deleting()
}

func ordersAfterwards(call action.Call) bool {
	return call.Window.Spec.Strategy.ProvisionAction() != "" && !call.Task.Successor.Verified()
}

// seeOff waits until a deleted Machine has gone.
func (v *view) seeOff(ctx context.Context, m *machine) error {
	switch {
	case m == nil:
		return nil
	case m.annotated(holdHook):
		return v.patch(ctx, m.object, fields{holdHook: nil}, nil)
	default:
		return waitError(m.title() + " is being deleted." + m.says("Deleting"))
	}
}
