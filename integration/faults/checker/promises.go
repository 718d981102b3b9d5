package checker

import (
	"fmt"
	"maps"
	"slices"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// requestsSurvive is promise 1.
func requestsSurvive(e *Evidence) error {
	for id, w := range e.Windows {
		switch {
		case w.State == "":
			return fmt.Errorf("window %s was acknowledged, and is gone", id)
		case w.Cancelled && w.State != "CANCELLED":
			return fmt.Errorf("window %s was cancelled, and is %s", id, w.State)
		case len(w.Released) > 0 && !slices.Contains(w.Events, "task.released"):
			return fmt.Errorf("window %s has no record of a release", id)
		}
	}
	return nil
}

// drainedBeforeAction is promise 2. It also holds each node of a window to one run of its action.
func drainedBeforeAction(e *Evidence) error {
	all, rest, ran := nodes{}, e.History, map[[3]string]bool{}
	for _, call := range e.firstCalls() {
		for ; len(rest) > 0 && rest[0].Revision <= call.Revision; rest = rest[1:] {
			all.apply(&rest[0])
		}
		n, key := all[call.Node], [3]string{call.Window, call.Node, call.Phase}
		switch {
		case n == nil || !n.cordoned || len(n.pods) > 0:
			return fmt.Errorf("%+v finds its node as %+v", call, n)
		case n.window() != call.Window || !n.is("MaintenanceInProgress"):
			return fmt.Errorf("%+v comes before its node says so: %+v", call, n)
		case ran[key]:
			return fmt.Errorf("%+v is a second run under another webhook-id", call)
		}
		ran[key] = true
	}
	return nil
}

// startsArePermitted is promise 3.
func startsArePermitted(e *Evidence) error {
	for id, w := range e.Windows {
		if at := slices.Index(w.Events, "window.cancelling"); at >= 0 &&
			(slices.Contains(w.Events[at:], "task.draining") || slices.Contains(w.Events[at:], "task.maintaining")) {
			return fmt.Errorf("window %s starts work after it was cancelled: %v", id, w.Events)
		}
	}
	_, err := replay(e.History, func(event *harness.Event, all nodes) error {
		if event.Kind != harness.Cordoned && !event.Is("Annotated drydock.dev/claim") {
			return nil
		}
		id, out, held := all[event.NodeName].window(), 0, 0
		for _, n := range all {
			if n.cordoned {
				out++
			}
			if n.window() == id {
				held++
			}
		}
		switch w := e.Windows[id]; {
		case w == nil:
			return fmt.Errorf("revision %d takes %s for no known window", event.Revision, event.NodeName)
		case w.Forbidden != "":
			return fmt.Errorf("revision %d starts window %s in spite of %s", event.Revision, id, w.Forbidden)
		case out > e.MaxUnavailable || held > w.MaxUnavailable:
			return fmt.Errorf("at revision %d, %d nodes are cordoned and window %s holds %d",
				event.Revision, out, id, held)
		default:
			return nil
		}
	})
	return err
}

// podsLeaveByEviction is promise 4.
func podsLeaveByEviction(e *Evidence) error {
	for name, app := range e.Workloads {
		if fewest := e.History.FewestReady(name); fewest < app.MinReady {
			return fmt.Errorf("%s fell to %d ready pods, and its budget asks for %d", name, fewest, app.MinReady)
		}
	}
	// The API server marks a pod as evicted once. It may become ready between that and the eviction that deletes it.
	running, evicted := map[string]bool{}, map[string]bool{}
	for _, event := range e.History.Matching("PodReady", "PodEvicted", "PodTerminating", "PodGone") {
		uid := string(event.Pod.UID)
		left := event.Kind == harness.PodTerminating || event.Kind == harness.PodGone
		if left && running[uid] && !e.Workloads[event.Pod.Labels["app"]].Replaced {
			return fmt.Errorf("pod %s leaves at revision %d without an eviction:\n%s", event.Key, event.Revision,
				e.History.Where(func(other harness.Event) bool { return other.Key == event.Key }))
		}
		evicted[uid] = evicted[uid] || event.Kind == harness.PodEvicted
		running[uid] = event.Kind == harness.PodReady && !evicted[uid]
	}
	return nil
}

// undoesWhatItDid is promise 5.
func undoesWhatItDid(e *Evidence) error {
	for name, app := range e.Workloads {
		if app.Left != app.Replicas {
			return fmt.Errorf("%s had %d replicas, and is left with %d", name, app.Replicas, app.Left)
		}
	}
	before, _ := replay(e.History.Where(func(event harness.Event) bool { return event.Initial }), nil)
	after, err := replay(e.History, func(event *harness.Event, _ nodes) error {
		if event.Kind == harness.Uncordoned && before[event.NodeName].cordoned {
			return fmt.Errorf("revision %d lifts a person's cordon from %s", event.Revision, event.NodeName)
		}
		return nil
	})
	for name, is := range after {
		if was := before[name]; was.cordoned != is.cordoned || !maps.Equal(was.marks, is.marks) {
			return fmt.Errorf("%s was %+v, and is left as %+v", name, was, is)
		}
	}
	return err
}

// verifiedBeforeUncordon is promise 6.
func verifiedBeforeUncordon(e *Evidence) error {
	calls, touched := e.firstCalls(), map[string]Call{}
	_, err := replay(e.History, func(event *harness.Event, all nodes) error {
		for ; len(calls) > 0 && calls[0].Revision < event.Revision; calls = calls[1:] {
			touched[calls[0].Node] = calls[0]
		}
		call, acted := touched[event.NodeName]
		if !acted || event.Kind != harness.Uncordoned && !event.Is("Unannotated drydock.dev/claim") {
			return nil
		}
		delete(touched, event.NodeName)
		if w := e.Windows[call.Window]; w.Fails && event.Revision <= w.releasedAt(call.Node) {
			return fmt.Errorf("revision %d gives back %s, whose action failed, without a release",
				event.Revision, call.Node)
		}
		if !all[call.Node].is("Ready") {
			return fmt.Errorf("revision %d gives back %s while it is not Ready", event.Revision, call.Node)
		}
		if slices.ContainsFunc(e.Outages, func(o Outage) bool {
			return o.Node == call.Node && o.From < event.Revision && event.Revision <= o.Until
		}) {
			return fmt.Errorf("revision %d gives back %s while it is off", event.Revision, call.Node)
		}
		return nil
	})
	return err
}

// conditionsAreTrue is promise 7.
func conditionsAreTrue(e *Evidence) error {
	last, err := replay(e.History, func(event *harness.Event, all nodes) error {
		switch n := all[event.NodeName]; {
		case n == nil:
			return nil
		case n.is("Drained") && (len(n.pods) > 0 || n.is("DrainInProgress")):
			return fmt.Errorf("at revision %d, %s is Drained while it drains the pods %v",
				event.Revision, event.NodeName, n.podNames())
		case (n.is("DrainInProgress") || n.is("Drained") || n.is("MaintenanceInProgress")) &&
			(!n.cordoned || n.window() == ""):
			return fmt.Errorf("at revision %d, %s is not held, and says %v",
				event.Revision, event.NodeName, n.conditions)
		default:
			return nil
		}
	})
	for name, n := range last {
		for _, kind := range []string{"MaintenancePlanned", "DrainInProgress", "Drained", "MaintenanceInProgress"} {
			if status := n.conditions[kind]; status != "" && status != "False" {
				return fmt.Errorf("%s is left with %s=%s", name, kind, status)
			}
		}
	}
	return err
}

// waitsAreExplained is promise 8, for the waits that only a person could end.
func waitsAreExplained(e *Evidence) error {
	for id, w := range e.Windows {
		want := w.Forbidden
		if len(w.Released) > 0 {
			want = "TaskFailed"
		}
		if want != "" && !slices.Contains(w.Blockers, want) {
			return fmt.Errorf("window %s waited on %s, and said %v", id, want, w.Blockers)
		}
	}
	return nil
}

// workloadsKeepServing is promise 9, for the workloads whose budget promise 4 does not cover.
func workloadsKeepServing(e *Evidence) error {
	for name, app := range e.Workloads {
		fewest := e.History.FewestReady(name)
		if app.MinReady == 0 && app.Replicas > 1 && fewest < min(app.Replicas/2+1, app.Replicas-1) {
			return fmt.Errorf("%s has no budget, and fell to %d of its %d pods", name, fewest, app.Replicas)
		}
	}
	return nil
}

// everythingEnds is liveness. Faults may delay a window, and never change its outcome.
func everythingEnds(e *Evidence) error {
	for id, w := range e.Windows {
		want := "SUCCEEDED"
		if w.Fails {
			want = "FAILED"
		}
		if !w.Cancelled && w.State != "" && w.State != want {
			return fmt.Errorf("window %s is %s, and not %s", id, w.State, want)
		}
	}
	return nil
}
