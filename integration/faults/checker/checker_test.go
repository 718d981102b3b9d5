package checker

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// sound is a history that keeps every promise. Each line is one write, and "call" is the hook's.
const sound = `n1 NodeAdded, Condition Ready=True
n1 PodArrived web-0, PodReady web-0
start
n1 Condition MaintenancePlanned=True
n1 Cordoned, Annotated drydock.dev/claim={"window":"w"}
n1 Condition DrainInProgress=True
n1 PodEvicted web-0
n1 PodTerminating web-0
n1 PodGone web-0
n1 Condition DrainInProgress=False, Condition Drained=True
n1 Condition MaintenanceInProgress=True
call
n1 Condition MaintenancePlanned=False, Condition Drained=False, Condition MaintenanceInProgress=False
n1 Uncordoned, Unannotated drydock.dev/claim
`

func evidence(script string) *Evidence {
	e := &Evidence{
		Windows:        map[string]*Window{"w": {MaxUnavailable: 1, State: "SUCCEEDED"}},
		MaxUnavailable: 1, Workloads: map[string]Workload{"web": {Replicas: 1, Left: 1}},
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: "1", Labels: map[string]string{"app": "web"}}}
	initial := true
	for i, line := range strings.Split(strings.TrimSpace(script), "\n") {
		node, changes, _ := strings.Cut(line, " ")
		switch node {
		case "start":
			initial = false
		case "call":
			e.Calls = append(e.Calls, Call{ID: changes, Window: "w", Node: "n1", Revision: int64(i)})
		default:
			for change := range strings.SplitSeq(changes, ", ") {
				kind, mark, _ := strings.Cut(change, " ")
				key, value, _ := strings.Cut(mark, "=")
				e.History = append(e.History, harness.Event{
					Revision: int64(i), Time: time.Unix(int64(i), 0), Initial: initial, NodeName: node,
					Kind: harness.Kind(kind), Key: key, Value: value, Pod: pod,
				})
			}
		}
	}
	return e
}

func TestASoundHistoryPasses(t *testing.T) {
	t.Parallel()
	harness.Must(t, Check(evidence(sound)))
	harness.Must(t, Check(evidence(sound+"call\n")))
	harness.Must(t, Check(evidence(strings.Replace(sound, "n1 PodTerm", "n1 PodReady web-0\nn1 PodTerm", 1))))
	e := evidence(sound)
	e.Windows["w"].Wish = &Wish{Pod: "web-0", Until: time.Unix(5, 0), RunsOut: true, Overridden: time.Unix(5, 0)}
	e.Windows["w"].Edit = &Edit{Pod: "web-0", Approved: 5}
	harness.Must(t, Check(e))
}

func TestPlantedBugsAreFound(t *testing.T) {
	t.Parallel()
	for _, bug := range []struct {
		name, check, old, planted string
		change                    func(*Evidence, *Window)
	}{
		{name: "a lost window", check: "requestsSurvive", change: func(_ *Evidence, w *Window) { w.State = "" }},
		{name: "a lost cancel", check: "requestsSurvive", change: func(_ *Evidence, w *Window) { w.Cancelled = true }},
		{name: "an early call", check: "drainedBeforeAction", old: "n1 PodGone", planted: "call\nn1 PodGone"},
		{name: "a second run", check: "drainedBeforeAction", old: "call", planted: "call\ncall other"},
		{name: "an ignored gate", check: "startsArePermitted", change: func(_ *Evidence, w *Window) {
			w.Forbidden = "GateClosed"
		}},
		{name: "an ignored policy", check: "startsArePermitted", old: "start", planted: "n2 Cordoned\nstart"},
		{name: "an ignored window budget", check: "startsArePermitted", change: func(_ *Evidence, w *Window) {
			w.MaxUnavailable = 0
		}},
		{name: "a start after cancel", check: "startsArePermitted", change: func(_ *Evidence, w *Window) {
			w.Events = []string{"window.cancelling", "task.maintaining"}
		}},
		{name: "a deletion", check: "podsLeaveByEviction", old: "n1 PodEvicted web-0\n"},
		{name: "a broken budget", check: "podsLeaveByEviction", change: func(e *Evidence, _ *Window) {
			e.Workloads["web"] = Workload{MinReady: 1}
		}},
		{name: "a cordon left", check: "undoesWhatItDid", old: "Uncordoned, "},
		{name: "a label left", check: "undoesWhatItDid", old: "call", planted: "call\nn1 Labelled a=b"},
		{name: "a person's cordon lifted", check: "undoesWhatItDid", old: "start", planted: "n1 Cordoned\nstart"},
		{name: "a replica left", check: "undoesWhatItDid", change: func(e *Evidence, _ *Window) {
			e.Workloads["web"] = Workload{Replicas: 1, Left: 2}
		}},
		{name: "a failed node given back", check: "verifiedBeforeUncordon", change: func(_ *Evidence, w *Window) {
			w.Fails = true
		}},
		{
			name: "a dead node given back", check: "verifiedBeforeUncordon",
			old: "call", planted: "call\nn1 Condition Ready=Unknown",
		},
		{
			name: "a node given back while it is off and Ready", check: "verifiedBeforeUncordon",
			change: func(e *Evidence, _ *Window) { e.Outages = []Outage{{Node: "n1", From: 11, Until: 99}} },
		},
		{
			name: "Drained too soon", check: "conditionsAreTrue",
			old: "n1 PodGone", planted: "n1 Condition Drained=True\nn1 PodGone",
		},
		{name: "a stale condition", check: "conditionsAreTrue", old: "Condition MaintenancePlanned=False, "},
		{name: "a silent wait", check: "waitsAreExplained", change: func(_ *Evidence, w *Window) {
			w.Released = map[string]int64{"n1": 1}
		}},
		{name: "an outage with no budget", check: "workloadsKeepServing", change: func(e *Evidence, _ *Window) {
			e.Workloads["web"] = Workload{Replicas: 2, Left: 2}
		}},
		{name: "a window that hangs", check: "everythingEnds", change: func(_ *Evidence, w *Window) {
			w.State = "RUNNING"
		}},
		{name: "a wish cut short", check: "wishesAreKept", change: func(_ *Evidence, w *Window) {
			w.Wish = &Wish{Pod: "web-0", Until: time.Unix(7, 0)}
		}},
		{name: "a silent override", check: "wishesAreKept", change: func(_ *Evidence, w *Window) {
			w.Wish = &Wish{Pod: "web-0", RunsOut: true}
		}},
		{name: "an override recorded late", check: "wishesAreKept", change: func(_ *Evidence, w *Window) {
			w.Wish = &Wish{Pod: "web-0", RunsOut: true, Overridden: time.Unix(7, 0)}
		}},
		{name: "a step not called", check: "stepsFollowOutputs", change: func(_ *Evidence, w *Window) {
			w.Steps = map[string][]string{"n1": {"reboot"}}
		}},
		{name: "a step not left out", check: "stepsFollowOutputs", change: func(e *Evidence, _ *Window) {
			e.Calls = append(e.Calls, Call{ID: "2", Window: "w", Node: "n1", Phase: "AFTER", Step: "x", Revision: 11})
		}},
		{name: "an edit in force too soon", check: "editsAwaitApproval", change: func(_ *Evidence, w *Window) {
			w.Edit = &Edit{Pod: "web-0", Approved: 6}
		}},
		{name: "an edit without effect", check: "editsAwaitApproval", change: func(_ *Evidence, w *Window) {
			w.Edit = &Edit{Pod: "web-1"}
		}},
		{name: "a blind watch", check: "gap", old: "call", planted: "call\nn1 Gap"},
	} {
		e := evidence(strings.Replace(sound, bug.old, bug.planted, 1))
		if bug.change != nil {
			bug.change(e, e.Windows["w"])
		}
		if err := Check(e); err == nil || !strings.Contains(err.Error(), bug.check) {
			t.Errorf("%s: want an objection from %s, got %v", bug.name, bug.check, err)
		}
	}
}
