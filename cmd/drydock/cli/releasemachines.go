package cli

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/drydock-k8s/drydock/internal/kube"
	"github.com/drydock-k8s/drydock/internal/provider/clusterapi"
)

// addMachines lists what has been left in a management cluster.
func (p *releasePlan) addMachines(ctx context.Context, cluster string, client *kube.Client, o *releaseOptions) error {
	management, err := client.Dynamic()
	if err != nil {
		return err
	}
	leftovers, err := clusterapi.Leftovers(ctx, management)
	if apierrors.IsForbidden(err) {
		// Authorization comes first, so a cluster without Cluster API refuses too.
		_, absent := client.Clientset().Discovery().ServerResourcesForGroupVersion(clusterapi.GroupVersion)
		if absent == nil {
			p.warn("Cluster API's objects in %s may be missed, since the credentials may not list them.", cluster)
		}
		return nil
	}
	for _, left := range leftovers {
		// A node that has been retired is known only here.
		p.allNodes = append(p.allNodes, left.Node)
		if !o.picks(left.Installation) || len(o.nodes) > 0 && !slices.Contains(o.nodes, left.Node) {
			continue
		}
		p.machineSteps = append(p.machineSteps, releaseStep{
			context: cluster, subject: left.Subject, installation: left.Installation, window: left.Window,
			changes: []string{left.Change}, undo: left.Undo, leaving: left.Leaving,
		})
		if left.Drains {
			p.warn("giving back %s in %s has Cluster API drain and delete a node, whatever the hours.",
				left.Subject, cluster)
		}
	}
	return err
}

// joinMachineSteps puts them last, so that the pods of a removed Machine have somewhere to go. A node whose Machine
// has been deleted keeps its cordon.
func (p *releasePlan) joinMachineSteps() {
	for _, last := range p.machineSteps {
		p.steps = slices.DeleteFunc(p.steps, func(step releaseStep) bool {
			return step.subject == "node/"+last.leaving && step.installation == last.installation &&
				step.window == last.window
		})
	}
	p.steps = append(p.steps, p.machineSteps...)
}
