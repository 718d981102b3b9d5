package owners

import (
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// longestShortage is when a workload that has not got its pods back is no longer followed.
const longestShortage = 24 * time.Hour

var never time.Time

// countShortage pairs each eviction of a ready replica with the next replica that became ready. The times are the
// pods' own, so the answer does not depend on when the survey looks. moved is in order.
func (v *survey) countShortage(w *workload, m *maintenance.Move, moved []*maintenance.MovedPod) {
	var losses, arrivals []time.Time
	for _, pod := range moved {
		if !pod.ReadyTime.IsZero() && pod.Time.After(m.Counted) {
			losses, arrivals = append(losses, pod.Time), append(arrivals, pod.ReadyTime)
		}
	}
	if m.ShortSince = never; len(losses) == 0 {
		return
	}
	ready := 0
	for _, pod := range w.pods {
		// The eviction is stored, and the watch has yet to show it.
		if pod.Ready && !slices.ContainsFunc(moved, func(m *maintenance.MovedPod) bool { return m.UID == pod.UID }) {
			ready, arrivals = ready+1, append(arrivals, pod.ReadyTime())
		}
	}
	slices.SortFunc(arrivals, time.Time.Compare)
	wanted, known := v.Inventory.Replicas[w.Key()]
	var short []recurrence.Interval
	arrived := m.Arrived
	for _, loss := range losses {
		at := slices.IndexFunc(arrivals, func(t time.Time) bool {
			return !t.Before(loss.Truncate(pass.Grain)) && t.After(m.Arrived)
		})
		switch {
		case at >= 0:
			arrived, arrivals = arrivals[at], arrivals[at+1:]
			short = append(short, recurrence.Interval{Start: loss, End: arrived})
		case known && ready >= wanted:
			// It has been scaled down, and misses nothing.
		case v.Now.Sub(loss) < longestShortage && (known || w.Pods > 0 || v.Now.Sub(loss) < time.Minute):
			m.ShortSince = losses[0]
			return
		case known || w.Pods > 0:
			short = append(short, recurrence.Interval{Start: loss, End: loss.Add(longestShortage)})
		}
	}
	m.ShortDuration += recurrence.NewSet(short...).Total().Round(pass.Grain)
	m.Counted, m.Arrived = losses[len(losses)-1], arrived
}
