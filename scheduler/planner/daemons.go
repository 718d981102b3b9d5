package planner

import (
	"slices"
	"strconv"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// daemonsBefore lists the DaemonSets that have a pod on the task's node.
func (p *pass) daemonsBefore(it *item) []maintenance.DaemonSet {
	var sets []maintenance.DaemonSet
	for _, pod := range p.Inventory.PodsOn(it.Node) {
		if pod.Owner.Kind != kindDaemonSet || !pod.Live() {
			continue
		}
		// A pod that came before a taint runs on, and would not come back once a shutdown has ended it.
		set := p.Inventory.DaemonSets[pod.Owner.UID]
		sets = append(sets, maintenance.DaemonSet{
			Name: pod.Namespace + "/" + pod.Owner.Name, UID: pod.Owner.UID, Sound: pod.Ready && (set == nil || set.Tolerates(it.node)),
			BootID: it.node.BootID, Containers: containersOf(pod), Custom: pod.Owner.Custom,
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

// noteDaemons keeps track of the boot on which each DaemonSet's containers were first seen. After a reboot
// a pod goes on saying that it is ready, until the kubelet has got round to it.
func (p *pass) noteDaemons(it *item) {
	if it.node == nil || !it.inFlight() {
		return
	}
	for i, set := range it.Hold.DaemonSets {
		if pod := readyDaemon(p.Inventory.PodsOn(it.Node), &set); pod != nil && containersOf(pod) != set.Containers {
			sets := slices.Clone(it.Hold.DaemonSets)
			sets[i].BootID, sets[i].Containers = it.node.BootID, containersOf(pod)
			it.edit().Hold.DaemonSets = sets
		}
	}
}

// missingDaemons names the DaemonSets that should have a ready pod among these, and have none.
func (p *pass) missingDaemons(it *item, pods []*inventory.Pod) []string {
	want := &it.lane.spec.Verify
	var missing []string
	for _, set := range it.Hold.DaemonSets {
		if !want.DaemonSetsReady && (want.ReadyOnly || !set.Sound) {
			continue
		}
		pod := readyDaemon(pods, &set)
		if pod == nil && p.belongs(&set, it.node) || pod != nil && p.predatesBoot(it, &set, pod) {
			missing = append(missing, set.Name)
		}
	}
	for _, pod := range pods {
		if want.DaemonSetsReady && pod.Owner.Kind == kindDaemonSet && pod.Live() && !pod.Ready {
			missing = append(missing, pod.Namespace+"/"+pod.Owner.Name)
		}
	}
	slices.Sort(missing)
	return slices.Compact(missing)
}

// belongs reports whether a DaemonSet still wants a pod on the node, as far as can be seen.
func (p *pass) belongs(set *maintenance.DaemonSet, node *inventory.Node) bool {
	if p.Inventory.DaemonSets == nil || set.Custom {
		return true
	}
	now := p.Inventory.DaemonSets[set.UID]
	return now != nil && now.Selects(node)
}

// predatesBoot reports whether the pod's status may be left over from an earlier boot. A kubelet that has
// been up for a minute has reported on all its pods, whatever order the watches brought the news in.
func (p *pass) predatesBoot(it *item, set *maintenance.DaemonSet, pod *inventory.Pod) bool {
	if set.BootID == it.node.BootID || set.Containers != containersOf(pod) {
		return false
	}
	return it.Alive.BootID != it.node.BootID || !p.reached(it.Alive.Since.Add(noticeTime))
}
