package booking

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/client-go/dynamic"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/provider/clusterapi"
	"github.com/drydock-k8s/drydock/store"
)

// providerAnswer is what a cluster's provider said of its nodes, or why it did not.
type providerAnswer struct {
	obstacles maintenance.Obstacles
	err       error
}

// askProvider returns nil where there is nothing to ask.
func (b *Booker) askProvider(ctx context.Context, spec *maintenance.WindowSpec, seen *surveyed) *providerAnswer {
	id := seen.cluster.Provider.Management()
	if !spec.Strategy.Provided() || id == "" || seen.inventory == nil {
		return nil
	}
	p := clusterapi.Provider{
		Owner:   clusterapi.Owner{Installation: b.store.Installation(), Cluster: seen.cluster.ID},
		Nodes:   func() map[string]*inventory.Node { return seen.inventory.Nodes },
		Cluster: func() string { return seen.cluster.Status.ProviderCluster },
		Connect: func(ctx context.Context) (dynamic.Interface, error) {
			// An admin has named the management cluster, which the caller need not be able to see.
			management, err := b.store.Clusters.Get(store.WithReach(ctx, nil), id)
			if err != nil {
				return nil, err
			}
			client, err := b.clients.get(management)
			if err != nil {
				return nil, err
			}
			return client.Dynamic()
		},
	}
	obstacles, err := p.Obstacles(ctx)
	return &providerAnswer{obstacles, err}
}

// checkProviders refuses a window with a node that its cluster's provider cannot take. With warnOnly the window is
// booked, and such a node waits with a blocker.
func (s *survey) checkProviders(w *maintenance.Window, warnOnly bool) (warnings []string, err error) {
	strategy := &w.Spec.Strategy
	if !strategy.Provided() {
		return nil, nil
	}
	field := "strategy." + string(strategy.Kind)
	for _, seen := range s.clusters {
		id := seen.cluster.ID
		switch problem := s.obstacle(w, &seen); {
		case seen.cluster.Status.DuplicateOf != "":
		case seen.cluster.Provider.Management() == "" && !warnOnly && strategy.Kind != maintenance.Remove:
			return nil, maintenance.WrongField(field+".provision", "is required, as is retire, since cluster "+id+
				" has no provider: the IDs of the actions that add and remove a node")
		case seen.provider != nil && seen.provider.err != nil:
			warnings = append(warnings, "Nothing starts in "+id+" until its Machines can be read. "+
				clusterapi.Describe(seen.provider.err))
		case problem != "" && !warnOnly:
			return nil, maintenance.Refuse(maintenance.WrongState, "PROVIDER_NOT_READY",
				"%s cannot take %s", field, problem).On(field)
		case problem != "":
			warnings = append(warnings, "The window cannot yet take "+problem+".")
		}
	}
	return warnings, nil
}

// obstacle names the first of the window's nodes in a cluster that has one, and the others that do.
func (s *survey) obstacle(w *maintenance.Window, seen *surveyed) string {
	if seen.cluster.Provider.Management() == "" {
		return "the nodes of cluster " + seen.cluster.ID + ", which has no provider"
	}
	if seen.provider == nil || seen.provider.err != nil {
		return ""
	}
	var first string
	var others []string
	for _, node := range s.nodesOf(w, seen.cluster.ID) {
		if why := seen.provider.obstacles.To(&w.Spec.Strategy, node.Name); why != "" && first == "" {
			first = fmt.Sprintf("node %s of cluster %s: %s", node.Name, seen.cluster.ID, why)
		} else if why != "" {
			others = append(others, node.Name)
		}
	}
	if len(others) > 0 {
		first += "; nor can it take " + maintenance.Some(others)
	}
	return first
}

// Removal books the window that lets a held deletion go on, unless there has been one.
func Removal(ctx context.Context, db *store.Store, cluster string, deletion clusterapi.Deletion) error {
	node, id := deletion.Node, "delete-"+strings.ReplaceAll(deletion.MachineUID, "-", "")
	return db.Transact(ctx, "server:cluster-api", func(w *store.Writer) error {
		if booked, err := w.Windows.Peek(ctx, id); booked != nil || err != nil {
			return err
		}
		rules, err := w.PinRules(ctx)
		if err != nil || rules.Clusters[cluster] == nil {
			return err
		}
		seen := inventory.New()
		seen.PutNode(node)
		b := &Booking{id: id, spec: maintenance.WindowSpec{
			Title: "Deletion of " + node.Name, Reason: "MachineDeletion",
			Message: "Cluster API is deleting Machine " + deletion.Machine + ".",
			Scope:   maintenance.Scope{Clusters: []string{cluster}}, Nodes: []string{node.Name},
			Strategy: maintenance.Strategy{Kind: maintenance.Remove},
		}}
		b.spec.Normalize(w.Now())
		b.options.Automatic = true
		b.survey = &survey{clusters: []surveyed{{cluster: rules.Clusters[cluster], inventory: seen}}}
		_, err = b.Store(ctx, w)
		return err
	})
}
