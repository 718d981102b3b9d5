package client

import (
	"context"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// WatchEvents hands on the events after cursor until ctx ends or each fails. It goes on where it
// left off when the service restarts.
func WatchEvents(ctx context.Context, conn *grpc.ClientConn, filter, cursor string, each func(*v1.Event) error) error {
	for {
		stream, err := v1.NewEventServiceClient(conn).WatchEvents(ctx,
			&v1.WatchEventsRequest{Filter: filter, Cursor: cursor})
		for err == nil {
			var event *v1.Event
			if event, err = stream.Recv(); err == nil {
				if err := each(event); err != nil {
					return err
				}
				cursor = event.GetCursor()
			}
		}
		if cursor == "0" && status.Code(err) == codes.OutOfRange {
			// Retention has dropped the start of the log, and the caller has seen nothing in what is left.
			if cursor, err = oldestCursor(ctx, conn); err != nil {
				return err
			}
			continue
		}
		// A proxy that cuts an idle stream leaves a status that has none of the service's details.
		if len(status.Convert(err).Details()) > 0 && !Transient(err) && !errors.Is(err, io.EOF) {
			return explain(err, Context{Server: "the service", Token: "sent"})
		}
		if err := Sleep(ctx, max(time.Second, retryAfter(err))); err != nil {
			return err
		}
	}
}

func oldestCursor(ctx context.Context, conn *grpc.ClientConn) (string, error) {
	page, err := v1.NewEventServiceClient(conn).ListEvents(ctx, &v1.ListEventsRequest{PageSize: 1})
	if len(page.GetEvents()) == 0 {
		return "", err
	}
	return page.GetEvents()[0].GetCursor(), nil
}

// Sleep waits, and fails if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return codedError{ctx.Err(), ExitInterrupted}
	case <-time.After(d):
		return nil
	}
}
