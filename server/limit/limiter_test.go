package limit

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// crowd is a Limiter in front of a handler that holds every request of a flooder.
type crowd struct {
	handler          http.Handler
	working, refused atomic.Int64
}

func newCrowd(t *testing.T) *crowd {
	c := &crowd{}
	hold := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Header.Get("Caller"), "flooder") {
			c.working.Add(1)
			<-t.Context().Done()
		}
	})
	c.handler = New(Capacity{ClientTimeout: time.Hour}).Guard(hold, func(r *http.Request) string {
		return r.Header.Get("Caller")
	})
	return c
}

func (c *crowd) call(ctx context.Context, caller, request string) int {
	method, path, _ := strings.Cut(request, " ")
	r, w := httptest.NewRequestWithContext(ctx, method, path, nil), httptest.NewRecorder()
	r.Header.Set("Caller", caller)
	c.handler.ServeHTTP(w, r)
	return w.Code
}

// flood returns once every request is at work, waiting or refused.
func (c *crowd) flood(t *testing.T, caller, request string, connections int) {
	var all sync.WaitGroup
	for range connections {
		all.Go(func() {
			if c.call(t.Context(), caller, request) == http.StatusTooManyRequests {
				c.refused.Add(1)
			}
		})
	}
	t.Cleanup(all.Wait)
	synctest.Wait()
}

func TestAFloodIsWeighedAndLeavesOthersAlone(t *testing.T) {
	for request, want := range map[string]struct{ working, refused int64 }{
		"GET /v1/calendar": {2, 668}, "POST /drydock.v1.CalendarService/GetCalendar": {2, 668},
		"GET /feeds/f/x.ics": {2, 668}, "GET /": {2, 668}, "GET /v1/windows/w:export": {2, 668},
		"GET /v1/windows": {8, 572}, "GET /v1/windows/w/tasks": {8, 572},
		"POST /drydock.v1.EventService/ListEvents": {8, 572}, "GET /v1/windows/patches": {128, 188},
		"POST /v1/windows": {128, 188}, "POST /v1/windows/w:cancel": {64, 636},
	} {
		t.Run(request, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := newCrowd(t)
				c.flood(t, "flooder", request, 700)
				working, refused := c.working.Load(), c.refused.Load()
				if working != want.working || refused != want.refused {
					t.Errorf("%d are at work and %d were refused, want %+v", working, refused, want)
				}
				if code := c.call(t.Context(), "operator", request); code != http.StatusOK {
					t.Errorf("another caller got %d", code)
				}
			})
		})
	}
}

func TestStoppingWorkIsNeverRefusedForOthersLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t)
		for i := range 40 {
			c.flood(t, "flooder"+strconv.Itoa(i), "POST /v1/windows", 100)
		}
		if code := c.call(t.Context(), "operator", "GET /v1/windows/w"); code != http.StatusTooManyRequests {
			t.Fatalf("the replica is not full: %d", code)
		}
		for _, request := range []string{
			"POST /v1/windows/w:cancel", "POST /drydock.v1.WindowService/PauseWindow",
			"POST /windows/w/cancel", "POST /v1/exclusions", "PATCH /v1/clusters/east",
			"DELETE /v1/tokens/flooder", "POST /v1/channels/c/releases/r:withdraw",
		} {
			if code := c.call(t.Context(), "operator", request); code != http.StatusOK {
				t.Errorf("%s got %d", request, code)
			}
		}
	})
}
