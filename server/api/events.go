package api

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/apierror"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/server/eventlog"
	"github.com/drydock-k8s/drydock/store"
)

// CursorHeader tells a watcher where its stream begins.
const CursorHeader = "drydock-cursor"

type eventService struct {
	v1.UnimplementedEventServiceServer
	store    *store.Store
	tail     *eventlog.Tail
	stopping <-chan struct{}
}

func (s *eventService) GetEvent(ctx context.Context, req *v1.GetEventRequest) (*v1.Event, error) {
	id, err := strconv.ParseInt(maintenance.IDIn("events", req.GetName()), 10, 64)
	if err != nil {
		return nil, maintenance.InvalidField("name", req.GetName(), "is not the name of an event", "events/42")
	}
	event, err := s.store.Events.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	return eventToProto(event), nil
}

func (s *eventService) ListEvents(ctx context.Context, req *v1.ListEventsRequest) (*v1.ListEventsResponse, error) {
	page, err := s.store.Events.List(ctx, queryOf(req))
	return &v1.ListEventsResponse{Events: each(page.Items, eventToProto), NextPageToken: page.Next}, err
}

func (s *eventService) WatchEvents(req *v1.WatchEventsRequest, stream grpc.ServerStreamingServer[v1.Event]) error {
	ctx := stream.Context()
	if err := CheckRequest(req); err != nil {
		return err
	}
	if err := NameClusters(ctx, s.store, req); err != nil {
		return err
	}
	filter, err := store.ParseEventFilter(req.GetFilter())
	if err != nil {
		return err
	}
	head, err := s.store.Events.LastID(ctx)
	if err != nil {
		return err
	}
	cursor, err := parseCursor(req.GetCursor(), head)
	if err != nil {
		return err
	}
	if err := eventlog.CheckRetained(ctx, s.store, cursor); err != nil {
		return err
	}
	defer s.tail.Join(head)()
	if err := stream.SendHeader(metadata.Pairs(CursorHeader, strconv.FormatInt(cursor, 10))); err != nil {
		return err
	}
	for {
		events, next, grown, err := s.tail.Read(ctx, cursor, filter)
		if err != nil {
			return err
		}
		if err := s.send(ctx, stream, events); err != nil {
			return err
		}
		cursor = next
		select {
		case <-grown:
		case <-s.stopping:
			return apierror.ErrStopping
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// send works out the watcher's reach each time, since labels change while a stream is open.
func (s *eventService) send(
	ctx context.Context, stream grpc.ServerStreamingServer[v1.Event], events []*maintenance.Event,
) error {
	if len(events) == 0 {
		return nil
	}
	reach, err := auth.PrincipalOf(ctx).Reach(ctx, s.store)
	for _, event := range events {
		if err = cmp.Or(err, ctx.Err()); err == nil && reach.Sees(event) {
			err = stream.Send(eventToProto(event))
		}
	}
	return err
}

func parseCursor(text string, head int64) (int64, error) {
	if text == "" {
		return head, nil
	}
	cursor, err := strconv.ParseInt(maintenance.IDIn("events", text), 10, 64)
	switch {
	case err != nil || cursor < 0:
		return 0, maintenance.InvalidField("cursor", text,
			"is not a cursor", `the cursor of the last event seen, or "0"`)
	case cursor > head:
		// Waiting for the log to get there would skip everything on the way.
		return 0, maintenance.InvalidField("cursor", text,
			"is past the end of the log, as after a restore from a backup", fmt.Sprintf(`"%d", the newest`, head))
	default:
		return cursor, nil
	}
}

func eventToProto(e *maintenance.Event) *v1.Event {
	cursor := strconv.FormatInt(e.ID, 10)
	return &v1.Event{
		Name: "events/" + cursor, Cursor: cursor, Time: timeToProto(e.Time), Type: string(e.Type), Actor: e.Actor,
		Subject: e.Subject, State: e.State, Window: e.Window, Ticket: e.Ticket, Cluster: e.Cluster,
		Node: e.Node, Message: e.Message, Changes: each(e.Changes, fieldChangeToProto), Settings: e.Settings,
		Forecast: forecastToProto(e.Forecast), Workloads: e.Workloads,
	}
}
