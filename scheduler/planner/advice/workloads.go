package advice

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/timetext"
)

// workload is the live pods of one controller, all of which a drain would evict.
type workload struct {
	kind, key string
	pods      []*inventory.Pod
}

func (w *workload) subject() string { return strings.ToLower(w.kind) + "s/" + w.key }

func (w *workload) String() string { return w.kind + " " + w.key }

// serves leaves out Jobs and operators' own kinds, for which one pod and no probe may be right.
func (w *workload) serves() bool {
	return w.kind == "Deployment" || w.kind == "StatefulSet" || w.kind == "ReplicaSet"
}

func workloadsOf(inv *inventory.Inventory) []*workload {
	byName := map[string]*workload{}
	for _, node := range append(slices.Sorted(maps.Keys(inv.Nodes)), "") {
		for _, pod := range inv.PodsOn(node) {
			if !pod.Live() || pod.Mirror || pod.Action || pod.Owner.Kind == "DaemonSet" {
				continue
			}
			kind, name := cmp.Or(pod.Owner.Kind, "Pod"), cmp.Or(pod.Owner.Name, pod.Name)
			if deployment := pod.Deployment(); deployment != "" {
				kind, name = "Deployment", deployment
			}
			key := pod.Namespace + "/" + name
			if byName[kind+key] == nil {
				byName[kind+key] = &workload{kind: kind, key: key}
			}
			byName[kind+key].pods = append(byName[kind+key].pods, pod)
		}
	}
	return slices.Collect(maps.Values(byName))
}

func singleReplicas(r *review) {
	for _, w := range r.workloads {
		if !w.serves() || len(w.pods) > 1 || w.pods[0].WishesReplacement() {
			continue
		}
		fix := "Run two or more replicas."
		if w.kind == "Deployment" {
			fix = "Run two or more replicas, or annotate its pods " + maintenance.ReplaceFirst + `: "true".`
		}
		r.add(maintenance.SingleReplica, maintenance.SeverityWarning, w.subject(), fix,
			"%s has one pod, so it is down while that moves.", w)
	}
}

func localData(r *review) {
	for _, w := range r.workloads {
		at := slices.IndexFunc(w.pods, func(pod *inventory.Pod) bool {
			return pod.DataAtRisk() != "" && !r.criteria(pod).DeleteEmptyDirData
		})
		if at >= 0 {
			r.add(maintenance.LocalData, maintenance.SeverityBlocking, w.subject(),
				"If the volume is scratch, name it in the pods' annotation "+maintenance.ScratchVolumes+
					". Or set drain.deleteEmptyDirData.",
				"%s has the emptyDir volume %s, which keeps its nodes from being drained.", w, w.pods[at].DataAtRisk())
		}
	}
}

func missingProbes(r *review) {
	for _, w := range r.workloads {
		at := slices.IndexFunc(w.pods, func(pod *inventory.Pod) bool { return !pod.Probed })
		if !w.serves() || at < 0 {
			continue
		}
		// A budget that counts such pods gives protection in name only.
		severity := maintenance.SeverityInfo
		if len(w.pods[at].Budgets) > 0 {
			severity = maintenance.SeverityWarning
		}
		r.add(maintenance.NoReadinessProbe, severity, w.subject(), "Give its main container a readinessProbe.",
			"%s has no readiness probe, so a replacement counts as ready before it can serve.", w)
	}
}

func longGracePeriods(r *review) {
	for _, w := range r.workloads {
		pod := slices.MaxFunc(w.pods, func(a, b *inventory.Pod) int { return cmp.Compare(a.Grace, b.Grace) })
		if timeout, grace := r.drainTimes(pod); grace >= timeout {
			r.add(maintenance.LongGracePeriod, maintenance.SeverityWarning, w.subject(),
				"Shorten terminationGracePeriodSeconds, or set a longer drain.timeout in a policy.",
				"%s may take %s to stop, and a drain times out after %s.",
				w, timetext.FormatDuration(grace), timetext.FormatDuration(timeout))
		}
	}
}

func (r *review) drainTimes(pod *inventory.Pod) (timeout, grace time.Duration) {
	spec := r.criteria(pod)
	return cmp.Or(spec.Timeout, maintenance.DefaultDrainTimeout), min(pod.Grace, cmp.Or(spec.MaxGracePeriod, pod.Grace))
}

// criteria are those of a window that sets nothing itself, under the policies of the pod's node.
func (r *review) criteria(pod *inventory.Pod) maintenance.DrainSpec {
	var spec maintenance.DrainSpec
	for _, policy := range r.policies() {
		node := r.Inventory.Nodes[pod.Node]
		if node != nil && maintenance.Selector(policy.NodeSelector).Matches(labels.Set(node.Labels)) {
			spec = spec.Plus(policy.Drain)
		}
	}
	return spec
}
