// Package effect has what a plan asks to be done outside the database, and what becomes of it.
package effect

import (
	"cmp"
	"strconv"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Key names an effect. Only one effect with a given key is under way at a time.
type Key struct {
	Kind, ID string
}

// Effect is something to do outside the database. Each is bounded in time and safe to repeat.
type Effect interface {
	Key() Key
}

// WriteNode patches a node, or sets its conditions if there are any. It is guarded by Node's version.
type WriteNode struct {
	Node       *inventory.Node
	Patch      inventory.NodePatch
	Conditions []inventory.Condition
	// Background means that no work waits for it.
	Background bool
	// Event, if set, is left on the node once the write has gone through.
	Event *inventory.NodeEvent
}

// RemovePod evicts a pod, or deletes it if Force is set. A Grace of zero keeps the pod's own.
type RemovePod struct {
	Pod   *inventory.Pod
	Grace time.Duration
	Force bool
	// BudgetVersion is that of the budget which allowed the eviction.
	BudgetVersion uint64
	// Knock marks an eviction that the budget is expected to refuse.
	Knock bool
}

// LookAt reads a node and its pods live. Without a node it proves the cluster's credentials.
type LookAt struct {
	Node string
	// Credential keeps the proof of one kubeconfig from counting for the next.
	Credential string
}

// ReadLease reads a node's Lease.
type ReadLease struct {
	Node string
}

// RunAction carries out Task.Run. Group names all the nodes that the run is for.
type RunAction struct {
	Action *maintenance.Action
	Window *maintenance.Window
	Task   *maintenance.Task
	Group  []string
	// Restarted has the run end with what it can still learn, since its node is back from its restart.
	Restarted bool
}

// MaxProbes is how many logins are tried at once in a cluster. An sshd, as on a jump host, begins to turn
// connections away at 10.
const MaxProbes = 8

// ProbeLogin tries the way to a node for an action that logs in.
type ProbeLogin struct {
	Action *maintenance.Action
	Host   maintenance.Host
}

// FinishRun clears up after a run.
type FinishRun struct {
	RunAction
}

// ReadGate checks a gate for a window.
type ReadGate struct {
	Gate   *maintenance.Gate
	Window *maintenance.Window
}

// Interval is the pause between readings.
func (e ReadGate) Interval() time.Duration {
	return cmp.Or(e.Gate.Interval, maintenance.DefaultGateInterval)
}

// Replace makes a replacement, or undoes it if it is marked so.
type Replace struct {
	Replacement maintenance.Replacement
}

// AskProvider reads which nodes the cluster's provider could replace or remove.
type AskProvider struct{}

// RecordEvent leaves a Kubernetes Event on a node.
type RecordEvent struct {
	Event inventory.NodeEvent
}

// Key implements Effect.
func (e WriteNode) Key() Key { return Key{"node", e.Node.UID} }

// Key implements Effect.
func (e RemovePod) Key() Key { return Key{"pod", e.Pod.UID} }

// Key implements Effect.
func (e LookAt) Key() Key { return Key{"look", e.Node + e.Credential} }

// Key implements Effect.
func (e ReadLease) Key() Key { return Key{"lease", e.Node} }

// Key implements Effect.
func (e RunAction) Key() Key {
	id := e.Window.UID + "/" + e.Task.ID + "/" + strconv.Itoa(e.Task.Run.Number)
	if e.Restarted {
		id += "/restarted"
	}
	return Key{"run", id}
}

// Key implements Effect. An action that has been edited, or a node that has moved, has to be tried anew.
func (e ProbeLogin) Key() Key {
	return Key{"login", e.Action.ID + "/" + e.Action.Etag() + "/" + e.Host.Node + "/" + string(e.Host.Addresses)}
}

// Key implements Effect.
func (e FinishRun) Key() Key { return Key{"finish", e.RunAction.Key().ID} }

// Key implements Effect. A gate that has been edited has to be read anew.
func (e ReadGate) Key() Key {
	return Key{"gate", e.Window.UID + "/" + e.Gate.ID + "/" + strconv.FormatInt(e.Gate.Version, 10)}
}

// Key implements Effect.
func (e Replace) Key() Key { return Key{"replace", e.Replacement.PodUID} }

// Key implements Effect.
func (AskProvider) Key() Key { return Key{Kind: "provider"} }

// Key implements Effect.
func (e RecordEvent) Key() Key { return Key{"event", e.Event.NodeUID + "/" + e.Event.Reason} }
