package server

import (
	"log/slog"
	"net"
	"slices"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/store"
)

// BenchmarkThousandWatchers times each event from the start of its transaction to each watcher's
// receipt. Every watcher has a connection of its own, and shares the process with the server.
func BenchmarkThousandWatchers(b *testing.B) {
	const watchers = 1000
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	db, err := store.Open(b.Context(), store.Options{URL: pgtest.URL(b), Key: make([]byte, 32)})
	must(err)
	b.Cleanup(db.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	ended := make(chan error, 1)
	go func() {
		config := Config{Store: db, AdminToken: testToken, Log: slog.New(slog.DiscardHandler)}
		ended <- New(config).Serve(b.Context(), listener)
	}()
	b.Cleanup(func() {
		if err := <-ended; err != nil {
			b.Error(err)
		}
	})

	received := make(chan time.Duration, watchers)
	for range watchers {
		conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
		must(err)
		b.Cleanup(func() { _ = conn.Close() })
		stream, err := v1.NewEventServiceClient(conn).WatchEvents(bearing(b.Context(), testToken),
			&v1.WatchEventsRequest{})
		must(err)
		must(errOf(stream.Header()))
		go func() {
			for event, err := stream.Recv(); err == nil; event, err = stream.Recv() {
				received <- time.Since(event.GetTime().AsTime())
			}
		}()
	}
	var delays []time.Duration
	for b.Loop() {
		must(errOf(db.Write(b.Context(), store.Request{Actor: "admin"}, func(w *store.Writer) ([]byte, error) {
			w.Record(maintenance.Event{Type: maintenance.WindowUpdated, Message: "The window was edited: title."})
			return nil, nil
		})))
		for range watchers {
			delays = append(delays, <-received)
		}
	}
	slices.Sort(delays)
	b.ReportMetric(delays[len(delays)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(delays[len(delays)*99/100].Seconds()*1000, "p99-ms")
}
