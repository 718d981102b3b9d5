package verify

import (
	"slices"
	"strconv"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

func ofDaemonSet(pod *inventory.Pod) bool { return pod.Owner.Kind == "DaemonSet" && pod.Live() }

// daemons lists the DaemonSets that have a pod on the task's node.
func (v *Verifier) daemons(t *pass.Task) (sets []maintenance.DaemonSet) {
	for _, pod := range t.Pods() {
		if !ofDaemonSet(pod) {
			continue
		}
		// A pod that came before a taint runs on, and would not come back once a shutdown has ended it.
		set := v.Inventory.DaemonSets[pod.Owner.UID]
		sets = append(sets, maintenance.DaemonSet{
			Name: pod.Namespace + "/" + pod.Owner.Name, UID: pod.Owner.UID, Custom: pod.Owner.Custom,
			Sound:  pod.Ready && (set == nil || set.Tolerates(t.Observed)),
			BootID: t.Observed.BootID, Containers: containersOf(pod),
		})
	}
	return sets
}

// containersOf is a value that changes whenever the pod, or one of its containers, starts anew.
func containersOf(pod *inventory.Pod) string {
	return pod.UID + "/" + strconv.FormatInt(pod.LastStart, 10)
}

func readyDaemon(pods []*inventory.Pod, set *maintenance.DaemonSet) *inventory.Pod {
	for _, pod := range pods {
		if pod.Owner.UID == set.UID && pod.Live() && pod.Ready {
			return pod
		}
	}
	return nil
}

// NoteDaemons keeps track of the boot on which each DaemonSet's containers were first seen. After a reboot a pod goes
// on saying that it is ready, until the kubelet has got round to it.
func NoteDaemons(t *pass.Task) {
	if t.Sight != pass.Seen || !t.InFlight() {
		return
	}
	for i, set := range t.Hold.DaemonSets {
		if pod := readyDaemon(t.Pods(), &set); pod != nil && containersOf(pod) != set.Containers {
			sets := slices.Clone(t.Hold.DaemonSets)
			sets[i].BootID, sets[i].Containers = t.Observed.BootID, containersOf(pod)
			t.Edit().Hold.DaemonSets = sets
		}
	}
}

// missingDaemons names the DaemonSets that should have a ready pod among these on the node, and have none.
func (v *Verifier) missingDaemons(t *pass.Task, node *inventory.Node, pods []*inventory.Pod) (missing []string) {
	want := &t.Window.Spec.Verify
	for _, set := range t.Hold.DaemonSets {
		if !want.DaemonSetsReady && (want.ReadyOnly || !set.Sound) {
			continue
		}
		pod := readyDaemon(pods, &set)
		if pod == nil && v.belongs(&set, node) || pod != nil && v.predatesBoot(t, node, &set, pod) {
			missing = append(missing, set.Name)
		}
	}
	for _, pod := range pods {
		if want.DaemonSetsReady && ofDaemonSet(pod) && !pod.Ready {
			missing = append(missing, pod.Namespace+"/"+pod.Owner.Name)
		}
	}
	slices.Sort(missing)
	return slices.Compact(missing)
}

// belongs reports whether a DaemonSet still wants a pod on the node, as far as can be seen.
func (v *Verifier) belongs(set *maintenance.DaemonSet, node *inventory.Node) bool {
	now := v.Inventory.DaemonSets[set.UID]
	return v.Inventory.DaemonSets == nil || set.Custom || now != nil && now.Selects(node)
}

// predatesBoot reports whether the pod's status may be left over from an earlier boot. A kubelet that has been up for
// a minute has reported on all its pods, whatever order the watches brought the news in.
func (v *Verifier) predatesBoot(
	t *pass.Task, node *inventory.Node, set *maintenance.DaemonSet, pod *inventory.Pod,
) bool {
	return set.BootID != node.BootID && set.Containers == containersOf(pod) &&
		(t.Alive.BootID != node.BootID || !v.Reached(t.Alive.Since.Add(noticeTime)))
}
