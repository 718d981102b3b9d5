package remote

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	"github.com/drydock-k8s/drydock/internal/filter"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/timetext"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// ownShortcuts are written by hand, and take the place of a kind's plain list.
var ownShortcuts = map[string]func() *cobra.Command{
	"workloads": newWorkloadsCommand, "namespaces": newNamespacesCommand,
}

func newWorkloadsCommand() *cobra.Command {
	var namespaces []string
	var cluster string
	cmd := &cobra.Command{
		Use: "workloads", Short: "List workloads, with when maintenance moves them and what holds that up",
		Example: "  drydock workloads -n shop", Args: cobra.NoArgs,
		RunE: connected(func(ctx context.Context, c *call, _ []string) error {
			if err := maintenance.CheckNamespaces("--namespace", namespaces); err != nil {
				return client.Invalid(err)
			}
			terms := make([]string, len(namespaces))
			for i, namespace := range namespaces {
				terms[i] = filter.Equals("namespace", namespace)
			}
			items, err := c.listAcross(ctx, "workloads", cluster, strings.Join(terms, " OR "))
			switch {
			case err != nil:
				return err
			case c.format.ForPeople():
				return c.showWorkloads(items)
			default:
				return c.printer().List(items)
			}
		}),
	}
	addOutputFlag(cmd)
	cmd.Flags().StringSliceVarP(&namespaces, "namespace", "n", nil, "keep to these `namespaces`")
	cmd.Flags().StringVar(&cluster, "cluster", "", "keep to this `cluster`")
	return cmd
}

func newNamespacesCommand() *cobra.Command {
	var cluster string
	cmd := &cobra.Command{
		Use: "namespaces", Short: "List namespaces, with those that delay maintenance most first", Args: cobra.NoArgs,
		RunE: connected(func(ctx context.Context, c *call, _ []string) error {
			if c.format == "name" {
				return client.Exit(client.ExitInvalid, "namespaces have no -o name")
			}
			items, err := c.listAcross(ctx, "namespaces", cluster, "")
			if err != nil {
				return err
			}
			return c.printer().List(items)
		}),
	}
	addOutputFlag(cmd)
	cmd.Flags().StringVar(&cluster, "cluster", "", "keep to this `cluster`")
	return cmd
}

// listAcross lists in one cluster, or in all for "".
func (c *call) listAcross(ctx context.Context, plural, cluster, where string) ([]proto.Message, error) {
	kind, err := resource.Find(plural)
	if err != nil {
		return nil, err
	}
	parent := "clusters/" + cmp.Or(maintenance.IDIn("clusters", cluster), "-")
	items, err := c.List(ctx, kind, resource.Query{Parent: parent, Filter: where})
	if err == nil && len(items) == 0 && c.format.ForPeople() {
		fmt.Fprintf(c.err, "No %s found.\n", plural)
	}
	return items, err
}

// showWorkloads has a row for each move that is to come, or else for the latest. -o wide has them all. What needs a
// sentence follows the table.
func (c *call) showWorkloads(items []proto.Message) error {
	rows := [][]string{strings.Fields("CLUSTER NAMESPACE WORKLOAD WINDOW STATE PODS FROM UNTIL SHORT WAITING")}
	var notes []string
	for _, item := range items {
		w, _ := item.(*v1.Workload)
		name, moves := w.GetKind()+"/"+w.GetWorkload(), w.GetMoves()
		note := func(text string) { notes = append(notes, render.Line(w.GetCluster()+" "+name+": "+text)) }
		if len(moves) == 0 {
			moves = []*v1.Workload_Move{nil}
		}
		for _, mistake := range w.GetMistakes() {
			note(mistake)
		}
		for i, m := range moves {
			if i > 0 && m.GetEndTime() != nil && c.format != "wide" {
				break
			}
			rows = append(rows, append([]string{w.GetCluster(), w.GetNamespace(), name}, moveCells(m)...))
			for _, b := range m.GetBlockers() {
				if b.GetSubject() != "" {
					note(b.GetMessage())
				}
			}
			for _, override := range m.GetOverrides() {
				note(override)
			}
		}
	}
	if len(items) == 0 {
		return nil
	}
	err := new(render.Table).Write(c.out, rows)
	if len(notes) > 0 {
		fmt.Fprintf(c.out, "\n%s\n", strings.Join(notes, "\n"))
	}
	return err
}

func moveCells(m *v1.Workload_Move) []string {
	if m == nil {
		return make([]string, 7)
	}
	local := func(t *timestamppb.Timestamp) string {
		if t == nil {
			return ""
		}
		return t.AsTime().Local().Format(time.RFC3339)
	}
	var short, waiting string
	if m.GetPodsMoved() > 0 && m.GetShortSince() == nil {
		short = timetext.FormatDuration(m.GetShortDuration().AsDuration())
	}
	if blockers := m.GetBlockers(); len(blockers) > 0 {
		waiting = blockers[0].GetReason()
	}
	return []string{
		m.GetWindow(), m.GetState().String(),
		fmt.Sprintf("%d/%d", m.GetPodsMoved(), m.GetPodsMoved()+m.GetPodsToMove()),
		local(cmp.Or(m.GetStartTime(), m.GetForecast().GetStartTime())),
		local(cmp.Or(m.GetEndTime(), m.GetForecast().GetEndTime())), short, waiting,
	}
}
