package booking

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

// Repair books the window that a notice's rule asks for. The caller has seen the node, so the
// cluster is not asked.
func Repair(
	ctx context.Context, w *store.Writer, cluster *maintenance.Cluster,
	rule *maintenance.NoticeRule, notice maintenance.Notice, node *inventory.Node,
) (*maintenance.Window, error) {
	spec := rule.Window(cluster.ID, node.Name)
	spec.Normalize(w.Now())
	if err := spec.Check(); err != nil {
		return nil, err
	}
	id, err := repairID(ctx, w, cluster.ID, notice)
	if err != nil {
		return nil, err
	}
	seen := inventory.New()
	seen.PutNode(node)
	b := &Booking{id: id, spec: spec}
	b.survey = &survey{clusters: []surveyed{{cluster: cluster, inventory: seen}}}
	result, err := b.Store(ctx, w)
	if err != nil {
		return nil, err
	}
	return result.Window, nil
}

// repairID follows from the notice. A restored database then books it under the ID that the node remembers.
func repairID(ctx context.Context, w *store.Writer, cluster string, notice maintenance.Notice) (string, error) {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", cluster, notice.Node, notice.Mark, notice.Stamp))
	for n := 1; ; n++ {
		id := fmt.Sprintf("repair-%x-%d", sum[:4], n)
		if taken, err := w.Windows.Peek(ctx, id); taken == nil {
			return id, err
		}
	}
}
