package remote

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/proto/schema"
)

const pollInterval = time.Second

// watch polls everything but events, because blockers and nodes change without an event.
func (c *call) watch(
	ctx context.Context, t target, query listing, printer *render.Printer, items []proto.Message,
) error {
	if t.kind.Plural == "events" {
		cursor := "0"
		if len(items) > 0 {
			cursor = schema.Text(items[len(items)-1], "cursor")
		}
		if err := printer.Print(items...); err != nil {
			return err
		}
		return client.WatchEvents(ctx, c.Conn, query.Filter, cursor, func(event *v1.Event) error {
			return printer.Print(event)
		})
	}
	columns := render.ColumnsOf(t.kind.Message, c.format == "wide")
	link := outage{out: c.err}
	// The first list has had its notes.
	c.Notes = nil
	for shown := map[string]proto.Message{}; ; {
		now := map[string]proto.Message{}
		var changed []proto.Message
		for _, item := range items {
			name := cmp.Or(schema.Text(item, "name"), strings.Join(columns.Row(item), " "))
			now[name] = item
			if old := shown[name]; old == nil || !proto.Equal(old, item) &&
				(!c.format.ForPeople() || !slices.Equal(columns.Row(old), columns.Row(item))) {
				changed = append(changed, item)
			}
		}
		if err := printer.Print(changed...); err != nil {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(shown)) {
			if now[name] == nil {
				fmt.Fprintln(c.err, render.Line(name), "is no longer listed")
			}
		}
		if shown = now; client.Sleep(ctx, pollInterval*time.Duration(1+len(items)/500)) != nil {
			return ctx.Err()
		}
		if fresh, err := c.fetch(ctx, t, query); !link.tolerates(err) {
			return err
		} else if err == nil {
			items = fresh
		}
	}
}
