package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/kube"
	"github.com/drydock-k8s/drydock/internal/kubeconfig"
)

const releaseTimeout = time.Minute

// releasePlan is what drydock release shows, and then does.
type releasePlan struct {
	steps []releaseStep
	// machineSteps are those in management clusters, until joinMachineSteps.
	machineSteps []releaseStep
	warnings     []string
	allNodes     []string
}

type releaseStep struct {
	context, subject, installation, window string
	changes                                []string
	undo                                   func(context.Context) error
	// leaving names a node that goes once the step is done.
	leaving string
}

// add puts a cluster's nodes before its workloads, whose pods may need the room.
func (p *releasePlan) add(ctx context.Context, entry kubeconfig.Context, o *releaseOptions) error {
	if entry.Problem != "" {
		return errors.New(entry.Problem)
	}
	client, err := kube.Connect(entry.Kubeconfig, kube.Limits{})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, releaseTimeout)
	defer cancel()
	nodes, names, err := client.MarkedNodes(ctx)
	if err != nil {
		return err
	}
	p.allNodes = append(p.allNodes, names...)
	for _, m := range nodes {
		if o.picks(m.Installation) && (len(o.nodes) == 0 || slices.Contains(o.nodes, m.Node.Name)) {
			p.addNode(entry.Name, client, m)
		}
	}
	workloads, err := client.MarkedWorkloads(ctx)
	if apierrors.IsForbidden(err) {
		p.warn("replacements in %s may be missed: %s", entry.Name, kube.Describe(err))
	} else if err != nil {
		return err
	}
	onNodes := map[string]bool{}
	for _, node := range o.nodes {
		look, err := client.Look(ctx, "", node)
		if err != nil {
			return err
		}
		for _, pod := range look.Pods {
			onNodes[pod.UID] = true
		}
	}
	for _, m := range workloads {
		if o.picks(m.Installation) && (len(o.nodes) == 0 || onNodes[m.PodUID]) {
			p.addWorkload(entry.Name, client, m)
		}
	}
	return p.addMachines(ctx, entry.Name, client, o)
}

func (p *releasePlan) addNode(cluster string, client *kube.Client, m kube.MarkedNode) {
	step := releaseStep{context: cluster, subject: "node/" + m.Node.Name, installation: m.Installation}
	step.undo = func(ctx context.Context) error { return client.GiveBack(ctx, m) }
	for _, c := range m.Asserted() {
		step.changes = append(step.changes, "clear "+string(c.Type))
	}
	if m.Steered() {
		step.changes = append(step.changes, "remove the taint")
	}
	if claim := m.Claim(); claim != nil {
		step.window, step.changes = claim.Window, append(step.changes, "remove the claim")
		if m.Node.Unclaim().Unschedulable != nil {
			step.changes = append(step.changes, "uncordon")
		} else if m.Node.Unschedulable {
			step.changes = append(step.changes, "leave cordoned")
		}
		if m.MayBeAtWork() {
			p.warn("the action on %s in %s may still be running. Releasing does not stop it, "+
				"and pods would land on the node meanwhile.", m.Node.Name, cluster)
		} else if c := m.Node.Condition(inventory.MaintenanceInProgress); c != nil && c.Reason == "MaintenanceFailed" {
			p.warn("the work on %s in %s failed. Check that the node is fit for pods.", m.Node.Name, cluster)
		}
	}
	p.steps = append(p.steps, step)
}

func (p *releasePlan) addWorkload(cluster string, client *kube.Client, m kube.MarkedWorkload) {
	subject, change := "deployment/"+m.Namespace+"/"+m.Deployment, "take the extra replica away"
	if m.Detach {
		subject, change = "pod/"+m.Namespace+"/"+m.Pod, "return it to its ReplicaSet"
	}
	p.steps = append(p.steps, releaseStep{
		context: cluster, subject: subject, installation: m.Installation, changes: []string{change},
		undo: func(ctx context.Context) error { return client.Restore(ctx, m) },
	})
}

func (p *releasePlan) warn(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

func (p *releasePlan) print(out io.Writer) {
	// Whoever can annotate a node writes these, and must not get to write to a terminal.
	plain := func(text string) string { return cmp.Or(strings.Trim(strconv.Quote(text), `"`), "-") }
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if len(p.steps) > 0 {
		_, _ = fmt.Fprintln(table, "CONTEXT\tOBJECT\tINSTALLATION\tWINDOW\tCHANGES")
	}
	for _, s := range p.steps {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n",
			s.context, s.subject, plain(s.installation), plain(s.window), strings.Join(s.changes, ", "))
	}
	_ = table.Flush()
	for _, warning := range p.warnings {
		_, _ = fmt.Fprintln(out, "WARNING:", warning)
	}
}
