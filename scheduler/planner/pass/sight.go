package pass

import (
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

// ReadingLife is how long a live look, or a reading of a gate, is good for after it has arrived.
const ReadingLife = 2 * time.Second

// Sight is what a pass knows of a task's node.
type Sight int

// The kinds of sight.
const (
	// NoNode is that of a task for the cluster as a whole.
	NoNode Sight = iota
	// Unseen says nothing either way: the cluster cannot be seen, or the task has ended.
	Unseen
	// Gone means that the node has been deleted, or that another has taken its name.
	Gone
	// Seen means that the task's Observed is its node.
	Seen
)

// NodeWith returns the node of this name, unless it has another UID.
func (p *Pass) NodeWith(name, uid string) *inventory.Node {
	if node := p.Inventory.Nodes[name]; node != nil && node.UID == uid {
		return node
	}
	return nil
}

// Locate looks for the task's node. It is called again if the task comes to mean another.
func (t *Task) Locate() {
	p := t.Window.pass
	switch {
	case t.Kind != maintenance.NodeTask:
	case p.Blind || t.Stage == maintenance.Done:
		t.Sight = Unseen
	default:
		if t.Sight, t.Observed = Gone, p.NodeWith(t.Node, t.NodeUID); t.Observed != nil {
			t.Sight, p.OnNode[t.Node] = Seen, append(p.OnNode[t.Node], t)
		}
	}
}

// Pods lists those on the task's node.
func (t *Task) Pods() []*inventory.Pod { return t.Window.pass.Inventory.PodsOn(t.Node) }

// Look returns a live reading of the task's node that was asked for no earlier than since, or asks for one and
// returns nil. For a task without a node, the reading proves the cluster's credentials.
func (t *Task) Look(since time.Time) *inventory.Look {
	p := t.Window.pass
	outcome := p.Outcome(t.lookAt())
	if look := outcome.Look; look != nil && !outcome.Start.Before(since) && !p.Reached(outcome.End.Add(ReadingLife)) {
		if !t.OnNode() || look.Node != nil && look.Node.UID == t.NodeUID {
			return look
		}
		// The cache is about to hear that the node has gone.
		return nil
	}
	t.Read(t.lookAt())
	return nil
}

// LastLook is the latest live reading, however old, or nil.
func (t *Task) LastLook() *inventory.Look { return t.Window.pass.Outcome(t.lookAt()).Look }

func (t *Task) lookAt() effect.LookAt {
	if !t.OnNode() {
		return effect.LookAt{Credential: t.Window.pass.Credential()}
	}
	return effect.LookAt{Node: t.Node}
}

// Read asks for a live reading, and blocks the task if the last one failed.
func (t *Task) Read(reading effect.Effect) {
	p := t.Window.pass
	if cause := p.Outcome(reading).Error; cause != "" {
		t.Blockf(maintenance.NodeReadFailed, t.Subject(),
			"A live check of %s failed, and is being retried: %s.", t.Subject(), cause)
	}
	p.AskAgain(reading)
}
