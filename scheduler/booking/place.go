package booking

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/store"
)

// placement is what placing a window found across its clusters.
type placement struct {
	warnings []string
	// unseen clusters gave no nodes to look at, and empty ones have none that match.
	unseen, empty []string
	largest       int
}

// place gives the window a share in each cluster that it targets, and refuses it if it has no work.
// before is its scope until now, or nil for a new window.
func (s *survey) place(
	ctx context.Context, w *store.Writer, edit *store.Edit, rules *maintenance.Rules, before *maintenance.Scope,
) ([]string, error) {
	spec := &edit.Window.Spec
	duplicates, err := w.Clusters.Duplicates(ctx)
	if err != nil {
		return nil, err
	}
	var found placement
	targets, err := found.targets(spec, rules, duplicates)
	if err != nil {
		return nil, err
	}
	if err := s.findHomes(edit.Window, targets); err != nil {
		return nil, err
	}
	for _, id := range targets {
		seen := s.of(id)
		tasks := planner.Resolve(edit.Window, id, seen.inventory)
		found.count(id, seen, tasks)
		if before == nil {
			addTasks(edit, tasks)
		} else if !before.Covers(rules.Clusters[id]) || !hasShare(edit, id) {
			if err := reopen(ctx, edit, id, tasks); err != nil {
				return nil, err
			}
		}
		describeShare(edit, rules, id, seen.inventory)
	}
	if spec.ChangeType.WorksOnNodes() {
		err = found.checkNodes(spec, targets, !spec.StartTime.After(w.Now()))
	}
	return found.warnings, err
}

func (p *placement) warn(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

func (p *placement) targets(
	spec *maintenance.WindowSpec, rules *maintenance.Rules, duplicates map[string]string,
) ([]string, error) {
	var targets []string
	for _, id := range rules.Covered(&spec.Scope) {
		switch original, duplicate := duplicates[id]; {
		case !duplicate:
			targets = append(targets, id)
		case spec.ClusterSelector == "":
			return nil, maintenance.InvalidField("clusters", id,
				"is a second entry for the cluster "+original+", and does no work", original)
		default:
			p.warn("The cluster %s is left out, since it is a second entry for %s.", id, original)
		}
	}
	if len(targets) == 0 {
		return nil, maintenance.InvalidField("clusterSelector", spec.ClusterSelector, "matches no cluster",
			"env=prod, once a cluster has that label")
	}
	return targets, nil
}

func (p *placement) count(id string, seen surveyed, tasks []*maintenance.Task) {
	switch c := seen.cluster; {
	case c == nil:
	case unreachable(c):
		p.warn("The cluster %s cannot be reached (%s), so its part is worked out once it can.", id,
			strings.TrimSuffix(c.Status.Error, "."))
	case len(c.Status.MissingPermissions) > 0:
		p.warn("The credentials of the cluster %s lack permissions, so nothing starts there: %q.", id,
			c.Status.MissingPermissions)
	case c.Paused:
		p.warn("The cluster %s is paused, so nothing starts there.", id)
	}
	nodes := 0
	for _, task := range tasks {
		if task.Kind == maintenance.NodeTask {
			nodes++
		}
	}
	p.largest = max(p.largest, nodes)
	if seen.inventory == nil {
		p.unseen = append(p.unseen, id)
	} else if nodes == 0 {
		p.empty = append(p.empty, id)
	}
}

// checkNodes allows for the nodes that a cluster which did not answer may have.
func (p *placement) checkNodes(spec *maintenance.WindowSpec, targets []string, due bool) error {
	if spec.Together && spec.MaxUnavailable.Of(p.largest) < p.largest {
		problem := fmt.Sprintf("is less than the %d nodes that together takes at once", p.largest)
		return maintenance.InvalidField("maxUnavailable", string(spec.MaxUnavailable), problem, `"100%"`)
	}
	if len(p.empty) == len(targets) && due && spec.NodeCondition == "" && !spec.SkipCurrent {
		if spec.AllNodes {
			return maintenance.WrongField("allNodes", "finds no node in "+maintenance.Some(targets))
		}
		return maintenance.InvalidField("nodeSelector", spec.NodeSelector,
			"matches no node in "+maintenance.Some(targets), "a label that kubectl get nodes --show-labels lists")
	}
	if len(p.empty) > 0 {
		p.warn("No node matches in %s at present. The nodes are chosen again until work starts.",
			maintenance.Some(p.empty))
	}
	return nil
}

// AddToWindows gives a cluster that has just been added or relabelled a share in the windows that now select
// it, if they have not begun. before is nil for a new cluster.
func AddToWindows(ctx context.Context, w *store.Writer, before, cluster *maintenance.Cluster) error {
	ids, err := w.Windows.Selecting(ctx, cluster)
	if err != nil || len(ids) == 0 || cluster.Status.DuplicateOf != "" {
		return err
	}
	rules, err := w.PinRules(ctx)
	if err != nil {
		return err
	}
	for _, id := range ids {
		_, err := w.Windows.Edit(ctx, id, func(edit *store.Edit) error {
			window := edit.Window
			// Named nodes were placed at booking, so a newcomer's of the same name are not meant.
			if len(window.Spec.Nodes) > 0 && !hasShare(edit, cluster.ID) {
				return nil
			}
			if window.Begun() || window.Control.Cancelled ||
				before != nil && window.Spec.Covers(before) && hasShare(edit, cluster.ID) {
				return nil
			}
			describeShare(edit, rules, cluster.ID, nil)
			event := window.Event(maintenance.WindowUpdated,
				"The cluster "+cluster.ID+" now matches clusterSelector, and was added.")
			event.Cluster = cluster.ID
			edit.Record(event)
			return reopen(ctx, edit, cluster.ID, planner.Resolve(window, cluster.ID, nil))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func hasShare(edit *store.Edit, cluster string) bool {
	return slices.ContainsFunc(edit.Shares, func(share *maintenance.Share) bool { return share.Cluster == cluster })
}

// reopen starts a share, or takes up one that was finished. Tasks that are still there are left for
// the scheduler to bring in line.
func reopen(ctx context.Context, edit *store.Edit, cluster string, tasks []*maintenance.Task) error {
	edit.Share(cluster).Finished = false
	existing, err := edit.TasksIn(ctx, cluster)
	if err == nil && len(existing) == 0 {
		addTasks(edit, tasks)
	}
	return err
}

func addTasks(edit *store.Edit, tasks []*maintenance.Task) {
	for _, task := range tasks {
		edit.AddTask(task)
	}
}

func describeShare(edit *store.Edit, rules *maintenance.Rules, cluster string, inv *inventory.Inventory) {
	share := edit.Share(cluster)
	share.Wave, share.DoneTime = edit.Window.Spec.WaveOf(rules.Clusters[cluster]), time.Time{}
	share.NeedsApproval = planner.NeedsApproval(rules, edit.Window, cluster, inv)
	if inv != nil {
		share.NodesVersion = inv.NodesVersion
	}
}
