package remote

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	"github.com/drydock-k8s/drydock/proto/schema"
)

const (
	describedChildren = 50
	describedEvents   = 15
)

func newDescribeCommand(kind *resource.Kind) *cobra.Command {
	cmd := &cobra.Command{
		Use: usage("describe", kind), Short: "Show resources in full, with what they wait for and their latest events",
		ValidArgsFunction: completeTarget(kind),
		RunE: connected(func(ctx context.Context, c *call, args []string) error {
			t, err := parseTarget(kind, args)
			if err != nil {
				return err
			}
			items, err := c.fetch(ctx, t, listing{})
			switch {
			case err != nil:
				return err
			case !c.format.ForPeople() && len(t.names) == 1:
				return c.printer().Print(items...)
			case !c.format.ForPeople():
				return c.printer().List(items)
			case len(items) == 0:
				fmt.Fprintf(c.err, "No %s found.\n", t.kind.Plural)
			}
			for i, item := range items {
				if i > 0 {
					fmt.Fprintln(c.out)
				}
				if err := c.describe(ctx, t.kind, item); err != nil {
					return err
				}
			}
			return nil
		}),
	}
	if kind != nil {
		cmd.Use, cmd.Aliases, cmd.Short = usage("show",
			kind), []string{"describe"}, "Show "+kind.Plural+" in full, with their latest events"
	}
	addOutputFlag(cmd)
	return cmd
}

func (c *call) describe(ctx context.Context, kind *resource.Kind, item proto.Message) error {
	render.Describe(c.out, item)
	name := schema.Text(item, "name")
	// The live views below a cluster are left out, so that one that is down can still be described.
	for _, child := range resource.Kinds() {
		if child.Parent != kind || kind.Plural == "clusters" {
			continue
		}
		children, err := c.List(ctx, child, resource.Query{Parent: name, Limit: describedChildren + 1})
		if err != nil {
			return err
		}
		c.section(string(child.Message.Name())+"s:", children[:min(len(children), describedChildren)])
		if len(children) > describedChildren {
			fmt.Fprintf(c.out, "  For the rest: drydock get %s %s\n", child.Plural, resource.Short(name))
		}
	}
	filter := "subject=" + strconv.Quote(name)
	if kind.Plural == "windows" {
		filter = windowFilter(name)
	}
	events, err := c.list(ctx, mustFind("events"),
		listing{Query: resource.Query{Filter: filter, Limit: describedEvents}})
	c.section("Events:", events)
	return err
}

func (c *call) section(heading string, items []proto.Message) {
	if len(items) > 0 {
		fmt.Fprintln(c.out, heading)
		render.Rows(c.out, items, "  ", c.format == "wide", time.Local)
	}
}

func windowFilter(name string) string { return "window=" + strconv.Quote(resource.Short(name)) }
