// Package action carries out webhook, Job and reboot actions.
//
// It keeps no state. The scheduler stores a run before it calls [Runner.Run], and calls it again
// after any crash, on any replica. So all that names a run to the outside, the webhook-id and the
// Job's name, is derived from what is stored. Manual actions, deadlines and noticing that a node has
// rebooted belong to the planner.
package action

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"k8s.io/client-go/kubernetes"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
)

// outputLimit is the most characters kept of a run's output.
const outputLimit = 4000

// RebootConfig says how the built-in reboot runs. Empty fields take defaults.
type RebootConfig struct{ Image, Namespace string }

// Config is the same on every replica of an installation.
type Config struct {
	// Installation tells this Drydock from others, and ExternalURL is where hooks reach it.
	Installation, ExternalURL string
	// CallbackKey signs the token in each completeUrl.
	CallbackKey []byte
	Reboot      RebootConfig
}

// Runner is safe for concurrent use.
type Runner struct {
	config Config
	client *outbound.Client
}

// NewRunner returns a Runner.
func NewRunner(config Config) *Runner {
	config.ExternalURL = strings.TrimRight(config.ExternalURL, "/")
	config.Reboot = config.Reboot.withDefaults()
	return &Runner{config: config, client: outbound.NewClient()}
}

// Call is one run of one action. The Runner only reads it.
type Call struct {
	Action *maintenance.Action
	Window *maintenance.Window
	// Task.Run is the run to carry out.
	Task *maintenance.Task
	// Nodes lists all the nodes of a together group, and is otherwise nil.
	Nodes []string
	// Kube is the task's cluster, for Jobs.
	Kube kubernetes.Interface
}

// Report is all that is known of a run.
type Report struct {
	// Accepted means that the webhook answered 202, or that the Job exists.
	Accepted bool
	// Waiting says why the run is not done yet. It changes only when the cause does.
	Waiting string
	// Result is final.
	Result *maintenance.Result
}

// kind is one way of carrying out an action.
type kind struct {
	handles func(*maintenance.Action) bool
	run     func(*Runner, context.Context, Call, *progress)
	// finish is nil for a kind that leaves nothing behind.
	finish func(*Runner, context.Context, Call) error
}

var kinds = []kind{webhookKind, jobKind, rebootKind}

// Run blocks until there is a result, a webhook has accepted, or ctx ends. Whenever the Report
// changes, it calls report with the whole of it, on the calling goroutine. It is safe to repeat.
func (r *Runner) Run(ctx context.Context, call Call, report func(Report)) {
	p := &progress{current: Report{Accepted: call.Task.Run.Accepted()}, report: report}
	if call.Action == nil {
		p.fail("the action %q does not exist", call.Task.Run.Action)
		return
	}
	for _, k := range kinds {
		if k.handles(call.Action) {
			k.run(r, ctx, call, p)
			return
		}
	}
	p.fail("the action %q has neither a webhook nor a Job to run", call.Action.ID)
}

// Finish cleans up after a run whose result has been stored, by deleting its Job. It is safe to
// repeat, and does nothing for other kinds.
func (r *Runner) Finish(ctx context.Context, call Call) error {
	for _, k := range kinds {
		if call.Action != nil && k.handles(call.Action) && k.finish != nil {
			return k.finish(r, ctx, call)
		}
	}
	return nil
}

// runID is the same for one run on every replica, and differs between any two runs.
func (r *Runner) runID(call Call) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %d", r.config.Installation, call.Window.UID, call.Task.ID, call.Task.Run.Number))
	return hex.EncodeToString(sum[:16])
}
