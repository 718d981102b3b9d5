// Package action says what a kind of action is, and runs one. The kinds are in the packages below it.
//
// It keeps no state. The scheduler stores a run before it calls [Runner.Run], and calls it again
// after any crash, on any replica. So all that names a run to the outside, such as a Job's name, is
// derived from [Call.RunID]. Manual actions, deadlines and noticing that a node has rebooted belong
// to the planner.
package action

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"k8s.io/client-go/kubernetes"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Config is the same on every replica of an installation.
type Config struct {
	// Installation tells this Drydock from others, and ExternalURL is where hooks reach it.
	Installation, ExternalURL string
	// CallbackKey signs the token in each completeUrl.
	CallbackKey []byte
}

// Call is one run of one action. A kind only reads it.
type Call struct {
	// Config is filled in by the Runner.
	Config Config
	Action *maintenance.Action
	Window *maintenance.Window
	// Task.Run is the run to carry out.
	Task *maintenance.Task
	// Nodes lists all the nodes of a together group, and is otherwise nil.
	Nodes []string
	// Restarted tells a kind that LogsIn that the node is back from the restart that the run was to bring about.
	Restarted bool
	// Order is set when the action is to add a node in the place of the task's.
	Order *Order
	// Kube is the task's cluster. A kind that does not run OnNode may be called without it.
	Kube kubernetes.Interface
}

// Order describes a node that is wanted.
type Order struct {
	// Token stays the same however often the order is repeated.
	Token string `json:"token"`
	Zone  string `json:"zone"`
	// Labels, if the node gets them, tell it from any other new node.
	Labels map[string]string `json:"labels"`
}

// RunID is the same for one run on every replica, and differs between any two runs.
func (c Call) RunID() string {
	run := fmt.Appendf(nil, "%q %q %q %d", c.Config.Installation, c.Window.UID, c.Task.ID, c.Task.Run.Number)
	sum := sha256.Sum256(run)
	return hex.EncodeToString(sum[:16])
}

// Runner hands each call to its action's kind. It is safe for concurrent use.
type Runner struct {
	config Config
	kinds  map[string]Kind
}

// NewRunner returns a Runner of these kinds.
func NewRunner(config Config, kinds ...Kind) *Runner {
	r := &Runner{config: config, kinds: map[string]Kind{}}
	for _, kind := range kinds {
		r.kinds[kind.Name] = kind
	}
	return r
}

// Run is [Kind.Run]. Whenever the Report changes, it calls report with the whole of it, on the calling goroutine.
func (r *Runner) Run(ctx context.Context, call Call, report func(Report)) {
	call.Config = r.config
	p := &Progress{current: Report{Accepted: call.Task.Run.Accepted()}, report: report}
	if kind, known := r.kinds[call.Action.Kind]; known {
		kind.Run(ctx, call, p)
	} else {
		p.Fail("the action %q is of no kind that this version of Drydock can run", call.Action.ID)
	}
}

// Finish clears up after a run whose result has been stored. It is safe to repeat.
func (r *Runner) Finish(ctx context.Context, call Call) error {
	call.Config = r.config
	if finish := r.kinds[call.Action.Kind].Finish; finish != nil {
		return finish(ctx, call)
	}
	return nil
}
