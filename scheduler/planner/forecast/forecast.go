// Package forecast says when each task, wave and window will start and end, by running the planner's rules forward in
// time for the whole fleet. It is pure.
//
// It steps from one start or end to the next, and so needs no pods: a drain's length comes from the preflight's model
// of the budgets, and all other lengths from tasks that have succeeded. The simulation holds it to the planner.
package forecast

import (
	"container/heap"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// run is one forecast in the making.
type run struct {
	fleet *maintenance.Fleet
	// origin is the present, and now the time that the run has reached.
	origin, now time.Time
	agenda      agenda
	serial      int

	hours    *hours
	history  history
	clusters map[string]*cluster
	// stirred are the clusters in which something may be able to start, and queued those that wait for other clusters.
	stirred, queued []*cluster
	// left counts the booked windows that have not ended.
	left int
}

func newRun(fleet *maintenance.Fleet, now time.Time) *run {
	return &run{fleet: fleet, origin: now, now: now, hours: newHours(now), clusters: map[string]*cluster{}}
}

// Run forecasts the fleet's unfinished windows. The answer is by their IDs.
func Run(fleet *maintenance.Fleet, now time.Time) map[string]*maintenance.WindowForecast {
	r := newRun(fleet, now)
	r.history = newHistory(fleet)
	var windows []*window
	for _, booked := range fleet.Open {
		r.noteFailures(booked)
	}
	for _, booked := range fleet.Open {
		if !booked.State.Final() {
			windows = append(windows, r.add(booked, false))
		}
	}
	r.addOccurrences(windows)
	for r.left > 0 && len(r.agenda) > 0 {
		r.step()
	}
	forecasts := make(map[string]*maintenance.WindowForecast, len(windows))
	for _, w := range windows {
		forecasts[w.ID] = w.report()
	}
	return forecasts
}

// step lets all happen that is due next, and then starts what can start.
func (r *run) step() {
	for r.now = r.agenda[0].at; len(r.agenda) > 0 && !r.agenda[0].at.After(r.now); {
		due, _ := heap.Pop(&r.agenda).(event)
		due.do()
	}
	stirred := r.stirred
	r.stirred = nil
	for _, c := range stirred {
		c.stirred = false
		c.admit()
	}
	// A cluster that has a place among a policy's maxClusters keeps it while it has more to start.
	if slices.ContainsFunc(stirred, (*cluster).idle) {
		queued := r.queued
		r.queued = nil
		for _, c := range queued {
			c.queued = false
			c.admit()
		}
	}
}

// at schedules something. Things that are due at one time happen in the order in which they were scheduled.
func (r *run) at(t time.Time, do func()) {
	if r.serial++; t.Before(r.now) {
		t = r.now
	}
	heap.Push(&r.agenda, event{t, r.serial, do})
}

type event struct {
	at     time.Time
	serial int
	do     func()
}

type agenda []event

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }

func (a agenda) Less(i, j int) bool {
	return a[i].at.Before(a[j].at) || a[i].at.Equal(a[j].at) && a[i].serial < a[j].serial
}

func (a *agenda) Push(x any) {
	due, _ := x.(event)
	*a = append(*a, due)
}

func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}
