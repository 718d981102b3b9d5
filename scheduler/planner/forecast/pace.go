package forecast

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/rollout"
)

const (
	// enough is how many tasks it takes for a narrow sample to count before a wide one.
	enough = 3
	// outlier is how many times the median a length may be before it is put down to a wait, and left out.
	outlier = 10
)

// part is a stretch of a task's life.
type part int

const (
	// provision lasts from ordering a successor until it is verified.
	provision part = iota
	// drain lasts from taking the node until it is empty. lead is its part before pods may leave, and stop that after
	// the last eviction.
	drain
	lead
	stop
	// act lasts from then until verification, and verify from there to the end. A window's minReady is kept out of
	// the history.
	act
	verify
	// setUp and tearDown are the steps around a cluster's nodes.
	setUp
	tearDown
	parts
)

// pace is how long each part is expected to take.
type pace struct {
	of [parts]time.Duration
	// timed means that the action has a history.
	timed bool
}

// source is a set of tasks that are alike. What is empty takes in all.
type source struct {
	window, cluster string
	// actions is all that the tasks run, or else their main action alone.
	actions string
	kind    maintenance.TaskKind
	undoes  bool
}

// lengths are those seen of each part. typical is worked out when it is first needed.
type lengths struct {
	seen    [parts][]time.Duration
	typical [parts]*time.Duration
}

// history has the lengths of the tasks that have succeeded.
type history map[source]*lengths

func newHistory(fleet *maintenance.Fleet) history {
	h := history{}
	for _, booked := range slices.Concat(fleet.Open, fleet.Past) {
		sets, waits := map[source][]*lengths{}, rollout.ShapeOf(&booked.Spec, 1).Waits()
		for _, t := range booked.Tasks {
			if t.State() != maintenance.TaskSucceeded {
				continue
			}
			like := source{cluster: t.Cluster, kind: t.Kind, undoes: t.Undoes()}
			if sets[like] == nil {
				for _, from := range sources(booked.Window, like) {
					h[from] = cmp.Or(h[from], &lengths{})
					sets[like] = append(sets[like], h[from])
				}
			}
			measure(t, &booked.Spec, waits, func(p part, length time.Duration) {
				for _, set := range sets[like] {
					set.seen[p] = append(set.seen[p], max(length, 0))
				}
			})
		}
	}
	return h
}

// sources lists the sets that a window's tasks belong to, the most alike first. The first four ran the same steps, and
// the last has only the cluster in common.
func sources(w *maintenance.Window, like source) []source {
	var actions []string
	for _, step := range w.Spec.AllSteps() {
		actions = append(actions, string(step.Phase)+" "+step.Action)
	}
	own, all, main := like, like, like
	own.window, all.actions, main.actions = w.ID, strings.Join(actions, ","), w.Spec.MainAction()
	if like.undoes {
		// The main action says nothing of how long it takes to undo.
		main.actions = "undo " + all.actions
	}
	anywhere := func(s source) source { s.cluster = ""; return s }
	return []source{own, anywhere(own), all, anywhere(all), main, anywhere(main), like}
}

// measure is told whether the task waited for others after its drain.
func measure(t *maintenance.Task, spec *maintenance.WindowSpec, waits bool, note func(part, time.Duration)) {
	between := func(p part, from, to time.Time) {
		if !from.IsZero() && !to.IsZero() {
			note(p, to.Sub(from))
		}
	}
	times, successor := t.Times, t.Successor
	between(setUp, times.Start, times.SetUp)
	between(tearDown, times.TearDown, times.End)
	between(drain, times.Start, times.Drained)
	between(lead, times.Start, times.Evict)
	if moved := t.Drain.Moved; len(moved) > 0 && !moved[len(moved)-1].Time.Before(times.Start) {
		between(stop, moved[len(moved)-1].Time, times.Drained)
	}
	from := cmp.Or(times.Drained, times.Start)
	if waits {
		from = times.Maintain
	}
	between(act, from, times.Verify)
	end := times.End.Add(-spec.Verify.MinReady)
	if !successor.VerifyTime.IsZero() {
		// It is the successor that has to stay ready.
		between(provision, successor.OrderTime, successor.VerifyTime.Add(-spec.Verify.MinReady))
		if end = times.End; successor.OrderTime.After(times.Start) {
			end = end.Add(-successor.VerifyTime.Sub(successor.OrderTime))
		}
	}
	between(verify, times.Verify, end)
}

// pace takes each part from the tasks that are most like a window's own.
func (h history) pace(w *maintenance.Window, like source) *pace {
	var expected pace
	sets := sources(w, like)
	for p := range parts {
		from := sets[:len(sets)-1]
		if p == drain || p == lead || p == stop {
			// Pods are a cluster's own, whatever the action.
			from = []source{sets[0], sets[2], sets[6], sets[1], sets[3]}
		}
		var best *lengths
		for i, s := range from {
			if best != nil && (len(best.seen[p]) >= enough || i == 4) {
				break
			}
			if set := h[s]; set != nil && len(set.seen[p]) > 0 && (best == nil || s.cluster != "") {
				best = set
			}
		}
		switch {
		case best != nil:
			expected.of[p], expected.timed = best.mean(p), expected.timed || p == act
		case p == drain || p == stop:
			expected.of[p] = rollout.AssumedStop
		}
	}
	if rollout.ShapeOf(&w.Spec, 1).Replaces && !like.undoes {
		expected.of[provision] += w.Spec.Verify.MinReady
	} else {
		expected.of[verify] += w.Spec.Verify.MinReady
	}
	return &expected
}

func (l *lengths) mean(p part) time.Duration {
	if l.typical[p] == nil {
		seen := l.seen[p]
		slices.Sort(seen)
		limit, sum, n := outlier*max(seen[len(seen)/2], time.Minute), time.Duration(0), 0
		for ; n < len(seen) && seen[n] <= limit; n++ {
			sum += seen[n]
		}
		l.typical[p] = new(sum / time.Duration(n))
	}
	return *l.typical[p]
}
