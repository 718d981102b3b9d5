package clusterapi

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/drydock-k8s/drydock/internal/action"
)

// recordKey is the annotation of a MachineDeployment that has its record.
const recordKey = "drydock.dev/replacements"

// record is what Drydock has done to one MachineDeployment.
type record struct {
	Changes []*change `json:"changes"`
	// Known are the Machines that cannot be the answer to an order.
	Known []string `json:"known,omitempty"`
	// Replicas is the size that Drydock last left. Another one is somebody else's decision.
	Replicas int `json:"replicas"`
	// Removal is the one under way. For as long as there is one, the MachineDeployment's pause is Drydock's.
	Removal *removal `json:"removal,omitempty"`
}

// changeID names the task that a change is for. The task of a rollback shares the one that it undoes.
type changeID struct {
	Owner
	Window string `json:"window"`
	// WindowUID tells the window from an earlier one of its name.
	WindowUID string `json:"windowUid"`
	Task      string `json:"task"`
}

func (p *Provider) idOf(call action.Call) changeID {
	return changeID{p.Owner, call.Window.ID, call.Window.UID, cmp.Or(call.Task.Undo.Of, call.Task.ID)}
}

// change is the replacement of one node.
type change struct {
	changeID
	Node string `json:"node"`
	// Extra is what has been added to the replicas: 1, 0 or -1.
	Extra int `json:"extra"`
	// Ordered means that a Machine is due. Machine names it once there is one.
	Ordered bool   `json:"ordered,omitempty"`
	Machine string `json:"machine,omitempty"`
	// Removed names the Machine that has been deleted.
	Removed string `json:"removed,omitempty"`
	// Spare means that the task has ended with both Machines in service.
	Spare bool `json:"spare,omitempty"`
}

func (r *record) change(id changeID) *change {
	if at := slices.IndexFunc(r.Changes, func(c *change) bool { return c.changeID == id }); at >= 0 {
		return r.Changes[at]
	}
	return nil
}

func (r *record) valid() bool {
	broken := func(c *change) bool { return c == nil || c.Extra < -1 || c.Extra > 1 }
	return !slices.ContainsFunc(r.Changes, broken) && (r.Removal == nil || r.change(r.Removal.For) != nil)
}

// add puts a change on record that has done nothing yet.
func (p *pool) add(id changeID, node string) *change {
	c := &change{changeID: id, Node: node}
	p.record.Changes = append(p.record.Changes, c)
	return c
}

func (p *pool) drop(c *change) {
	p.record.Changes = slices.DeleteFunc(p.record.Changes, func(other *change) bool { return other == c })
}

// awaits reports whether the change has ordered a Machine, and has none. A set replaces one that has gone.
func (p *pool) awaits(c *change) bool {
	return c.Ordered && !c.Spare && p.machine(c.Machine) == nil
}

// takeStock notes the Machines that there are, unless one of them may be the answer to an order.
func (p *pool) takeStock() {
	if slices.ContainsFunc(p.record.Changes, p.awaits) {
		return
	}
	p.record.Known = nil
	for _, m := range p.machines {
		p.record.Known = append(p.record.Known, m.Name)
	}
}

// newcomer returns a Machine that has been made since the stock was taken and is no change's, or nil.
func (p *pool) newcomer() *machine {
	for _, m := range p.machines {
		if !m.deleting() && !slices.Contains(p.record.Known, m.Name) {
			return m
		}
	}
	return nil
}

// assign makes a newcomer the answer to the change's order.
func (p *pool) assign(c *change, m *machine) {
	c.Machine, p.record.Known = m.Name, append(p.record.Known, m.Name)
}

// findSpare takes the newest Machine that no change names for a spare that has gone, since its set has made another.
func (p *pool) findSpare(c *change) {
	if !c.Spare || p.machine(c.Machine) != nil || p.lowered() {
		return
	}
	var newest *machine
	for _, m := range p.machines {
		named := func(other *change) bool { return other.Machine == m.Name || other.Node == m.node() }
		if !m.deleting() && !slices.ContainsFunc(p.record.Changes, named) &&
			(newest == nil || newest.CreationTimestamp.Before(&m.CreationTimestamp)) {
			newest = m
		}
	}
	// While the pool is short, that Machine has yet to come.
	if newest != nil && p.live(nil) >= p.Spec.Replicas {
		c.Machine = newest.Name
	}
}

// lowered reports whether somebody else has made the pool smaller since. Its spare Machines are then theirs.
func (p *pool) lowered() bool { return p.Spec.Replicas < p.record.Replicas }

// save writes the pool's record as it now stands, and in the same patch adds to its replicas.
func (v *view) save(ctx context.Context, p *pool, more int) error {
	if r := &p.record; p.lowered() {
		r.Changes = slices.DeleteFunc(r.Changes, func(c *change) bool {
			return c.Spare && (r.Removal == nil || r.Removal.For != c.changeID)
		})
	}
	annotations := fields{recordKey: nil}
	if p.record.Replicas = p.Spec.Replicas + more; len(p.record.Changes) > 0 {
		text, err := json.Marshal(p.record)
		if err != nil {
			return err
		}
		annotations[recordKey] = string(text)
	}
	switch was := newPool(p.object).record.Removal; {
	case p.record.Removal != nil:
		annotations[pausedKey] = markPrefix + p.record.Removal.For.Installation
	case was != nil:
		annotations[pausedKey] = nil
	}
	if more == 0 {
		return v.patch(ctx, p.object, annotations, nil)
	}
	return v.patch(ctx, p.object, annotations, fields{"replicas": p.record.Replicas})
}
