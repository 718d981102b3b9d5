package planner

import (
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/inventory"
	m "github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/drain"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// draining is a cordoned node whose drain has just begun, with one pod of each app.
type draining struct {
	*testing.T
	*Snapshot
	now time.Time
}

func drainOf(t *testing.T, window, policy m.DrainSpec, apps ...string) *draining {
	now := time.Date(2027, 1, 8, 12, 0, 0, 0, time.UTC)
	s, node, task := oneTask(m.WindowSpec{Drain: window}, m.Evicting, now)
	node.Unschedulable, task.Times.Start = true, now
	s.Work[0].Share.BeginTime = now.Add(-time.Hour)
	s.Rules.Policies = []*m.Policy{{Meta: m.Meta{ID: "p"}, Scope: m.Scope{Clusters: []string{"east"}}, Drain: policy}}
	s.Rules.Clusters = map[string]*m.Cluster{"east": s.Cluster}
	for _, app := range apps {
		s.Inventory.PutPod(&inventory.Pod{
			Namespace: app, Name: app, UID: app, Node: "n", Ready: true, Critical: app == "dns",
			Owner: inventory.Owner{Kind: "ReplicaSet", Name: app},
		})
	}
	return &draining{t, s, now}
}

func apps(names ...string) (selectors []m.PodSelector) {
	for _, name := range names {
		selectors = append(selectors, m.PodSelector{Namespaces: []string{name}})
	}
	return selectors
}

func (d *draining) task() *m.Task { return d.Work[0].Tasks[0] }

// after lets time pass, plans until the task has settled, and checks what is then asked of the pods.
func (d *draining) after(wait time.Duration, want string) {
	d.Helper()
	d.now = d.now.Add(wait)
	var got []string
	for range 4 {
		result := Plan(d.Snapshot, d.now)
		if result.Change != nil && len(result.Change.Windows[0].Tasks) > 0 {
			d.Work[0].Tasks[0] = result.Change.Windows[0].Tasks[0].After
		}
		for _, e := range result.Effects {
			if removal, removes := e.(effect.RemovePod); removes {
				got = append(got, map[bool]string{false: "evict ", true: "delete "}[removal.Force]+removal.Pod.Name)
			}
		}
	}
	if slices.Sort(got); strings.Join(slices.Compact(got), ", ") != want {
		d.Errorf("after %s the planner asks for %q, want %q", wait, got, want)
	}
}

func TestAWindowsGroupsOnlyDivideThoseOfItsPolicy(t *testing.T) {
	t.Parallel()
	everything := m.PodSelector{Selector: "!absent"}
	order := []string{"api", "web", "db", "ceph", "dns"}
	window := m.DrainSpec{Groups: append(apps("ceph", "api"), everything)}
	d := drainOf(t, window, m.DrainSpec{Groups: apps("db", "ceph")}, order...)
	for _, app := range order {
		d.after(0, "evict "+app)
		d.Inventory.DeletePod(app, app)
	}
}

func TestAWindowCannotLeaveWhatItsPolicyWaitsFor(t *testing.T) {
	t.Parallel()
	d := drainOf(t, m.DrainSpec{Leave: apps("training", "logs")}, m.DrainSpec{WaitFor: apps("training")}, "training",
		"logs")
	d.after(0, "")
	b := d.task().Blockers
	if len(b) != 1 || b[0].Reason != m.WaitingForPod || !strings.Contains(b[0].Message, "training") {
		t.Errorf("the blockers are %+v, want a wait for training", b)
	}
}

func TestAWindowCannotHastenItsPolicysDeleting(t *testing.T) {
	t.Parallel()
	d := drainOf(t, m.DrainSpec{Timeout: time.Second}, m.DrainSpec{DeleteAfterTimeout: true}, "web")
	d.after(59*time.Minute, "evict web")
	d.after(time.Minute, "delete web")
}

func TestDeletingStopsWhenItIsNoLongerAskedFor(t *testing.T) {
	t.Parallel()
	for want, edit := range map[string]m.DrainSpec{
		"": {Timeout: time.Minute}, "evict web": {Timeout: time.Hour, DeleteAfterTimeout: true},
	} {
		d := drainOf(t, m.DrainSpec{Timeout: time.Minute, DeleteAfterTimeout: true}, m.DrainSpec{}, "web")
		d.after(time.Minute, "delete web")
		d.Work[0].Window.Spec.Drain = edit
		d.after(time.Second, want)
	}
}

func TestPodsThatOutlastTheirWaitAreEvictedBeforeTheyAreDeleted(t *testing.T) {
	t.Parallel()
	d := drainOf(t, m.DrainSpec{
		Timeout: time.Minute, WaitTimeout: time.Hour, WaitFor: apps("training"), DeleteAfterTimeout: true,
	}, m.DrainSpec{}, "training", "dns")
	d.after(0, "")
	d.after(time.Hour, "evict training")
	d.after(time.Minute, "delete training")
}

func TestTheWaitForPodsRunsOnWhileTheNodeIsKeptCordoned(t *testing.T) {
	t.Parallel()
	for outcome, stages := range map[m.TaskState][]m.Stage{
		m.TaskFailed: {m.CleaningUp, m.Waiting},
		"":           {m.CleaningUp, m.Releasing, m.Waiting},
	} {
		d := drainOf(t, m.DrainSpec{WaitFor: apps("training"), KeepCordoned: true}, m.DrainSpec{}, "training")
		d.after(0, "")
		d.now = d.now.Add(23 * time.Hour)
		for _, stage := range append(stages, m.Claiming, m.Preparing, m.Evicting) {
			if err := d.task().Move(stage, d.now); err != nil {
				t.Fatal(err)
			}
		}
		d.after(0, "")
		if d.after(time.Hour, ""); d.task().Outcome != outcome {
			t.Errorf("a day after a drain that went through %v, the outcome is %q, want %q", stages, d.task().Outcome,
				outcome)
		}
	}
}

func TestThePodOfACustomDaemonSetStays(t *testing.T) {
	t.Parallel()
	d := drainOf(t, m.DrainSpec{EvictUnmanaged: true}, m.DrainSpec{})
	d.Inventory.DaemonSets = map[string]*inventory.DaemonSet{"cni": {}}
	for _, name := range []string{"custom", "orphan"} {
		d.Inventory.PutPod(&inventory.Pod{
			Namespace: "sys", Name: name, UID: name, Node: "n",
			Owner: inventory.Owner{Kind: "DaemonSet", UID: name, Custom: name == "custom"},
		})
	}
	d.after(0, "evict orphan")
}

func TestCriticalPodsWaitOnlyWhileTheOthersMove(t *testing.T) {
	t.Parallel()
	d := drainOf(t, m.DrainSpec{}, m.DrainSpec{}, "dns", "storage")
	d.Inventory.PutBudget(&inventory.Budget{
		Namespace: "storage", Name: "storage", Selector: labels.Everything(), Expected: 2, Healthy: 1, Desired: 1,
	})
	d.after(0, "")
	if got := pass.Summarize(d.task().Blockers); !strings.Contains(got,
		"dns/dns is critical, so it goes after storage/storage") {
		t.Errorf("the task waits with %q", got)
	}
	d.after(5*time.Second, "evict dns")
}

func TestAJobLosesNoMorePodsThanItCanSpare(t *testing.T) {
	t.Parallel()
	for want, jobs := range map[string]map[string]inventory.Job{
		"evict a, evict b": {"job": {Spare: 2, IndexLimit: 1}},
		"evict a":          {"job": {Spare: 2}},
		"":                 {"job": {Spare: 1, IndexLimit: 1}},
		" ":                nil,
	} {
		d := drainOf(t, m.DrainSpec{}, m.DrainSpec{})
		d.Inventory.Jobs = jobs
		for i, name := range []string{"a", "b"} {
			d.Inventory.PutPod(&inventory.Pod{
				Name: name, UID: name, Node: "n", RunsToEnd: true, IndexFailures: int32(i),
				Owner: inventory.Owner{Kind: "Job", UID: "job"},
			})
		}
		d.after(0, strings.TrimSpace(want))
	}
}

func TestAScaledUpDeploymentFromAnEarlierReleaseIsScaledBack(t *testing.T) {
	t.Parallel()
	d := drainOf(t, m.DrainSpec{ReplaceFirst: true}, m.DrainSpec{}, "web")
	d.task().Drain.Replacements = []m.Replacement{{Namespace: "web", Deployment: "web", Pod: "web", PodUID: "web"}}
	d.after(0, "")
	if !slices.ContainsFunc(Plan(d.Snapshot, d.now).Effects, func(e effect.Effect) bool {
		r, ok := e.(effect.Replace)
		return ok && r.Replacement.Undoing
	}) {
		t.Errorf("nothing undoes %+v", d.task().Drain.Replacements)
	}
}

func TestAPodThatCouldNeverStartIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	d := drainOf(t, m.DrainSpec{}, m.DrainSpec{})
	d.Inventory.Jobs = map[string]inventory.Job{"job": {}}
	d.Inventory.PutPod(&inventory.Pod{
		Name: "hook", UID: "1", Node: "n", CreateTime: d.now, Pending: true, CannotStart: true,
		Owner: inventory.Owner{Kind: "Job", UID: "job"},
	})
	d.after(0, "")
	d.after(drain.MaxStartUp, "evict hook")
}

func TestATaskWithNoStoredLabelsDoesNotTimeOutUnseen(t *testing.T) {
	t.Parallel()
	d := drainOf(t, m.DrainSpec{}, m.DrainSpec{Timeout: 9 * time.Hour}, "web")
	d.Rules.Policies[0].NodeSelector, d.Inventory.Nodes["n"].Labels = "pool=gpu", map[string]string{"pool": "gpu"}
	seen := d.Inventory
	for _, d.Inventory = range []*inventory.Inventory{nil, seen, nil} {
		d.after(2*time.Hour, map[bool]string{true: "evict web"}[d.Inventory != nil])
		if d.task().Stage != m.Evicting {
			t.Fatalf("the task is %s: %s", d.task().Stage, d.task().Message)
		}
	}
}

func TestATolerantPodThatWasThereAllAlongIsEvicted(t *testing.T) {
	t.Parallel()
	d := drainOf(t, m.DrainSpec{}, m.DrainSpec{}, "web")
	pod := d.Inventory.Pod("web", "web")
	pod.ToleratesCordon, pod.CreateTime = true, d.now.Add(-time.Hour)
	d.task().Drain.Moved = []m.MovedPod{{Namespace: "web", Name: "sibling", Owner: pod.Owner.String(), Time: d.now}}
	d.after(0, "evict web")
}

// Its sibling may be ready by the time that the eviction arrives, and must not then seem free to go too.
func TestTheOnlyReadyPodIsCountedAsLeavingBeforeItIsEvicted(t *testing.T) {
	t.Parallel()
	const key = "web/ReplicaSet/web"
	d := drainOf(t, m.DrainSpec{}, m.DrainSpec{}, "web")
	d.Inventory.PutPod(&inventory.Pod{
		Namespace: "web", Name: "successor", UID: "successor", Node: "other",
		Owner: inventory.Owner{Kind: "ReplicaSet", Name: "web"},
	})
	d.Headcounts = m.Headcounts{key: {Ready: 1, Unready: []string{"gone"}, Time: d.now.Add(-time.Second)}}
	result := Plan(d.Snapshot, d.now)
	if result.Change == nil || result.Change.Headcounts[key] == nil ||
		!slices.Equal(result.Change.Headcounts[key].Leaving, []string{"web"}) {
		t.Fatalf("the pod is not stored as leaving: %+v", result)
	}
	d.Headcounts = result.Change.Headcounts
	d.after(0, "evict web")
}
