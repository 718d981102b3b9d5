package remote

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
)

// listing is what the flags of get ask for.
type listing struct {
	resource.Query
	selector         string
	watch, noHeaders bool
}

func newGetCommand(kind *resource.Kind) *cobra.Command {
	var query listing
	cmd := &cobra.Command{
		Use: usage("get", nil), Short: "List resources, or show some by name",
		Example: `  drydock get windows --filter 'state=RUNNING' --watch
  drydock get tasks kernel-612
  drydock get clusters -l env=prod
  drydock get policies,exclusions -o yaml`,
		ValidArgsFunction: completeTarget(kind),
		RunE: connected(func(ctx context.Context, c *call, args []string) error {
			if kind == nil && len(args) > 0 && strings.Contains(args[0], ",") {
				if len(args) > 1 || query.watch || c.format == "csv" {
					return client.Exit(client.ExitInvalid, "names, --watch and -o csv go with one kind only")
				}
				return c.getKinds(ctx, strings.Split(args[0], ","), query)
			}
			t, err := parseTarget(kind, args)
			if err != nil {
				return err
			}
			return c.get(ctx, t, query)
		}),
	}
	if kind != nil {
		cmd.Use, cmd.Aliases, cmd.Short, cmd.Example = "list", []string{"get", "ls"}, "List "+kind.Plural, ""
		if kind.Parent != nil {
			cmd.Use += " [" + kind.Parent.Placeholder() + "]"
		}
	}
	addOutputFlag(cmd)
	cmd.Flags().StringVar(&query.Filter, "filter", "",
		"an AIP-160 `expression`, such as 'state=RUNNING AND labels.team=db'")
	if kind == nil || hasLabels(kind) {
		cmd.Flags().StringVarP(&query.selector, "selector", "l", "",
			"a label `selector`, such as 'env in (prod,staging),team=db'")
	}
	addSearchFlags(cmd, kind)
	cmd.Flags().StringVar(&query.OrderBy, "order-by", "",
		"a `field` to sort windows or events by, such as 'startTime desc'")
	cmd.Flags().IntVar(&query.Limit, "limit", 0, "list at most so many; of events, the latest")
	cmd.Flags().BoolVarP(&query.watch, "watch", "w", false, "go on, and print each resource again when it changes")
	cmd.Flags().BoolVar(&query.noHeaders, "no-headers", false, "leave out the table's headings")
	return cmd
}

func hasLabels(kind *resource.Kind) bool { return kind.Message.Fields().ByName("labels") != nil }

func (c *call) checkListing(t target, query listing) error {
	switch {
	case !t.kind.Named() && (c.format == "name" || len(t.names) > 0):
		return client.Exit(client.ExitInvalid, "%s have no names", t.kind.Plural)
	case query.Limit < 0:
		return client.Exit(client.ExitInvalid, "--limit must not be negative")
	case len(t.names) > 0 && (query.Query != resource.Query{} || query.selector != ""):
		return client.Exit(client.ExitInvalid,
			"--filter, --selector, --order-by and --limit are for lists, and do not go with a name")
	case query.selector != "" && !hasLabels(t.kind):
		return client.Exit(client.ExitInvalid, "%s have no labels to select by; use --filter", t.kind.Plural)
	case query.watch && t.kind.Plural == "events" && (len(t.names) > 0 || query.OrderBy != ""):
		return client.Exit(client.ExitInvalid, "a watch of events takes only --filter and --limit")
	}
	return nil
}

func (c *call) get(ctx context.Context, t target, query listing) error {
	if err := c.checkListing(t, query); err != nil {
		return err
	}
	if err := c.narrow(ctx, t, &query); err != nil {
		return err
	}
	printer := c.printer()
	printer.NoHeaders, printer.Of = query.noHeaders, t.kind.Message
	items, err := c.fetch(ctx, t, query)
	switch {
	case err != nil:
		return err
	case query.watch:
		return c.watch(ctx, t, query, printer, items)
	case len(t.names) == 1:
		return printer.Print(items...)
	case len(items) == 0 && c.format.ForPeople():
		fmt.Fprintf(c.err, "No %s found.\n", t.kind.Plural)
	}
	return printer.List(items)
}

// getKinds gives people a table for each kind, and programs one list that apply can read.
func (c *call) getKinds(ctx context.Context, kinds []string, query listing) error {
	var all []proto.Message
	for i, word := range kinds {
		t, err := parseTarget(nil, []string{word})
		if err != nil {
			return err
		}
		var items []proto.Message
		if c.format.ForPeople() {
			if i > 0 {
				fmt.Fprintln(c.out)
			}
			err = c.get(ctx, t, query)
		} else if err = cmp.Or(c.checkListing(t, query), c.narrow(ctx, t, &query)); err == nil {
			items, err = c.fetch(ctx, t, query)
		}
		if all = append(all, items...); err != nil {
			return err
		}
	}
	return c.printer().List(all)
}

func (c *call) fetch(ctx context.Context, t target, query listing) (items []proto.Message, err error) {
	if len(t.names) == 0 {
		query.Parent = t.parent
		return c.list(ctx, t.kind, query)
	}
	for _, name := range t.names {
		item, err := c.Get(ctx, t.kind, name)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

func (c *call) list(ctx context.Context, kind *resource.Kind, query listing) ([]proto.Message, error) {
	if kind.Plural == "events" && query.Limit > 0 && query.OrderBy == "" {
		query.OrderBy = "time desc"
		events, err := c.List(ctx, kind, query.Query)
		slices.Reverse(events)
		return events, err
	}
	if query.selector == "" {
		return c.List(ctx, kind, query.Query)
	}
	selector, err := labels.Parse(query.selector)
	if err != nil {
		return nil, client.Exit(client.ExitInvalid, "--selector: %w", err)
	}
	// The limit counts what is selected, which the service does not know.
	limit := query.Limit
	query.Limit = 0
	items, err := c.List(ctx, kind, query.Query)
	items = slices.DeleteFunc(items, func(item proto.Message) bool {
		labelled, ok := item.(interface{ GetLabels() map[string]string })
		return !ok || !selector.Matches(labels.Set(labelled.GetLabels()))
	})
	if limit > 0 {
		items = items[:min(limit, len(items))]
	}
	return items, err
}

// shortcuts are the lists that people ask for by their noun alone.
func shortcuts() (commands []*cobra.Command) {
	for _, kind := range resource.Kinds() {
		if own := ownShortcuts[kind.Plural]; own != nil {
			commands = append(commands, own())
		} else if hasShortcut(kind) {
			cmd := newGetCommand(kind)
			cmd.Use, cmd.Aliases = strings.Replace(cmd.Use, "list", kind.Plural, 1), nil
			commands = append(commands, cmd)
		}
	}
	return commands
}

func hasShortcut(kind *resource.Kind) bool {
	return kind.Parent != nil && kind.Parent.Plural == "clusters" || kind.Plural == "events"
}

func notFound(err error) bool { return status.Code(err) == codes.NotFound }
