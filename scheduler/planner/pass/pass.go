// Package pass is the working state of one planning pass: the clock, the windows and their tasks, and the plan as it
// grows. The planner's other packages make the decisions, and share nothing but this.
package pass

import (
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

// Grain is how finely Kubernetes dates objects and conditions.
const Grain = time.Second

// nothing is the inventory of a cluster that cannot be seen.
var nothing = inventory.New()

// Pass is one look at one cluster.
type Pass struct {
	Snapshot
	Now time.Time
	// Blind means that the cluster cannot be seen. Inventory is then empty, and what it lacks proves nothing.
	Blind bool

	// Windows are those that do not sleep.
	Windows []*Window
	// Holders has the task that holds each node. The key "" stands for the cluster as a whole.
	Holders map[string]*Task
	// OnNode has the tasks on each node that have not ended.
	OnNode map[string][]*Task
	// Starting has the tasks that this pass has picked, whether or not they hold their nodes yet.
	Starting []*Task
	// Policies are those that cover this cluster.
	Policies []*Policy

	Result *Result
	Change *maintenance.Change

	// replacing has, by the name of its verified successor, each task that has taken its node.
	replacing map[string]*Task
	// byToken has the nodes by their successor label, once that has been needed.
	byToken   map[string]*inventory.Node
	selectors map[string]labels.Selector
	asked     map[effect.Key]bool
}

// New begins a pass.
func New(s *Snapshot, now time.Time) *Pass {
	largest := 0
	for _, work := range s.Work {
		largest = max(largest, len(work.Tasks))
	}
	p := &Pass{
		Snapshot: *s,
		Now:      now,
		Holders:  map[string]*Task{},
		OnNode:   make(map[string][]*Task, largest),
		Result: &Result{
			Running:  map[effect.Key]bool{},
			Interest: Interest{Nodes: map[string]bool{}, Namespaces: map[string]bool{}},
		},
		Change:    &maintenance.Change{},
		replacing: map[string]*Task{},
		selectors: map[string]labels.Selector{},
		asked:     map[effect.Key]bool{},
	}
	// Two entries for one cluster would undo each other's marks, so a duplicate sees nothing.
	if p.Blind = s.Inventory == nil || s.Cluster.Status.DuplicateOf != ""; p.Blind {
		p.Inventory = nothing
	}
	for _, policy := range s.Rules.Policies {
		if policy.Covers(s.Cluster) {
			p.Policies = append(p.Policies, &Policy{Policy: policy, Pool: p.Pool(policy.NodeSelector)})
		}
	}
	p.addWindows()
	return p
}

// Loading reports whether the cluster is unseen only because it is still being read.
func (p *Pass) Loading() bool { return p.Blind && p.Unseen == "" && p.Cluster.Status.DuplicateOf == "" }

// Selector compiles a label selector once for the pass.
func (p *Pass) Selector(text string) labels.Selector {
	selector, compiled := p.selectors[text]
	if !compiled {
		selector = maintenance.Selector(text)
		p.selectors[text] = selector
	}
	return selector
}

// Reached reports whether a time has come. If it has not, the plan wakes then.
func (p *Pass) Reached(t time.Time) bool {
	if !p.Now.Before(t) {
		return true
	}
	if p.Result.Wake.IsZero() || t.Before(p.Result.Wake) {
		p.Result.Wake = t
	}
	return false
}

// Outcome is what became of the latest effect like this one.
func (p *Pass) Outcome(e effect.Effect) effect.Outcome { return p.Outcomes[e.Key()] }

// Ask adds an effect to the plan, unless the same one is under way or has been asked for.
func (p *Pass) Ask(e effect.Effect) {
	if key := e.Key(); p.Outcomes[key].Pending == nil && !p.asked[key] {
		p.asked[key] = true
		p.Result.Effects = append(p.Result.Effects, e)
	}
}

// AskAgain is Ask, with a pause after each failure.
func (p *Pass) AskAgain(e effect.Effect) {
	if p.Reached(p.Outcome(e).RetryTime()) {
		p.Ask(e)
	}
}

// Record adds an event to the change.
func (p *Pass) Record(event maintenance.Event) { p.Change.Events = append(p.Change.Events, event) }

// PinRules has the change refused if the rules are no longer the ones that the pass has seen.
func (p *Pass) PinRules() { p.Change.RulesRevision = p.Rules.Revision }

// AnyInFlight reports whether some task holds something, and will give it up without a person's help.
func (p *Pass) AnyInFlight() bool {
	for _, t := range p.Holders {
		if t.InFlight() {
			return true
		}
	}
	return false
}

// Credential identifies the kubeconfig that the cluster is reached with.
func (p *Pass) Credential() string { return maintenance.Fingerprint(p.Cluster.Kubeconfig) }
