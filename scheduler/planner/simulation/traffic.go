package simulation

import (
	"encoding/json"
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

const (
	// storm is how long windows are booked and faults happen. horizon is when all must be over.
	storm   = 4 * time.Minute
	horizon = 3 * time.Hour
	// maxPasses catches a planner that spins.
	maxPasses = 50_000
	// rounds is how often the operator looks at what waits, after the storm.
	rounds = 70 * time.Second
)

// feature is one part of the traffic or of the faults. Every field is optional.
type feature struct {
	// setUp runs once the clusters have their nodes.
	setUp func(*world)
	// shape has a say in each window that is booked.
	shape func(*world, *maintenance.WindowSpec)
	// disturb does one thing, at a random moment of the storm.
	disturb func(*cluster)
	// heal ends the feature's faults, after the storm.
	heal func(*cluster)
	// attend is what a person does about a window that waits, after the storm.
	attend func(*world, *record)
	// request is called as an effect is sent. It returns what happens on arrival, or nil for another's effect.
	request func(*cluster, effect.Effect) func() effect.Answer
}

func features() []*feature {
	return []*feature{
		&actions, &drains, &changeTypes, &verification, &heartbeats, &policies, &exclusions, &gates, &replacements,
		&rollouts, &conditions, &clusterSteps, &channels, &verbs, &meddling, &outages, &wishes,
	}
}

// Run plays the history of one seed, and returns its first [ViolationError], if it has one. trace, if
// not nil, gets a line for each thing that happens.
func Run(seed uint64, trace func(line string)) error {
	w := newWorld(seed)
	if trace != nil {
		w.log = func(_ bool, line string) { trace(line) }
	}
	return w.history()
}

func (w *world) history() (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &ViolationError{
				Check: "nothingPanics", Time: w.now, Cause: fmt.Errorf("%v\n%s", cause, debug.Stack()),
			}
		}
	}()
	w.trouble = pick(w, 0.002, 0.02, 0.05, 0.15)
	for _, id := range []string{"east", "north", "west"}[:pick(w, 1, 1, 1, 1, 2, 2, 3)] {
		w.populate(w.addCluster(id))
	}
	for _, f := range w.features {
		if f.setUp != nil {
			f.setUp(w)
		}
	}
	for i := range 1 + w.rand.IntN(3) {
		w.after(w.upTo(storm/4), func() { w.bookAny("w" + strconv.Itoa(i+1)) })
	}
	w.scheduleDisturbances()
	w.after(storm, w.calm)
	w.runUntil(horizon)
	w.checker.see(ended{})
	if w.checker.violation != nil {
		return w.checker.violation
	}
	return nil
}

func (w *world) populate(c *cluster) {
	slots, masters := pick(w, 2, 3, 20, 20, 20), pick(w, 0, 0, 0, 2)
	for i := range pick(w, 2, 3, 3, 4) {
		labels := map[string]string{
			"pool": []string{"a", "a", "b", "b"}[i], maintenance.DefaultTopologyKey: []string{"x", "y"}[i%2],
		}
		if i < masters {
			labels["node-role.kubernetes.io/control-plane"] = ""
		}
		c.addMachine("n"+strconv.Itoa(i+1), slots, labels)
	}
}

// scheduleDisturbances gives each history its own mix, since a few kinds at a high rate find more
// than all kinds at a low one.
func (w *world) scheduleDisturbances() {
	for _, f := range w.features {
		if f.disturb == nil {
			continue
		}
		for range pick(w, 0, 0, 1, 3, 8) {
			w.after(w.upTo(pick(w, storm/3, storm)), func() { f.disturb(pick(w, w.clusters...)) })
		}
	}
}

func (w *world) bookAny(id string) {
	for {
		spec := w.anySpec()
		if w.store.book(id, spec) == nil {
			w.say("%s is booked: %s", id, asJSON{spec})
			return
		}
	}
}

func (w *world) anySpec() maintenance.WindowSpec {
	spec := maintenance.WindowSpec{
		MaxUnavailable: pick[maintenance.Amount](w, "1", "1", "2", "50%"), MaxFailures: w.rand.IntN(2),
	}
	for _, c := range w.clusters {
		if len(spec.Clusters) == 0 || w.chance(0.6) {
			spec.Clusters = append(spec.Clusters, c.id)
		}
	}
	switch w.rand.IntN(3) {
	case 0:
		spec.AllNodes = true
	case 1:
		spec.NodeSelector = "pool=a"
	default:
		spec.Nodes = []string{pick(w, "n1", "n2")}
	}
	spec.StartTime = w.now.Add(pick(w, 0, 0, 20*time.Second))
	if w.chance(0.25) {
		spec.EndTime = spec.StartTime.Add(w.upTo(storm))
	}
	for _, f := range w.features {
		if f.shape != nil {
			f.shape(w, &spec)
		}
	}
	return spec
}

func (w *world) calm() {
	w.say("the faults stop")
	w.trouble = 0
	w.attend()
}

// attend takes the ways out that blockers name, until nothing is left open.
func (w *world) attend() {
	for _, f := range w.features {
		for _, c := range w.clusters {
			if f.heal != nil {
				f.heal(c)
			}
		}
		for _, r := range w.store.records {
			if f.attend != nil && r.open() {
				f.attend(w, r)
			}
		}
	}
	if w.desk.polling || slices.ContainsFunc(w.store.records, (*record).open) {
		w.after(rounds, w.attend)
	}
}

func (r *record) open() bool { return slices.ContainsFunc(r.shares, (*maintenance.Share).Open) }

func (r *record) blockedBy(reasons ...maintenance.Reason) bool {
	return slices.ContainsFunc(r.window.Status.Blockers, func(b maintenance.Blocker) bool {
		return slices.Contains(reasons, b.Reason)
	})
}

// asJSON is encoded only if the trace is on.
type asJSON struct{ value any }

func (j asJSON) String() string {
	text, err := json.Marshal(j.value)
	if err != nil {
		return fmt.Sprint(err)
	}
	return string(text)
}
