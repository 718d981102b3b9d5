package remote

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/proto/schema"
)

const calendarSpan = 14 * 24 * time.Hour

func calendarCommands() []*cobra.Command {
	methods := v1.File_drydock_v1_calendar_proto.Services().ByName("CalendarService").Methods()
	calendar := newQueryCommand("calendar", "List windows, occurrences, permitted hours and exclusions in time order",
		methods.ByName("GetCalendar"), "entries")
	calendar.Example = "  drydock calendar --cluster east --end 'in 30d'"
	calendar.Flags().Lookup("start-time").Usage = "Where the list starts. The default is now."
	calendar.Flags().Lookup("end-time").Usage = "Where it ends. The default is 14 days later."
	slots := newQueryCommand("slots",
		"Find the next times at which work of some length is permitted", methods.ByName("FindSlots"), "slots")
	slots.Example = "  drydock slots --cluster east --duration 4h"
	return []*cobra.Command{calendar, slots}
}

// newQueryCommand calls a method that only reads, and shows one list of its answer as a table.
func newQueryCommand(use, short string, method protoreflect.MethodDescriptor, list protoreflect.Name) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs}
	addOutputFlag(cmd)
	flags := addFieldFlags(cmd, method.Input(), nil)
	cmd.RunE = connected(func(ctx context.Context, c *call, _ []string) error {
		if c.format == "name" {
			return client.Exit(client.ExitInvalid, "%s has no -o name", cmd.CommandPath())
		}
		request := schema.New(method.Input())
		if _, err := flags.fill(request); err != nil {
			return err
		}
		if span, ok := request.(*v1.GetCalendarRequest); ok {
			span.StartTime = cmp.Or(span.GetStartTime(), timestamppb.Now())
			span.EndTime = cmp.Or(span.GetEndTime(), timestamppb.New(span.GetStartTime().AsTime().Add(calendarSpan)))
		}
		reply, err := c.Call(ctx, method, request)
		if err != nil {
			return err
		}
		if c.warn(reply); !c.format.ForPeople() {
			return c.printer().Print(reply)
		}
		var rows []proto.Message
		items := reply.ProtoReflect().Get(method.Output().Fields().ByName(list)).List()
		for i := range items.Len() {
			rows = append(rows, items.Get(i).Message().Interface())
		}
		if len(rows) == 0 {
			fmt.Fprintf(c.err, "No %s found.\n", list)
		}
		zone, err := flags.zoneOf(nil)
		if err != nil {
			return err
		}
		render.Rows(c.out, rows, "", c.format == "wide", zone)
		return nil
	})
	return cmd
}
