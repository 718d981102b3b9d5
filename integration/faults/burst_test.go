package faults_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
)

// The IDs here are generated, so only the requestId stands between a repeat and a second window.
func TestEachBookingOfABurstIsStoredOnceThroughCrashes(t *testing.T) {
	t.Parallel()
	for name, route := range map[string]func(*testing.T, string) string{
		"direct": func(_ *testing.T, url string) string { return url }, "through PgBouncer": startPgBouncer,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, r := pgtest.URL(t), &round{t: t}
			r.ctx, r.abort = context.WithCancelCause(t.Context())
			proxy := newDBProxy(t, route(t, url))
			server := harness.StartServer(t,
				harness.ServerOptions{Kubeconfig: unreachableClusters(t, 1), DatabaseURL: proxy.url})
			r.replicas = []*replica{{Server: server, database: proxy}}

			acknowledged := r.burst(loseCommit, func(r *round, _ *rand.Rand) {
				server.Kill()
				r.check(server.TryStart())
			})
			harness.Must(t, context.Cause(r.ctx))

			db, err := pgx.Connect(t.Context(), url)
			harness.Must(t, err)
			defer db.Close(t.Context())
			var stored map[string]string
			var created int
			harness.Must(t, db.QueryRow(t.Context(),
				`SELECT (SELECT jsonb_object_agg('windows/' || id, spec ->> 'title') FROM windows),
				count(*) FROM events WHERE type = 'window.created'`).Scan(&stored,
				&created))
			if !maps.Equal(stored, acknowledged) || created != len(stored) {
				t.Errorf("%d bookings were acknowledged, and %d are stored with %d events, or under other names",
					len(acknowledged), len(stored), created)
			}
		})
	}
}

// burst books from many clients while each fault strikes three times. It returns the titles by the
// names that the answers gave.
func (r *round) burst(faults ...func(*round, *rand.Rand)) map[string]string {
	const bookers = 16
	titles := map[string]string{}
	booked := func() int {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		return len(titles)
	}
	var traffic sync.WaitGroup
	for booker := range bookers {
		traffic.Go(func() {
			for n := 0; !r.calm.Load() && r.ctx.Err() == nil; n++ {
				title := fmt.Sprintf("b%d-%d", booker, n)
				answer := r.must(http.MethodPost, "/v1/windows?requestId="+title, object{
					"title": title, "clusters": []string{"c0"}, "allNodes": true, "startTime": "2100-01-01T00:00:00Z",
				})
				r.mutex.Lock()
				titles[answer.Get("name").String()] = title
				r.mutex.Unlock()
			}
		})
	}
	for i := range 3 * len(faults) {
		enough := booked() + 2*bookers
		r.await("more bookings", func() bool { return booked() >= enough })
		faults[i%len(faults)](r, nil)
	}
	r.calm.Store(true)
	traffic.Wait()
	return titles
}
