package server

import (
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

func TestAPostponedOccurrenceGoesBehindTheNext(t *testing.T) {
	t.Parallel()
	a := startTimeAPI(t)
	first := time.Now().UTC().Add(time.Hour).Truncate(time.Second)
	one, two := occurrenceID("s", first), occurrenceID("s", first.AddDate(0, 0, 1))
	awaitQueue := func(ahead, behind string) {
		t.Helper()
		after := func(id string) string {
			detail, err := a.db.Windows.Get(t.Context(), id)
			a.must(err)
			return detail.Window.Control.Origin.After
		}
		pending := func() bool { return after(ahead) != "" || after(behind) != ahead }
		for deadline := time.Now().Add(5 * time.Minute); pending(); time.Sleep(50 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%s waits for %q and %s for %q; want the second to wait for the first",
					ahead, after(ahead), behind, after(behind))
			}
		}
	}
	a.ok("POST /v1/schedules?scheduleId=s", dailyFrom(first, `, "leadTime": "2d"`))
	a.await("GET /v1/schedules/s", "windows", "windows/"+one+" windows/"+two)
	awaitQueue(one, two)

	moved := first.Add(30 * time.Hour)
	a.ok("PATCH /v1/windows/"+one,
		`{"startTime": "`+maintenance.Stamp(moved)+`", "endTime": "`+maintenance.Stamp(moved.Add(time.Hour))+`"}`)
	// This stands in for the start of the second, at which the series looks again.
	_, err := a.db.Write(t.Context(), store.Request{Actor: "admin"}, func(w *store.Writer) ([]byte, error) {
		_, series, err := w.Schedules.LockSeries(t.Context(), "s")
		if err != nil {
			return nil, err
		}
		return nil, w.Schedules.SaveSeries(t.Context(), "s", series, w.Now())
	})
	a.must(err)
	awaitQueue(two, one)
}
