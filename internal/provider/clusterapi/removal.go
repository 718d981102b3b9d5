package clusterapi

import (
	"context"
	"slices"
)

// removal takes one Machine out of a MachineDeployment, and no other.
//
// Lowering the replicas cannot do that: it shrinks the oldest MachineSet, whichever has the Machine. Deleting the
// Machine cannot either, since it would be replaced. So, in this order:
//
//  1. The MachineDeployment is paused, and its controller has seen that. It now leaves its sets alone.
//  2. The Machine gets removalHook, and is deleted. Its set still counts it.
//  3. The set is made one smaller. It picks a Machine that is being deleted before any other.
//  4. The hook is lifted.
//  5. The MachineDeployment is made one smaller and goes on, in one write. Its sets add up again.
//
// Cluster API's controllers share one cache, so a status that shows a write proves that all of them know of it.
type removal struct {
	For changeID `json:"for"`
	// Machine is empty for an order that has brought none.
	Machine string `json:"machine,omitempty"`
	// Withdraws means that it takes the change's order back. With Unjoined, it does so only while that has no node.
	Withdraws bool `json:"withdraws,omitempty"`
	Unjoined  bool `json:"unjoined,omitempty"`
	// Set is to have SetReplicas. They are chosen once the pause has been seen.
	Set         string `json:"set,omitempty"`
	SetReplicas int    `json:"setReplicas,omitempty"`
}

// mayBegin lets one removal go at a time. The last pause has to be over in the status too, or that would pass for
// the controller's answer to the next.
func mayBegin(p *pool) error {
	switch {
	case p.record.Removal != nil:
		return busy(p)
	case p.is("Paused"):
		return unnoticed(p.object)
	default:
		return nil
	}
}

func unnoticed(o *object) error {
	return waitError("Cluster API's controller has yet to notice a change to " + o.title() + ".")
}

// remove takes the next step of the pool's removal.
func (v *view) remove(ctx context.Context, p *pool) error {
	r := p.record.Removal
	m := p.machine(r.Machine)
	switch {
	case !p.annotated(pausedKey) && !p.begun():
		// Somebody has lifted the pause, so the sets may have changed. The removal begins again.
		return v.callOff(ctx, p)
	case !p.annotated(pausedKey):
		return v.save(ctx, p, 0)
	case !p.is("Paused"):
		return unnoticed(p.object)
	case r.Machine == "":
		return v.removeVacancy(ctx, p)
	case p.shrunk():
		return v.finish(ctx, p)
	case m == nil || m.deleting() && !m.annotated(removalHook) || !m.deleting() && m.set.Spec.Replicas == 0 ||
		!m.deleting() && r.Unjoined && m.node() != "":
		return v.callOff(ctx, p)
	case r.Set == "":
		r.Set, r.SetReplicas = m.set.Name, m.set.Spec.Replicas-1
		return v.save(ctx, p, 0)
	case !m.annotated(removalHook):
		return v.patch(ctx, m.object, fields{removalHook: markPrefix + r.For.Installation}, nil)
	case !m.deleting():
		return v.delete(ctx, m.object)
	case m.annotated(holdHook):
		return v.patch(ctx, m.object, fields{holdHook: nil}, nil)
	case !m.is("Deleting"):
		return unnoticed(m.object)
	default:
		return v.patch(ctx, m.set, nil, fields{"replicas": r.SetReplicas})
	}
}

// removeVacancy takes back an order that has brought no Machine.
func (v *view) removeVacancy(ctx context.Context, p *pool) error {
	r := p.record.Removal
	short := slices.IndexFunc(p.sets, func(set *object) bool { return set.Spec.Replicas > p.live(set) })
	switch {
	case p.shrunk():
		return v.finish(ctx, p)
	case p.newcomer() != nil || p.Spec.Replicas <= p.live(nil):
		return v.callOff(ctx, p)
	case short < 0:
		// The order has not reached a set.
		return v.finish(ctx, p)
	case r.Set != p.sets[short].Name:
		r.Set, r.SetReplicas = p.sets[short].Name, p.sets[short].Spec.Replicas-1
		return v.save(ctx, p, 0)
	default:
		return v.patch(ctx, p.sets[short], nil, fields{"replicas": r.SetReplicas})
	}
}

func (p *pool) shrinking() *object {
	for _, set := range p.sets {
		if set.Name == p.record.Removal.Set {
			return set
		}
	}
	return nil
}

func (p *pool) shrunk() bool {
	set := p.shrinking()
	return set != nil && set.Spec.Replicas <= p.record.Removal.SetReplicas
}

// begun reports whether the removal can only go forward.
func (p *pool) begun() bool {
	m := p.machine(p.record.Removal.Machine)
	return p.shrunk() || m != nil && m.deleting() && m.annotated(removalHook)
}

func (v *view) finish(ctx context.Context, p *pool) error {
	r, set := p.record.Removal, p.shrinking()
	if set != nil && !set.noticed() {
		return unnoticed(set)
	}
	if m := p.machine(r.Machine); m != nil && m.annotated(removalHook) {
		return v.patch(ctx, m.object, fields{removalHook: nil}, nil)
	}
	c := p.record.change(r.For)
	if c.Extra, c.Spare = c.Extra-1, false; r.Withdraws {
		p.drop(c)
	} else {
		// A rollback removes the successor itself, which is then no longer due.
		c.Removed, c.Ordered = r.Machine, c.Ordered && c.Machine != r.Machine
	}
	p.record.Removal = nil
	return v.save(ctx, p, -min(1, p.Spec.Replicas))
}

// callOff ends a removal that has not begun.
func (v *view) callOff(ctx context.Context, p *pool) error {
	r := p.record.Removal
	if m := p.machine(r.Machine); m != nil && m.annotated(removalHook) {
		return v.patch(ctx, m.object, fields{removalHook: nil}, nil)
	}
	if c := p.record.change(r.For); !c.Ordered && c.Extra == 0 {
		p.drop(c)
	}
	p.record.Removal = nil
	return v.save(ctx, p, 0)
}

// withdraw takes the next step in taking back what a change has added. With unjoined, a Machine that has a node stays.
func (v *view) withdraw(ctx context.Context, p *pool, c *change, unjoined bool) error {
	if err := mayBegin(p); err != nil {
		return err
	}
	p.findSpare(c)
	switch m := p.machine(c.Machine); {
	case m == nil && !c.Spare && p.newcomer() != nil:
		p.assign(c, p.newcomer())
	case m != nil && m.deleting():
		return waitError(m.title() + " is being deleted." + m.says("Deleting"))
	case m == nil && p.Spec.Replicas <= p.live(nil):
		// Somebody else has taken the replica away.
		p.drop(c)
	case m == nil:
		p.record.Removal = &removal{For: c.changeID, Withdraws: true}
	default:
		p.record.Removal = &removal{For: c.changeID, Machine: m.Name, Withdraws: true, Unjoined: unjoined}
	}
	return v.save(ctx, p, 0)
}
