package integration_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
)

func TestRetentionDropsOnlyFinishedHistory(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2)
	s.hook.Always(http.StatusBadRequest)
	s.book("old", object{"nodes": s.only(0), "action": "none"})
	s.book("holding", object{"nodes": s.only(1)})
	s.book("planned", object{"nodes": s.only(0), "startTime": "2099-01-01T00:00:00Z"})
	s.awaitWindow("old", "SUCCEEDED")
	s.awaitWindow("holding", "FAILED")
	harness.RunSQL(t, s.server.Options.DatabaseURL, `
		UPDATE windows SET update_time = update_time - interval '3 days', finish_time = finish_time - interval '3 days';
		LOCK events;
		INSERT INTO events (time, type, actor, subject, state, window_id, ticket, cluster_id, node, message)
		SELECT now(), 'filler', '', '', '', '', '', '', '', '' FROM generate_series(1, 4500);
		UPDATE events SET time = time - interval '3 days'`)
	s.book("recent", object{"nodes": s.only(0), "action": "none"})
	s.awaitWindow("recent", "SUCCEEDED")
	s.server.Stop()

	s.server.Options.Args = []string{"--window-retention=2d", "--event-retention=2d"}
	s.server.Start()
	s.server.Replica()

	s.server.AwaitFunc(`/v1/events?filter=type%3D"filler"`, "no old events", func(r harness.Response) bool {
		return r.Get("events.#").Int() == 0
	})
	s.server.AwaitFunc("/v1/windows", "all windows but the old one", func(r harness.Response) bool {
		return slices.Equal(slices.Sorted(slices.Values(r.Strings("windows.#.name"))),
			[]string{"windows/holding", "windows/planned", "windows/recent"})
	})
	s.server.Await(`/v1/events?filter=window%3D"recent"`, "events.#.type", "window.created")
	s.server.Await(`/v1/events?filter=window%3D"old"`, "events.#.type", "window.deleted")
	refusal := s.server.Expect(http.StatusBadRequest, http.MethodGet, "/v1/events:watch?cursor=1", nil)
	if !strings.Contains(string(refusal.Body), "CURSOR_EXPIRED") {
		t.Errorf("a cursor from before the log's start gave %s", refusal)
	}
	// The window's first events are gone, and following it starts with what is left.
	follow := userShellFor(t, s.server).start(argv("window follow planned"))
	s.server.Post("/v1/windows/planned:cancel", object{})
	follow.wait(7, "CANCELLED")
	out, err := runDrydock(t, "", nil, "serve", "--event-retention=6m", "--help")
	if err == nil || !strings.Contains(out, "at least 1h") {
		t.Errorf("a retention of minutes gave %v: %s", err, out)
	}
}
