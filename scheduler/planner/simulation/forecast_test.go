package simulation

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
	"github.com/drydock-k8s/drydock/scheduler/planner/forecast"
)

var (
	forecasts    = flag.Uint64("forecasts", 100, "how many histories to hold the forecast to")
	forecastSeed = flag.Uint64("forecast-seed", 0, "forecast only this history, and print its trace")
	erratic      = flag.Bool("erratic", false, "let each run of an action take its own time")
)

func TestTheForecastComesTrue(t *testing.T) {
	t.Parallel()
	var errs []float64
	var worst []string
	for seed := uint64(1); seed <= *forecasts; seed++ {
		w := newWorld(seed)
		if *forecastSeed != 0 {
			w, seed = newWorld(*forecastSeed), *forecasts
			w.log = func(_ bool, line string) { fmt.Println(line) }
		}
		if miss, judged := w.forecastError(); judged {
			if errs = append(errs, miss); math.Abs(miss) > 0.25 {
				worst = append(worst, fmt.Sprintf("%d:%+.0f%%", seed, 100*miss))
			}
		}
	}
	if len(errs) == 0 {
		t.Fatal("no history could be judged")
	}
	for i := range errs {
		errs[i] = math.Abs(errs[i])
	}
	slices.Sort(errs)
	at := func(share float64) float64 { return 100 * errs[int(share*float64(len(errs)-1))] }
	t.Logf("%d histories: median %.1f%%, 90th percentile %.1f%%, 99th %.1f%%, worst %.1f%%; %d beyond 25%%: %v",
		len(errs), at(0.5), at(0.9), at(0.99), at(1), len(worst), worst)
	if at(0.5) > 5 || at(0.9) > 25 {
		t.Errorf("the median error is %.1f%% and the 90th percentile %.1f%%, want 5%% and 25%% at most",
			at(0.5), at(0.9))
	}
}

// forecastError plays a history without faults twice, and says by what part of its working time the second's end
// differs from the forecast that was made at booking. One that needs a person or has an unknown is not judged.
func (w *world) forecastError() (miss float64, judged bool) {
	for _, id := range []string{"east", "north", "west"}[:pick(w, 1, 1, 1, 1, 2, 2, 3)] {
		w.populate(w.addCluster(id))
	}
	for _, f := range w.features {
		if f.setUp != nil && f != &channels {
			f.setUp(w)
		}
	}
	if script, fates := w.script, map[string]fate{}; !*erratic {
		w.script = func(run effect.RunAction) fate {
			if fates[run.Action.ID] == "" {
				fates[run.Action.ID] = script(run)
			}
			return fates[run.Action.ID]
		}
		w.report = func(effect.RunAction) map[string]string { return map[string]string{rebootOutput: "true"} }
	}
	w.runTo(2 * time.Minute)
	for i := range pick(w, 1, 1, 2) {
		w.bookAny("first" + strconv.Itoa(i))
	}
	first := w.store.records
	if w.runTo(time.Hour); slices.ContainsFunc(first, (*record).unfinished) {
		return 0, false
	}
	for i, r := range first {
		spec, later := r.window.Spec, w.now.Sub(r.window.CreateTime)
		for _, at := range []*time.Time{&spec.StartTime, &spec.EndTime, &spec.Deadline} {
			if !at.IsZero() {
				*at = at.Add(later)
			}
		}
		if w.store.book("second"+strconv.Itoa(i), spec) != nil {
			return 0, false
		}
	}
	made, second := forecast.Run(w.fleet(), w.now), w.store.records[len(first):]
	for id, f := range made {
		if w.say("%s is forecast: %s", id, asJSON{f}); len(f.Unknowns) > 0 {
			return 0, false
		}
	}
	if w.runTo(2 * time.Hour); slices.ContainsFunc(second, (*record).unfinished) {
		return 0, false
	}
	var begin, end, expected time.Time
	for _, r := range second {
		if status := r.window.Status; status.Progress.Succeeded > 0 {
			if begin.IsZero() || status.BeginTime.Before(begin) {
				begin = status.BeginTime
			}
			end = recurrence.Later(end, status.FinishTime)
			expected = recurrence.Later(expected, made[r.window.ID].EndTime)
		}
	}
	return expected.Sub(end).Seconds() / end.Sub(begin).Seconds(), end.Sub(begin) > time.Second
}

func (w *world) runTo(end time.Duration) {
	w.runUntil(end)
	w.now = epoch.Add(end)
}

func (r *record) unfinished() bool { return r.window.State != maintenance.WindowSucceeded }

// asItIs needs no loop, since the cluster's may have crashed or be blind.
func (c *cluster) asItIs() *planner.Snapshot {
	return (&loop{c: c, cache: c.truth, outdated: true}).snapshot()
}

func (w *world) fleet() *maintenance.Fleet {
	fleet := &maintenance.Fleet{
		Rules: w.store.rules, Nodes: map[string][]*maintenance.NodeStatus{}, Disruptions: w.store.disruptions,
	}
	for _, c := range w.clusters {
		for _, status := range planner.NodeStatuses(c.asItIs(), w.now) {
			fleet.Nodes[c.id] = append(fleet.Nodes[c.id], &status)
		}
	}
	for _, r := range w.store.records {
		booked := &maintenance.Booked{Window: r.window, Shares: r.shares, Tasks: r.allTasks()}
		if !r.open() {
			fleet.Past = append(fleet.Past, booked)
			continue
		}
		for _, share := range r.shares {
			snapshot := w.cluster(share.Cluster).asItIs()
			booked.Preflights = append(booked.Preflights, planner.Preflight(snapshot, r.window, w.now))
		}
		fleet.Open = append(fleet.Open, booked)
	}
	return fleet
}
