package server

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/store"
)

func (f *fixture) watch(ctx context.Context, filter, cursor string) grpc.ServerStreamingClient[v1.Event] {
	f.Helper()
	stream := got(f.events.WatchEvents(ctx, &v1.WatchEventsRequest{Filter: filter, Cursor: cursor}))(f)
	got(stream.Header())(f)
	return stream
}

// The writers outrun the tail's buffer while one watcher reads nothing and another keeps reconnecting.
func TestWatchersMissNothingUnderConcurrentCommits(t *testing.T) {
	const writers, commits, perCommit = 4, 20, 60
	overBoth(t, func(f *fixture) {
		const filter = `type = "test.*" AND node != "0"`
		steady, stalled := f.watch(f.ctx, filter, ""), f.watch(f.ctx, filter, "")
		var group sync.WaitGroup
		defer group.Wait()
		for writer := range writers {
			group.Go(func() {
				for range commits {
					request := store.Request{Actor: "test"}
					_, err := f.server.store.Write(f.ctx, request, func(w *store.Writer) ([]byte, error) {
						for range perCommit {
							w.Record(maintenance.Event{
								Type: "test.event", Node: fmt.Sprint(writer), Message: strings.Repeat("x", 200),
							})
						}
						return nil, nil
					})
					if err != nil {
						f.Error(err)
					}
				}
			})
		}
		read := func(stream grpc.ServerStreamingClient[v1.Event], n int) (cursors []string) {
			for range n {
				cursors = append(cursors, got(stream.Recv())(f).GetCursor())
			}
			return cursors
		}
		const total = (writers - 1) * commits * perCommit
		var resumed []string
		for cursor := "0"; len(resumed) < total; cursor = resumed[len(resumed)-1] {
			ctx, cancel := context.WithCancel(f.ctx)
			resumed = append(resumed, read(f.watch(ctx, filter, cursor), total/6)...)
			cancel()
		}
		group.Wait()
		stored := got(f.server.store.Events.After(f.ctx, 0, got(store.ParseEventFilter(filter))(f), 2*total))(f)
		want := fmt.Sprint(each(stored, func(e *maintenance.Event) int64 { return e.ID }))
		for name, seen := range map[string][]string{
			"resumed": resumed, "steady": read(steady, total), "stalled": read(stalled, total),
			"late": read(f.watch(f.ctx, filter, "0"), total),
		} {
			if fmt.Sprint(seen) != want {
				f.Errorf("the %s watcher saw other events than the log has", name)
			}
		}
	})
}

func TestWatchRefusalsAndShutdown(t *testing.T) {
	overBoth(t, func(f *fixture) {
		f.refused(errOf(f.watch(f.ctx, "", "99999").Recv()), "INVALID_FIELD", "past the end")
		f.refused(errOf(f.watch(f.ctx, "colour = red", "").Recv()), "INVALID_FIELD", "colour")
		f.refused(errOf(f.watch(f.Context(), "", "").Recv()), "TOKEN_MISSING")

		stream := f.watch(f.ctx, "ticket = CHG1", "")
		got(startOn(f.T, f.database).book("w", allOfEast+`, "ticket": "CHG1"`))(f)
		event := got(stream.Recv())(f)
		f.equal(fmt.Sprintln(event.GetType(), event.GetActor(), event.GetSubject(), event.GetState()),
			"window.created admin windows/w PLANNED\n")
		f.stop()
		f.refused(errOf(stream.Recv()), "SHUTTING_DOWN")
	})
}
