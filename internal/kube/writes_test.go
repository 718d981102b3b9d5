package kube

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/sandbox/workload"
)

var cordon = inventory.NodePatch{Unschedulable: new(true)}

func raised(kind corev1.NodeConditionType) []inventory.Condition {
	return []inventory.Condition{{Type: kind, Status: corev1.ConditionTrue, Reason: "Test", Since: time.Now()}}
}

func (c *cluster) testPatchIsGuarded(t *testing.T) {
	ctx, first := t.Context(), c.addNode(t, "guarded")
	wantOutdated := func(when string, node *inventory.Node) {
		_, patchErr := c.admin.PatchNode(ctx, us, node, cordon)
		_, conditionErr := c.admin.SetConditions(ctx, us, node, raised(inventory.Drained))
		if !errors.Is(patchErr, inventory.ErrOutdated) || !errors.Is(conditionErr, inventory.ErrOutdated) {
			t.Errorf("%s: %v, and %v", when, patchErr, conditionErr)
		}
	}
	second, err := c.admin.PatchNode(ctx, us, first, cordon)
	must(t, err)
	if second.CordonedBy != FieldManager(us) || second.Version <= first.Version {
		t.Errorf("after the cordon: %+v", second)
	}
	wantOutdated("changed", first)
	must(t, c.Client.CoreV1().Nodes().Delete(ctx, first.Name, metav1.DeleteOptions{}))
	wantOutdated("deleted", second)

	namesake := *c.addNode(t, first.Name)
	namesake.UID = first.UID
	wantOutdated("replaced", &namesake)
	if node := c.look(t, first.Name).Node; node.Unschedulable || len(node.Conditions) > 0 {
		t.Errorf("the new node was written to: %+v", node)
	}
}

func (c *cluster) testConditions(t *testing.T) {
	ctx, node := t.Context(), c.addNode(t, "conditions")
	planned := raised(inventory.MaintenancePlanned)
	planned[0].Message = "Planned."
	planned[0].Stamp = inventory.Stamp{Cluster: "east", Watermark: time.Date(2027, 1, 9, 2, 0, 0, 0, time.UTC)}
	node, err := c.admin.SetConditions(ctx, us, node, planned)
	must(t, err)
	theirs, err := c.admin.Look(ctx, "other", node.Name)
	must(t, err)
	_, err = c.admin.SetConditions(ctx, "other", theirs.Node, raised(inventory.Drained))
	must(t, err)
	node, err = c.admin.SetConditions(ctx, us, c.look(t, node.Name).Node, raised(inventory.DrainInProgress))
	must(t, err)

	if got := node.Condition(inventory.MaintenancePlanned); !got.True() || got.Theirs() ||
		got.Message != "Planned." || got.Stamp != planned[0].Stamp {
		t.Errorf("our earlier condition is now %+v", got)
	}
	if got := node.Condition(inventory.Drained); !got.Theirs() || got.Writer != FieldManager("other") {
		t.Errorf("the other writer's condition is now %+v", got)
	}
	if got := node.Condition(inventory.DrainInProgress); !got.True() || got.Theirs() {
		t.Errorf("our new condition is %+v", got)
	}
}

func (c *cluster) testGuard(t *testing.T) {
	node, client, ended := c.addNode(t, "fenced"), c.connect(t, c.Tokens.Admin), errors.New("the term has ended")
	client.Guard(func() error { return ended })
	if _, err := client.PatchNode(t.Context(), us, node, cordon); !errors.Is(err, ended) {
		t.Errorf("the write gave %v", err)
	}
	if look, err := client.Look(t.Context(), us, node.Name); err != nil || look.Node.Unschedulable {
		t.Errorf("the read gave %+v, %v", look, err)
	}
}

func (c *cluster) testGiveBack(t *testing.T) {
	ctx, found := t.Context(), c.addNode(t, "claimed")
	claim := inventory.Claim{
		Installation: us, Since: time.Now(), Cordons: true,
		Labels: []inventory.Mark{{Key: "pool", Value: "dock", Was: new("blue")}},
	}
	node, err := c.admin.PatchNode(ctx, us, found, inventory.NodePatch{
		Unschedulable: new(true), Taints: found.Steer(us, true), Labels: map[string]*string{"pool": new("dock")},
		Annotations: map[string]*string{inventory.ClaimAnnotation: new(claim.String())},
	})
	must(t, err)
	listed := func() MarkedNode {
		marked, _, err := c.admin.MarkedNodes(ctx)
		must(t, err)
		return marked[slices.IndexFunc(marked, func(m MarkedNode) bool { return m.Node.Name == node.Name })]
	}
	before := listed()
	_, err = c.admin.SetConditions(ctx, us, node, raised(inventory.MaintenanceInProgress))
	must(t, err)
	if err := c.admin.GiveBack(ctx, before); err == nil || !c.look(t, node.Name).Node.Unschedulable {
		t.Fatal("a node was given back although its action had begun since it was listed")
	}

	must(t, c.admin.GiveBack(ctx, listed()))
	node = c.look(t, node.Name).Node
	if node.Unschedulable || node.Claim != nil || !maps.Equal(node.Labels, found.Labels) ||
		len(node.Taints) != len(found.Taints) || node.Condition(inventory.MaintenanceInProgress).True() {
		t.Errorf("given back as %+v", node)
	}
}

func (c *cluster) testEvictions(t *testing.T) {
	ctx, labels := t.Context(), map[string]string{workload.AppLabel: "guarded"}
	free, guarded := c.addPod(t, "free", "evicting", nil), c.addPod(t, "guarded", "evicting", labels)
	must(t, workload.Create(ctx, c.Client, workload.Spec{Name: "guarded"}.MaxUnavailable("0")))
	must(t, c.Grant(ctx))
	namesake := *free
	namesake.UID = "another"
	want := func(what string, got inventory.EvictionAnswer, verdict inventory.EvictionVerdict) {
		t.Helper()
		if got.Verdict != verdict {
			t.Errorf("%s: got %+v, want the verdict %d", what, got, verdict)
		}
	}
	want("without the right", c.limited.Evict(ctx, free, 0), inventory.EvictionRefused)
	want("another pod of that name", c.admin.Evict(ctx, &namesake, 0), inventory.EvictionMissed)
	want("deleting another pod of that name", c.admin.Delete(ctx, &namesake, 0), inventory.EvictionMissed)
	want("over its budget", c.admin.Evict(ctx, guarded, 0), inventory.EvictionOverBudget)
	if slices.ContainsFunc(c.look(t, "evicting").Pods, (*inventory.Pod).Terminating) {
		t.Fatal("a pod was removed by a request that was refused")
	}

	want("with no budget", c.admin.Evict(ctx, free, time.Millisecond), inventory.EvictionAccepted)
	want("deleted past its budget", c.admin.Delete(ctx, guarded, 0), inventory.EvictionAccepted)
	// With no kubelet, a pod that has any grace period stays.
	if pods := c.look(t, "evicting").Pods; len(pods) != 2 || slices.ContainsFunc(pods, (*inventory.Pod).Live) {
		t.Errorf("want both pods stopping in their own time, got %+v", pods)
	}
}

// A pod that was not ready is evicted only as it was seen, whether it is pending or running.
func (c *cluster) testLateEvictions(t *testing.T) {
	ctx, pods := t.Context(), c.Client.CoreV1().Pods(metav1.NamespaceDefault)
	for _, phase := range []corev1.PodPhase{corev1.PodPending, corev1.PodRunning} {
		name := c.addPod(t, "late-"+strings.ToLower(string(phase)), "late", nil).Name
		report := func(phase corev1.PodPhase, ready corev1.ConditionStatus) *inventory.Pod {
			pod, err := pods.Get(ctx, name, metav1.GetOptions{})
			must(t, err)
			pod.Status.Phase, pod.Status.Conditions[0].Status = phase, ready
			pod, err = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
			must(t, err)
			seen := trimPod(pod)
			seen.Workload = "StatefulSet/late"
			return seen
		}
		unready := report(phase, corev1.ConditionFalse)
		report(corev1.PodRunning, corev1.ConditionTrue)
		if got := c.admin.Evict(ctx, unready, 0); got.Verdict != inventory.EvictionMissed {
			t.Errorf("%s, and ready since: got %+v, want a miss", phase, got)
		}
		unready = report(phase, corev1.ConditionFalse)
		if got := c.admin.Evict(ctx, unready, 0); got.Verdict != inventory.EvictionAccepted {
			t.Errorf("%s, and unchanged: got %+v, want it evicted", phase, got)
		}
	}
}

func (c *cluster) testReplacement(t *testing.T) {
	ctx := t.Context()
	must(t, workload.Create(ctx, c.Client, workload.Spec{Name: "web", Replicas: 3}.Deployment()))
	pod := c.addPod(t, "web-1", "replacing", map[string]string{inventory.TemplateHashLabel: "abc"})
	r := maintenance.Replacement{Namespace: "default", Deployment: "web", Pod: pod.Name, PodUID: pod.UID, Detach: true}
	labels := func() inventory.Labels { return c.look(t, "replacing").Pods[0].Labels }
	for range 2 {
		if replicas, err := c.admin.Replace(ctx, us, r); err != nil || replicas != 3 {
			t.Fatalf("got %d, %v", replicas, err)
		}
	}
	must(t, c.admin.UndoReplacement(ctx, "other", r))
	marked, err := c.admin.MarkedWorkloads(ctx)
	if err != nil || len(marked) != 1 || labels().Has(inventory.TemplateHashLabel) {
		t.Fatalf("got %+v, %v, and the labels %v", marked, err, labels())
	}
	must(t, c.admin.Restore(ctx, marked[0]))
	if got := labels(); !slices.Equal(got, pod.Labels) {
		t.Errorf("restored with the labels %v", got)
	}

	r.Deployment = "none"
	if _, err := c.admin.Replace(ctx, us, r); !errors.As(err, new(*inventory.DeclinedError)) {
		t.Errorf("without a Deployment: %v", err)
	}
}

func (c *cluster) testProbe(t *testing.T) {
	ctx := t.Context()
	system, err := c.Client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	must(t, err)
	if s := c.admin.Probe(ctx); !s.Reachable || s.Identity != string(system.UID) || s.Version == "" ||
		len(s.MissingPermissions)+len(s.MissingOptional) > 0 {
		t.Errorf("as an admin: %+v", s)
	}
	must(t, c.Grant(ctx))
	if s := c.limited.Probe(ctx); !slices.Contains(s.MissingPermissions, maintenance.MayEvict) ||
		s.Identity != c.URL() {
		t.Errorf("with no rights: %+v", s)
	}
	c.grantRequired(t)
	s := c.limited.Probe(ctx)
	if len(s.MissingPermissions) > 0 || !slices.Contains(s.MissingOptional, maintenance.MayDeletePods) {
		t.Errorf("with the required rights: %+v", s)
	}
	if s := c.connect(t, "wrong").Probe(ctx); s.Reachable || s.Error == "" {
		t.Errorf("with a wrong token: %+v", s)
	}
}
