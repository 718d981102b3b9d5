package planner

import (
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// oneTask is a cluster of one Ready node, held by a task in the given stage.
func oneTask(
	spec maintenance.WindowSpec, stage maintenance.Stage, now time.Time,
) (*Snapshot, *inventory.Node, *maintenance.Task) {
	spec.Clusters, spec.Nodes = []string{"east"}, []string{"n"}
	spec.Normalize(now)
	node := &inventory.Node{
		Name: "n", UID: "uid", Ready: true, BootID: "new", KubeletVersion: "v1.34.3-gke.1", KernelVersion: "6.12.4",
		OSImage:     "Debian 13",
		Allocatable: map[string]int64{"memory": 98, "nvidia.com/gpu": 4},
	}
	task := maintenance.NewNodeTask("w", "east", "n", "uid")
	task.Stage, task.StageTime = stage, now
	task.Hold = maintenance.Hold{
		BootID:      "old",
		Allocatable: map[string]int64{"memory": 100, "nvidia.com/gpu": 4},
		DaemonSets:  []maintenance.DaemonSet{{Name: "sys/cni", UID: "cni"}},
	}
	if stage != maintenance.Waiting {
		task.Hold.Since = now
	}
	if stage.InMaintenance() || stage == maintenance.Stuck {
		task.Hold.Keep = maintenance.KeepChanged
	}
	inv := inventory.New()
	inv.PutNode(node)
	inv.PutPod(&inventory.Pod{
		Namespace: "sys", Name: "cni-1", Node: "n", Ready: true,
		Owner: inventory.Owner{Kind: "DaemonSet", Name: "cni", UID: "cni"},
	})
	window := &maintenance.Window{Meta: maintenance.Meta{ID: "w"}, Spec: spec}
	return &Snapshot{
		Installation: "us", Cluster: &maintenance.Cluster{Meta: maintenance.Meta{ID: "east"}},
		Rules: &maintenance.Rules{}, Inventory: inv,
		Work: []*maintenance.Work{
			{Window: window, Share: &maintenance.Share{BeginTime: now}, Tasks: []*maintenance.Task{task}},
		},
	}, node, task
}

func TestMovedWorkloadIsAwaitedBeforeItsReplacementExists(t *testing.T) {
	t.Parallel()
	now := time.Now()
	s, _, task := oneTask(maintenance.WindowSpec{Verify: maintenance.VerifySpec{WorkloadsHealthy: true}},
		maintenance.Done, now)
	owner := inventory.Owner{Kind: "ReplicaSet", Name: "web"}
	task.Times.Start, task.Drain.Moved = now, []maintenance.MovedPod{
		{Namespace: "shop", Name: "web-1", Owner: owner.String(), Time: now},
	}
	s.Inventory.PutPod(&inventory.Pod{
		Namespace: "shop", Name: "web-2", Node: "m", Ready: true, Owner: owner, CreateTime: now.Add(-time.Hour),
	})
	want := func(at time.Time, words string) {
		t.Helper()
		p, got := begin(s, at), ""
		if blocker := p.drainer.Unrecovered(p.Windows[0]); blocker != nil {
			got = blocker.Message
		}
		if (got == "") != (words == "") || !strings.Contains(got, words) {
			t.Errorf("the next node waits with %q, want %q", got, words)
		}
	}
	want(now, "has not yet made a pod in place of shop/web-1")
	want(now.Add(time.Minute), "")
	s.Inventory.PutPod(&inventory.Pod{Namespace: "shop", Name: "web-3", Owner: owner, CreateTime: now})
	want(now, "shop/web-3 of ReplicaSet/web")
	s.Inventory.PutPod(&inventory.Pod{
		Namespace: "shop", Name: "web-3", Node: "m", Ready: true, Owner: owner, CreateTime: now,
	})
	want(now, "")
}

func TestATicketsGateIsNoPartOfVerification(t *testing.T) {
	t.Parallel()
	now := time.Now()
	for stage, want := range map[maintenance.Stage]bool{maintenance.Announcing: false, maintenance.Checking: true} {
		s, _, _ := oneTask(maintenance.WindowSpec{Gates: []string{"change"}}, stage, now)
		s.Rules.Gates = map[string]*maintenance.Gate{"change": {ServiceNow: &maintenance.ServiceNowGate{}}}
		p := begin(s, now)
		if open, _ := p.judge.Gates.Open(p.Windows[0].Tasks, now); open != want {
			t.Errorf("at %s the unread gate counts as open: %t", stage, !want)
		}
	}
}

func TestEachVerificationCheck(t *testing.T) {
	t.Parallel()
	now := time.Now()
	all := maintenance.VerifySpec{
		KubeletVersion: "1.34", KernelVersion: "6.12", OSImage: "Debian 13", MinReady: time.Minute,
		BootIDChanged: true, DaemonSetsReady: true, AllocatableRestored: true, NoPressure: true,
	}
	type inv = inventory.Inventory
	for want, spoil := range map[string]func(*inventory.Node, *inv){
		"have to keep passing":      func(*inventory.Node, *inv) {},
		"is not Ready":              func(n *inventory.Node, _ *inv) { n.Ready = false },
		"is not registered":         func(_ *inventory.Node, i *inv) { delete(i.Nodes, "n") },
		"kubelet version":           func(n *inventory.Node, _ *inv) { n.KubeletVersion = "v1.340.0" },
		"kernel version":            func(n *inventory.Node, _ *inv) { n.KernelVersion = "6.8.0" },
		"OS image":                  func(n *inventory.Node, _ *inv) { n.OSImage = "Debian 12" },
		"boot ID has not changed":   func(n *inventory.Node, _ *inv) { n.BootID = "old" },
		"no ready pod on it":        func(_ *inventory.Node, i *inv) { i.Pod("sys", "cni-1").Ready = false },
		"sys/cni":                   func(_ *inventory.Node, i *inv) { i.DeletePod("sys", "cni-1") },
		"nvidia.com/gpu is 0":       func(n *inventory.Node, _ *inv) { delete(n.Allocatable, "nvidia.com/gpu") },
		"memory is 90 and was 100":  func(n *inventory.Node, _ *inv) { n.Allocatable["memory"] = 90 },
		"it reports MemoryPressure": func(n *inventory.Node, _ *inv) { n.Raised = []string{"MemoryPressure"} },
	} {
		s, node, _ := oneTask(maintenance.WindowSpec{Verify: all}, maintenance.Checking, now)
		s.Work[0].Tasks[0].Run.BootID = "old"
		spoil(node, s.Inventory)
		task := Plan(s, now).Change.Windows[0].Tasks[0].After
		if got := pass.Summarize(task.Blockers); task.Stage != maintenance.Checking || !strings.Contains(got, want) {
			t.Errorf("the task is %s and waits with %q, want %q", task.Stage, got, want)
		}
		task = Plan(s, now.Add(time.Hour)).Change.Windows[0].Tasks[0].After
		if task.Outcome != maintenance.TaskFailed || !task.Holds() || !task.Strike ||
			!strings.Contains(task.Message, want) {
			t.Errorf("at the timeout, want a failure that keeps the node and says %q, got %+v", want, task)
		}
	}
}

func TestMinReadyStartsAgainAfterABreak(t *testing.T) {
	t.Parallel()
	now := time.Now()
	s, node, task := oneTask(maintenance.WindowSpec{Verify: maintenance.VerifySpec{MinReady: time.Minute}},
		maintenance.Checking, now)
	task.HealthySince, node.Ready = now, false
	if after := Plan(s, now.Add(59*time.Second)).Change.Windows[0].Tasks[0].After; !after.HealthySince.IsZero() {
		t.Errorf("the node still counts as healthy since %s", after.HealthySince)
	}
}

func TestMinorUpgradePreflightNamesTheAPIsThatItRemoves(t *testing.T) {
	t.Parallel()
	now := time.Now()
	for change, want := range map[maintenance.ChangeType]string{
		maintenance.MinorUpgrade: "apis/a/v1beta1/next", maintenance.ControlPlaneMinor: "apis/a/v1beta1/next",
		maintenance.PatchUpgrade: "",
	} {
		s, _, _ := oneTask(maintenance.WindowSpec{ChangeType: change}, maintenance.Waiting, now)
		s.Cluster.Status.Version = "v1.34.3"
		s.Inventory.Deprecations = &inventory.Deprecations{APIs: []inventory.DeprecatedAPI{
			{GroupVersion: "a/v1beta1", Resource: "next", Removed: "1.35"}, {
				GroupVersion: "a/v1beta1", Resource: "later", Removed: "1.36",
			}, {GroupVersion: "v1", Resource: "endpoints"},
		}}
		got := ""
		for _, finding := range Preflight(s, s.Work[0].Window, now).Findings {
			if finding.Reason == maintenance.DeprecatedAPI {
				got += finding.Subject
			}
		}
		if got != want {
			t.Errorf("%s is warned of %q, want %q", change, got, want)
		}
	}
}
