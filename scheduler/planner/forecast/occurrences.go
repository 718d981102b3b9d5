package forecast

import (
	"cmp"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/scheduler/planner"
)

// A dense schedule is weighed only so far, which bounds a forecast's cost.
const (
	mostOccurrences     = 100
	mostOccurrenceTasks = 200_000
)

// addOccurrences adds those that could meet a booked window. Each is made only if the run gets that far.
func (r *run) addOccurrences(windows []*window) {
	spans := map[string][]recurrence.Interval{}
	for _, w := range windows {
		start := recurrence.Later(r.origin, w.spec.StartTime)
		span := recurrence.Interval{Start: start, End: cmp.Or(w.spec.EndTime, start.Add(month))}
		for _, s := range w.shares {
			spans[s.cluster.ID] = append(spans[s.cluster.ID], span)
		}
	}
	room := mostOccurrenceTasks
	for _, schedule := range r.fleet.Schedules {
		var near []recurrence.Interval
		for _, id := range r.fleet.Rules.Covered(&schedule.Window.Scope) {
			near = append(near, spans[id]...)
		}
		var model *maintenance.Booked
		for _, at := range r.occurrences(schedule, recurrence.NewSet(near...), mostOccurrences) {
			r.at(at, func() {
				if model == nil {
					model = r.trial(schedule.Window)
				}
				if room -= len(model.Tasks) + 1; room >= 0 {
					r.add(occurrence(schedule, at, model), true)
				}
			})
		}
	}
}

// occurrences lists the first starts that the schedule has yet to book, and whose windows would touch some time.
func (r *run) occurrences(schedule *maintenance.Schedule, near recurrence.Set, most int) (times []time.Time) {
	if schedule.Paused || len(near) == 0 {
		return nil
	}
	starts, err := recurrence.Parse(schedule.Rule)
	series := cmp.Or(r.fleet.Series[schedule.ID], &maintenance.Series{})
	after := series.Cursor
	for _, span := range near {
		if err != nil || len(times) >= most {
			break
		}
		after = recurrence.Later(after, span.Start.Add(-schedule.Duration))
		found, _ := starts.Between(recurrence.Interval{Start: after.Add(time.Nanosecond), End: span.End}, most)
		for _, at := range found {
			if after = at; !schedule.Skips(at) && !series.Has(at) {
				times = append(times, at)
			}
		}
	}
	return times
}

func occurrence(schedule *maintenance.Schedule, at time.Time, model *maintenance.Booked) *maintenance.Booked {
	booked := *model
	booked.Window = &maintenance.Window{
		Meta: maintenance.Meta{ID: schedule.WindowID(at)}, Spec: schedule.WindowAt(at),
		Control: maintenance.Control{Origin: maintenance.Origin{Schedule: schedule.ID}},
	}
	return &booked
}

// trial gives a spec the shares and tasks that it would get. It is not known which nodes will be current by then, or
// have a condition, so all that it picks count.
func (r *run) trial(spec maintenance.WindowSpec) *maintenance.Booked {
	spec.SkipCurrent, spec.NodeCondition = false, ""
	booked := &maintenance.Booked{Window: &maintenance.Window{Spec: spec}}
	for _, id := range r.fleet.Rules.Covered(&spec.Scope) {
		inv := inventory.New()
		for _, status := range r.fleet.Nodes[id] {
			inv.Nodes[status.Node] = &inventory.Node{Name: status.Node, Labels: status.Labels}
		}
		share := &maintenance.Share{Cluster: id, Wave: spec.WaveOf(r.fleet.Rules.Clusters[id])}
		booked.Shares = append(booked.Shares, share)
		booked.Tasks = append(booked.Tasks, planner.Resolve(booked.Window, id, inv)...)
	}
	return booked
}
