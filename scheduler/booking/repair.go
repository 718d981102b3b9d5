package booking

import (
	"context"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

// Repair books the window that a notice's rule asks for. The caller has seen the node, so the
// cluster is not asked.
func Repair(ctx context.Context, w *store.Writer, cluster *maintenance.Cluster, rule *maintenance.NoticeRule, node *inventory.Node) (*maintenance.Window, error) {
	spec := rule.Window(cluster.ID, node.Name)
	spec.Normalize(w.Now())
	if err := spec.Check(); err != nil {
		return nil, err
	}
	seen := inventory.New()
	seen.PutNode(node)
	b := &Booking{id: generateID(spec.StartTime), spec: spec, survey: &survey{clusters: []surveyed{{cluster: cluster, inventory: seen}}}}
	result, err := b.Store(ctx, w)
	if err != nil {
		return nil, err
	}
	return result.Window, nil
}
