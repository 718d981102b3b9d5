package bench

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// BenchmarkFlood has one requester read the calendar of 200 daily schedules in a loop, while an
// operator cancels windows.
func BenchmarkFlood(b *testing.B) {
	results := newTable(b, "One token floods the calendar (simulated API server)")
	for _, connections := range []int{400, 700} {
		name := fmt.Sprint(connections, " connections")
		b.Run(name, func(b *testing.B) { measureFlood(b, connections, results.column(name)) })
	}
}

func measureFlood(b *testing.B, connections int, c *column) {
	const schedules, cancels = 200, 10
	_, kubeconfig := simulate(b, 1, population{nodes: 10, pods: 10})
	server := serve(b, kubeconfig)
	token := func(role string) string {
		return server.Post("/v1/tokens?tokenId="+role, object{"role": role}).Get("secret").String()
	}
	work := object{"clusters": []string{simulatedName(0)}, "nodes": []string{nodeName(1)}, "action": "none"}
	for i := range schedules {
		server.Post(fmt.Sprint("/v1/schedules?scheduleId=s", i),
			object{"cron": "0 3 * * *", "startTime": tomorrow(), "duration": "1h", "leadTime": "0s", "window": work})
	}
	work["startTime"] = tomorrow()
	for i := range cancels {
		server.Post(fmt.Sprint("/v1/windows?windowId=w", i), work)
	}

	operator, flooder := server.WithToken(token("operator")), token("requester")
	var served, refused atomic.Int64
	var flood sync.WaitGroup
	ctx, stop := context.WithCancel(b.Context())
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections}}
	for range connections {
		flood.Go(func() {
			for ctx.Err() == nil {
				request, _ := http.NewRequestWithContext(ctx, http.MethodGet, server.URL+"/v1/calendar", nil)
				request.Header.Set("Authorization", "Bearer "+flooder)
				answer, err := client.Do(request)
				if err != nil {
					continue
				}
				_, _ = io.Copy(io.Discard, answer.Body)
				if answer.Body.Close(); answer.StatusCode == http.StatusOK {
					served.Add(1)
				} else if answer.StatusCode == http.StatusTooManyRequests {
					refused.Add(1)
				}
			}
		})
	}
	var slowest time.Duration
	for i := range cancels {
		// Together the pauses outlast a lease.
		time.Sleep(2 * time.Second)
		began := time.Now()
		operator.Post(fmt.Sprintf("/v1/windows/w%d:cancel", i), object{})
		slowest = max(slowest, time.Since(began))
	}
	stop()
	flood.Wait()
	client.CloseIdleConnections()

	c.addMillis("The slowest of 10 cancels", slowest, "2 s")
	c.add("Peak memory", "%.0f MiB", peakMiB(b, server), "512 MiB")
	c.add("Leases lost", "%.0f", float64(strings.Count(server.Log(), "joins again")), "0")
	c.add("Calendars served to the flooder", "%.0f", float64(served.Load()), "")
	c.add("Its requests refused with 429", "%.0f", float64(refused.Load()), "")
}
