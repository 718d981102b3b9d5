// Package owners works out what the teams who own the workloads see, and what they are to be told. It is pure, and no
// decision of the planner depends on it.
package owners

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/drain"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// A workload is stored and sent whole, so its lists are bounded.
const (
	// maxAhead is how many windows are taken up on one node. maxMoves bounds those to come, and those that are past.
	maxAhead    = 3
	maxMoves    = 10
	maxWishes   = 20
	maxMistakes = 5
	// MoveLife is how long a move is remembered.
	MoveLife = 30 * 24 * time.Hour
)

// Workloads are those of one cluster, by key. One that changes is replaced, so two surveys share the others.
type Workloads map[string]*maintenance.Workload

// survey is one look at a cluster's workloads.
type survey struct {
	*drain.Pods
	before Workloads
	found  map[string]*workload
	// windows has the open ones and the closed, by UID.
	windows map[string]*maintenance.Work
	// farOff has the tasks whose pods were not looked at, since they are behind too many others.
	farOff map[*maintenance.Task]bool
}

// workload is one in the making.
type workload struct {
	maintenance.Workload
	pods []*inventory.Pod
	// parts are by the window's UID.
	parts map[string]*part
}

// Survey brings a cluster's workloads up to date, and leaves before as it is. closed are windows that have no more work
// in the cluster: those that Unsettled names, and any that have closed since the last survey.
func Survey(s *pass.Snapshot, closed []*maintenance.Work, before Workloads, now time.Time) Workloads {
	awake := *s
	awake.Sleep = pass.Sleep{}
	v := &survey{
		Pods: drain.NewPods(pass.New(&awake, now)), before: before, found: make(map[string]*workload, len(before)),
		windows: map[string]*maintenance.Work{}, farOff: map[*maintenance.Task]bool{},
	}
	v.findPods()
	v.findLeavers()
	for _, work := range slices.Concat(closed, s.Work) {
		v.windows[work.Window.UID] = work
		v.findMoved(work)
	}
	for key := range before {
		v.workload(key)
	}
	after := make(Workloads, len(v.found))
	for key, w := range v.found {
		if v.addMoves(w); len(w.Mistakes) == 0 {
			w.MistakesTold = ""
		}
		remarkable := func(m maintenance.Move) bool { return m.PodsMoved > 0 || m.Delay > 0 || !m.Over() }
		switch delete(v.found, key); {
		case w.Pods == 0 && !slices.ContainsFunc(w.Moves, remarkable):
		case reflect.DeepEqual(&w.Workload, before[key]):
			after[key] = before[key]
		default:
			after[key] = new(w.Workload)
		}
	}
	return after
}

// Unsettled lists the IDs of the windows that still have to be read for some move.
func (all Workloads) Unsettled() map[string]bool {
	ids := map[string]bool{}
	for _, w := range all {
		for i := range w.Moves {
			if !w.Moves[i].Final {
				ids[w.Moves[i].Window] = true
			}
		}
	}
	return ids
}

func (v *survey) workload(key string) *workload {
	if w := v.found[key]; w != nil {
		return w
	}
	w := &workload{}
	if old := v.before[key]; old != nil {
		w.APIVersion, w.UID, w.MistakesTold = old.APIVersion, old.UID, old.MistakesTold
	}
	var rest string
	w.Cluster = v.Cluster.ID
	w.Namespace, rest, _ = strings.Cut(key, "/")
	w.Kind, w.Workload.Workload, _ = strings.Cut(rest, "/")
	v.found[key] = w
	return w
}

// keyOf is that of the pod's workload.
func (v *survey) keyOf(pod *inventory.Pod) string {
	if holder := v.Holders[pod.Node]; holder != nil {
		return drain.WorkloadOf(holder.Task, pod)
	}
	return pod.Namespace + "/" + pod.Controller()
}

func (v *survey) findPods() {
	for _, node := range append(slices.Sorted(maps.Keys(v.Inventory.Nodes)), "") {
		for _, pod := range v.Inventory.PodsOn(node) {
			if pod.Live() && !pod.Mirror && !pod.Action && pod.Owner.Kind != "DaemonSet" {
				v.addPod(v.keyOf(pod), pod)
			}
		}
	}
}

func (v *survey) addPod(key string, pod *inventory.Pod) {
	w := v.workload(key)
	w.pods, w.Pods = append(w.pods, pod), w.Pods+1
	switch w.Kind {
	case pod.Owner.Kind:
		w.APIVersion, w.UID = pod.Owner.APIVersion, pod.Owner.UID
	case "Deployment":
		w.APIVersion, w.UID = "apps/v1", v.Inventory.DeploymentUIDs[key]
	default:
		w.APIVersion, w.UID = "v1", pod.UID
	}
	if defaults := v.Inventory.WishesIn(pod.Namespace); defaults != nil && w.Pods == 1 {
		for _, mistake := range defaults.Mistakes {
			w.addMistake("On namespace " + pod.Namespace + ", " + mistake)
		}
	}
	if pod.Asks != nil {
		for _, mistake := range pod.Asks.Mistakes {
			w.addMistake(mistake)
		}
		if pod.Asks.ReplaceFirst && w.Kind != "Deployment" && pod.Owner.Kind != "ReplicaSet" {
			w.addMistake(maintenance.ReplaceFirst +
				` works only for the pods of a Deployment, as "true" in its template.`)
		}
	}
	if pod.Wishes == nil {
		return
	}
	if pod.Wishes != v.Inventory.WishesIn(pod.Namespace) {
		for _, mistake := range pod.Wishes.Mistakes {
			w.addMistake(mistake)
		}
	}
	if len(pod.Wishes.Written) > 0 {
		w.addWishes(pod)
	}
}

func (w *workload) addMistake(mistake string) {
	if len(w.Mistakes) < maxMistakes && !slices.Contains(w.Mistakes, mistake) {
		w.Mistakes = append(w.Mistakes, mistake)
	}
}

func (w *workload) addWishes(pod *inventory.Pod) {
	at := slices.IndexFunc(w.Wishes, func(known maintenance.PodsWishes) bool {
		return maps.Equal(known.Annotations, pod.Wishes.Written)
	})
	if at < 0 && len(w.Wishes) < maxWishes {
		at = len(w.Wishes)
		w.Wishes = append(w.Wishes, maintenance.PodsWishes{Annotations: pod.Wishes.Written, Timed: pod.Wishes.Timed()})
	}
	if at >= 0 && pod.Node != "" {
		w.Wishes[at].Nodes = appendOnce(w.Wishes[at].Nodes, pod.Node)
	}
}

// appendOnce is for items that come in runs.
func appendOnce[T comparable](list []T, item T) []T {
	if len(list) > 0 && list[len(list)-1] == item {
		return list
	}
	return append(list, item)
}

// findLeavers goes through the pods that the next windows are going to move.
func (v *survey) findLeavers() {
	windows := slices.SortedStableFunc(slices.Values(v.Windows), func(a, b *pass.Window) int {
		return a.Spec.StartTime.Compare(b.Spec.StartTime)
	})
	ahead := map[string]int{}
	for _, window := range windows {
		for _, t := range window.Tasks {
			if !pending(t.Task) || window.Share.Finished || t.Sight != pass.Seen {
				continue
			}
			if ahead[t.Node]++; ahead[t.Node] > maxAhead {
				v.farOff[t.Task] = true
				continue
			}
			for _, pod := range v.Leavers(t) {
				p := v.workload(v.keyOf(pod)).part(window.UID)
				p.tasks, p.toMove = appendOnce(p.tasks, t.Task), p.toMove+1
			}
		}
	}
}

// pending reports whether the task has its drain ahead of it, or is at it.
func pending(t *maintenance.Task) bool {
	return !t.Stage.Settled() && t.Times.Maintain.IsZero() &&
		cmp.Or(t.Outcome, maintenance.TaskPlanned) == maintenance.TaskPlanned
}

func (v *survey) findMoved(work *maintenance.Work) {
	for _, t := range work.Tasks {
		for i := range t.Drain.Moved {
			if moved := &t.Drain.Moved[i]; moved.Workload != "" {
				p := v.workload(moved.Namespace + "/" + moved.Workload).part(work.Window.UID)
				p.moved = append(p.moved, moved)
			}
		}
		for _, override := range t.Drain.Overrides {
			if p := v.workload(override.Workload).part(work.Window.UID); len(p.overrides) < maxMistakes {
				p.overrides = appendNew(p.overrides, override.Sentence())
			}
		}
	}
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(slices.Clip(list), item)
}
