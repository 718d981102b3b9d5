package kube

import (
	"errors"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/sandbox/workload"
)

func wantChanges(t *testing.T, got []Change, want ...Change) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("announced %+v, want %+v", got, want)
	}
}

func (c *cluster) testCacheFollows(t *testing.T) {
	ctx, nodes := t.Context(), c.Client.CoreV1().Nodes()
	first := c.addNode(t, "followed")
	cache := follow(t, c.admin)

	// One watch keeps its order, so the heartbeat has been seen by the time that the cordon has.
	const heartbeat = `{"status": {"daemonEndpoints": {"kubeletEndpoint": {"Port": 1}}}}`
	_, err := nodes.PatchStatus(ctx, first.Name, []byte(heartbeat))
	must(t, err)
	const cordon = `{"spec": {"unschedulable": true}}`
	_, err = nodes.Patch(ctx, first.Name, types.MergePatchType, []byte(cordon),
		metav1.PatchOptions{FieldManager: "ops"})
	must(t, err)
	cordoned := func(inv *inventory.Inventory) bool { return inv.Nodes[first.Name].CordonedBy == "ops" }
	wantChanges(t, cache.await(t, "the cordon is seen", cordoned), Change{Nodes: true})

	cache.Learn(first)
	c.addPod(t, "followed", first.Name, nil)
	changes := cache.await(t, "the pod is seen, and the late answer ignored", func(inv *inventory.Inventory) bool {
		pods := inv.PodsOn(first.Name)
		return len(pods) == 1 && pods[0].Ready && cordoned(inv)
	})
	wantChanges(t, slices.Compact(changes), Change{Workloads: true, Node: first.Name, Namespace: "default"})

	must(t, nodes.Delete(ctx, first.Name, metav1.DeleteOptions{}))
	cache.await(t, "the node is gone", func(inv *inventory.Inventory) bool { return inv.Nodes[first.Name] == nil })
	cache.Learn(first)
	cache.Read(func(inv *inventory.Inventory, _ error) {
		if inv.Nodes[first.Name] != nil {
			t.Error("a late answer brought a deleted node back")
		}
	})
}

func (c *cluster) testSourcesByUID(t *testing.T) {
	ctx, spec := t.Context(), workload.Spec{Name: "by-uid"}
	now := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	jobs, sets := c.Client.BatchV1().Jobs("default"), c.Client.AppsV1().DaemonSets("default")
	claims := c.Client.ResourceV1().ResourceClaims("default")
	job, err := jobs.Create(ctx, spec.Job(), metav1.CreateOptions{})
	must(t, err)
	cache := follow(t, c.admin)

	job.Spec.BackoffLimit = new(int32(42))
	_, err = jobs.Update(ctx, job, metav1.UpdateOptions{})
	must(t, err)
	wantChanges(t, cache.await(t, "the Job has changed", func(inv *inventory.Inventory) bool {
		return inv.Jobs[string(job.UID)].Spare == 42
	}), Change{Workloads: true, Namespace: "default"})

	set, err := sets.Create(ctx, spec.DaemonSet(), metav1.CreateOptions{})
	must(t, err)
	hasSet := func(inv *inventory.Inventory) bool { return inv.DaemonSets[string(set.UID)] != nil }
	wantChanges(t, cache.await(t, "the DaemonSet is seen", hasSet), Change{Nodes: true})
	set.Spec.MinReadySeconds = 5
	_, err = sets.Update(ctx, set, metav1.UpdateOptions{})
	must(t, err)
	must(t, sets.Delete(ctx, set.Name, now))
	// Of the two, only the deletion is news.
	lacksSet := func(inv *inventory.Inventory) bool { return !hasSet(inv) }
	wantChanges(t, cache.await(t, "the DaemonSet is gone", lacksSet), Change{Nodes: true})

	claim := &resourcev1.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Name: spec.Name}}
	claim, err = claims.Create(ctx, claim, metav1.CreateOptions{})
	must(t, err)
	wantChanges(t, cache.await(t, "the claim is seen", func(inv *inventory.Inventory) bool {
		return inv.DeviceClaims[string(claim.UID)].UID == string(claim.UID)
	}), Change{Workloads: true})
	must(t, claims.Delete(ctx, claim.Name, now))
	wantChanges(t, cache.await(t, "the claim is gone", func(inv *inventory.Inventory) bool {
		return len(inv.DeviceClaims) == 0
	}), Change{Workloads: true})

	must(t, jobs.Delete(ctx, job.Name, now))
	again, err := jobs.Create(ctx, spec.Job(), metav1.CreateOptions{})
	must(t, err)
	cache.await(t, "only the new Job of that name is left", func(inv *inventory.Inventory) bool {
		_, seen := inv.Jobs[string(again.UID)]
		return seen && len(inv.Jobs) == 1
	})
}

func (c *cluster) testOptionalSources(t *testing.T) {
	must(t, c.Grant(t.Context()))
	if _, err := c.limited.ReadAll(t.Context(), us); err == nil || !strings.Contains(err.Error(), "forbidden") {
		t.Errorf("without the required rights: %v", err)
	}
	c.grantRequired(t)
	for client, want := range map[*Client]bool{c.admin: true, c.limited: false} {
		inv, err := client.ReadAll(t.Context(), us)
		must(t, err)
		known := []bool{
			inv.Jobs != nil, inv.DaemonSets != nil, inv.DeviceClaims != nil, inv.Devices != nil, inv.Volumes != nil,
		}
		if slices.Contains(known, !want) {
			t.Errorf("known: %v, want all %v", known, want)
		}
	}
	lease, err := c.limited.ReadLease(t.Context(), "any")
	if err != nil || lease != (inventory.Lease{Forbidden: true}) {
		t.Errorf("a Lease that may not be read: %+v, %v", lease, err)
	}
}

func (c *cluster) testOutage(t *testing.T) {
	cache := follow(t, c.admin)
	c.StopAPIServer()
	cache.awaitState(t, "the cause is known", func(inv *inventory.Inventory, stale error) bool {
		return inv == nil && !errors.Is(stale, ErrSyncing) && strings.Contains(Describe(stale), "connection refused")
	})
	if status := c.admin.Probe(t.Context()); status.Reachable || status.Error == "" {
		t.Errorf("the probe says %+v", status)
	}
	must(t, c.StartAPIServer(t.Context()))
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "after-outage"}}
	_, err := c.Client.CoreV1().Nodes().Create(t.Context(), node, metav1.CreateOptions{})
	must(t, err)
	cache.await(t, "it has caught up", func(inv *inventory.Inventory) bool { return inv.Nodes[node.Name] != nil })
}
