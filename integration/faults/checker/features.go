package checker

import (
	"fmt"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// Wish is an owner's request that a pod stay.
type Wish struct {
	Pod string
	// Until is the earliest time at which the wish can have ended, or maxOwnerDelay have run out.
	Until time.Time
	// RunsOut means that it asks for more than maxOwnerDelay. Overridden is the time of the event that says so.
	RunsOut    bool
	Overridden time.Time
}

// Edit is a change that lets a window evict a pod.
type Edit struct {
	Pod string
	// Approved is the cluster's revision just before the edit's :approve.
	Approved int64
}

// wishesAreKept is that a pod stays for as long as it may, and that an override is on record before it goes.
func wishesAreKept(e *Evidence) error {
	evictions := e.evictions()
	for id, w := range e.Windows {
		if w.Wish == nil {
			continue
		}
		switch eviction, evicted := evictions[w.Wish.Pod]; {
		case !evicted:
			return fmt.Errorf("window %s never evicts %s", id, w.Wish.Pod)
		case eviction.Time.Before(w.Wish.Until):
			return fmt.Errorf("window %s evicts %s too early by %s", id, w.Wish.Pod, w.Wish.Until.Sub(eviction.Time))
		case w.Wish.RunsOut && (w.Wish.Overridden.IsZero() || w.Wish.Overridden.After(eviction.Time)):
			return fmt.Errorf("window %s evicts %s before an event says that its wish is overridden", id, w.Wish.Pod)
		}
	}
	return nil
}

// stepsFollowOutputs is that each node gets the steps whose condition holds, and no others.
func stepsFollowOutputs(e *Evidence) error {
	called := map[[2]string][]string{}
	for _, call := range e.firstCalls() {
		if call.Step == "" {
			continue
		}
		if w := e.Windows[call.Window]; w == nil || !slices.Contains(w.Steps[call.Node], call.Step) {
			return fmt.Errorf("%+v is a step whose condition is false", call)
		}
		key := [2]string{call.Window, call.Node}
		called[key] = append(called[key], call.Step)
	}
	for id, w := range e.Windows {
		for node, want := range w.Steps {
			if got := called[[2]string{id, node}]; !slices.Equal(got, want) {
				return fmt.Errorf("window %s runs the steps %q on %s, and not %q", id, got, node, want)
			}
		}
	}
	return nil
}

// editsAwaitApproval is that an edit takes effect once it is approved, and no sooner.
func editsAwaitApproval(e *Evidence) error {
	evictions := e.evictions()
	for id, w := range e.Windows {
		if w.Edit == nil {
			continue
		}
		switch eviction, evicted := evictions[w.Edit.Pod]; {
		case !evicted:
			return fmt.Errorf("window %s never evicts %s, although its edit was approved", id, w.Edit.Pod)
		case eviction.Revision <= w.Edit.Approved:
			return fmt.Errorf("revision %d evicts %s, before the edit of window %s is approved",
				eviction.Revision, w.Edit.Pod, id)
		}
	}
	return nil
}

// evictions are by the pod's name, so they serve only for pods whose names are not used again.
func (e *Evidence) evictions() map[string]harness.Event {
	evictions := map[string]harness.Event{}
	for _, event := range e.History.Matching(string(harness.PodEvicted)) {
		evictions[event.Key] = event
	}
	return evictions
}
