package scheduler

import (
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

func TestOnlyAFastBurstOfLaterWindowsGathersForLong(t *testing.T) {
	now := time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)
	startingIn := func(d time.Duration) store.Workload {
		return store.Workload{"w": {Window: &maintenance.Window{Spec: maintenance.WindowSpec{StartTime: now.Add(d)}}}}
	}
	var b burst
	const ms = time.Millisecond
	for i, turn := range []struct {
		after       time.Duration
		found       int
		start, want time.Duration
	}{
		{0, 500, time.Hour, 0},
		{10 * ms, 9, time.Hour, 0},
		{10 * ms, 9, time.Hour, 0},
		{10 * ms, 1, time.Hour, 200 * ms},
		{200 * ms, 3, time.Hour, 600 * ms},
		{600 * ms, 50, time.Hour, 1000 * ms},
		{1000 * ms, 50, 900 * ms, 200 * ms},
		{200 * ms, 50, -time.Hour, 200 * ms},
		{900 * ms, 0, time.Hour, 100 * ms},
		{100 * ms, 0, time.Hour, 0},
		{100 * ms, 1, time.Hour, 200 * ms},
		{401 * ms, 50, time.Hour, 0},
	} {
		if now = now.Add(turn.after); turn.found > 0 {
			b.note(now, turn.found)
		}
		if got := b.rest(now, startingIn(turn.start)); got != turn.want {
			t.Errorf("turn %d rests for %v, want %v", i, got, turn.want)
		}
	}
}
