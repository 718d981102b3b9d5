package integration_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
	"github.com/drydock-k8s/drydock/internal/sandbox/workload"
)

func TestDrainCriteria(t *testing.T) {
	t.Parallel()
	runTrials(t,
		trialCase{"groups leave in order, and critical pods last", 2, (*trial).groupsLeaveInOrder},
		trialCase{"pods are waited for beyond the drain's timeout", 2, (*trial).podsAreWaitedFor},
		trialCase{"the wait for pods has a bound", 1, (*trial).waitForPodsRunsOut},
		trialCase{"grace periods are capped", 2, (*trial).graceIsCapped},
		trialCase{"volumes are waited for", 1, (*trial).volumesAreWaitedFor},
		trialCase{"the wait for volumes has a bound", 1, (*trial).waitForVolumesRunsOut},
		trialCase{"load balancers and autoscalers", 2, (*trial).nodeIsShielded},
		trialCase{"what is left is deleted after the timeout", 2, (*trial).leftoversAreDeleted},
	)
}

func selecting(apps ...string) (selectors []object) {
	for _, app := range apps {
		selectors = append(selectors, object{"selector": "app=" + app})
	}
	return selectors
}

func (s *trial) groupsLeaveInOrder() {
	dns := s.on(0, "dns", 1)
	dns.Edit = func(pod *corev1.PodSpec) { pod.PriorityClassName = "system-cluster-critical" }
	s.Deploy(dns.StatefulSet(), s.on(0, "web", 1).StatefulSet(), s.on(0, "db", 1).StatefulSet(),
		s.on(0, "ceph", 1).StatefulSet(), withEmptyDir(s.on(0, "logs", 1)).StatefulSet())
	s.startOnFirst(object{"groups": selecting("db", "ceph"), "leave": selecting("logs")})
	s.endsClean("SUCCEEDED")
	s.observer.History().OnNode(s.Nodes[0]).RequireOrder(s.t,
		"PodGone web-0", "PodEvicted db-0", "PodGone db-0", "PodEvicted ceph-0",
		"PodGone ceph-0", "PodEvicted dns-0", "PodGone dns-0", "Condition Drained=True")
	s.never(0, "PodTerminating logs-0")
}

func (s *trial) podsAreWaitedFor() {
	marked := s.on(0, "marked", 1)
	marked.Annotations = map[string]string{"karpenter.sh/do-not-disrupt": "true"}
	s.Deploy(marked.Pod(s.Nodes[0]), s.on(0, "training", 1).Job(), s.on(0, "web", 1).StatefulSet())
	training := s.pod("training").Name
	s.startOnFirst(object{"waitFor": selecting("training")})
	s.blockedBy("WaitingForPod", "marked")
	s.blockedBy("WaitingForPod", training)
	s.sees(0, "PodGone web-0")

	s.server.Patch(s.path(), object{"drain": object{"waitFor": selecting("training"), "timeout": "1s"}})
	edited := time.Now()
	s.until("the drain's timeout to be well past", func() bool { return time.Since(edited) > 2*time.Second })
	s.AnnotatePod("marked", kubelet.FinishAfterAnnotation, "1ms")
	s.AnnotatePod(training, kubelet.FinishAfterAnnotation, "1ms")
	s.succeeds()
	s.sees(0, "Cordoned", "PodFinished "+training, "Condition Drained=True")
	s.never(0, "PodTerminating marked", "PodTerminating "+training)
}

func (s *trial) waitForPodsRunsOut() {
	s.Deploy(s.on(0, "training", 1).Job())
	s.startOnFirst(object{"waitFor": selecting("training"), "waitTimeout": "2s"})
	s.endsClean("FAILED")
	s.requireField(s.taskReaches(0, "FAILED"), "message", "waited for did not finish within 2s")
	s.never(0, "PodTerminating")
}

func (s *trial) graceIsCapped() {
	s.Deploy(slowToStop(s.on(0, "slow", 1)).StatefulSet(), s.on(0, "usual", 1).StatefulSet())
	s.startOnFirst(object{"maxGracePeriod": "100s"})
	if slow, usual := s.graceOf("slow-0"), s.graceOf("usual-0"); slow != 100 || usual != 30 {
		s.t.Errorf("grace periods of 600 and 30 s became %d and %d, want 100 and 30", slow, usual)
	}
	s.letStop("slow-0")
	s.succeeds()
}

// withVolume gives a workload a CSI volume that only the first node can reach, and returns the name
// under which it is attached.
func (s *trial) withVolume(spec workload.Spec) (mounted workload.Spec, attachedAs string) {
	s.t.Helper()
	name, volumes := s.Name+"-"+spec.Name, s.Cluster.Client.CoreV1().PersistentVolumes()
	_, err := volumes.Create(s.t.Context(), &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:    corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")},
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: "disk.example.com", VolumeHandle: name},
			},
			ClaimRef: &corev1.ObjectReference{Namespace: s.Name, Name: spec.Name},
			NodeAffinity: &corev1.VolumeNodeAffinity{
				Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
					MatchExpressions: []corev1.NodeSelectorRequirement{
						{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: s.only(0)},
					},
				}}},
			},
		},
	}, metav1.CreateOptions{})
	harness.Must(s.t, err)
	s.removeAfterwards(volumes.Delete, name)
	spec.Edit = func(pod *corev1.PodSpec) {
		pod.NodeName = s.Nodes[0]
		pod.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: spec.Name},
		}}}
	}
	return spec, "kubernetes.io/csi/disk.example.com^" + name
}

// attach reports the volumes as those attached to the first node.
func (s *trial) attach(names ...string) {
	s.t.Helper()
	var volumes []corev1.AttachedVolume
	for _, name := range names {
		volumes = append(volumes, corev1.AttachedVolume{Name: corev1.UniqueVolumeName(name)})
	}
	patch, err := json.Marshal(object{"status": object{"volumesAttached": volumes}})
	harness.Must(s.t, err)
	_, err = s.Cluster.Client.CoreV1().Nodes().PatchStatus(s.t.Context(), s.Nodes[0], patch)
	harness.Must(s.t, err)
}

func (s *trial) volumesAreWaitedFor() {
	db, dbVolume := s.withVolume(s.on(0, "db", 1))
	logs, logsVolume := s.withVolume(s.on(0, "logs", 1))
	s.Deploy(db.Pod(""), logs.Pod(""))
	s.attach(dbVolume, logsVolume)
	s.startOnFirst(object{"waitForVolumes": "1h", "evictUnmanaged": true, "leave": selecting("logs")})
	s.blockedBy("VolumeAttached", dbVolume)
	s.never(0, "Condition Drained=True")
	s.attach(logsVolume)
	s.endsClean("SUCCEEDED")
}

func (s *trial) waitForVolumesRunsOut() {
	s.attach("kubernetes.io/csi/disk.example.com^stuck")
	s.startOnFirst(object{"waitForVolumes": "1s"})
	s.succeeds()
	if events := s.logged("task.volumes_left"); len(events) != 1 || !strings.Contains(events[0], "^stuck") {
		s.t.Errorf("the events are %q, want one that names the volume", events)
	}
}

func (s *trial) nodeIsShielded() {
	const autoscaler, karpenter = "cluster-autoscaler.kubernetes.io/scale-down-disabled", "karpenter.sh/do-not-disrupt"
	s.PatchNode(s.Nodes[1], `{"metadata": {"labels": {"`+corev1.LabelNodeExcludeBalancers+
		`": "theirs"}, "annotations": {"`+autoscaler+`": "false", "`+karpenter+`": "true"}}}`)
	s.Deploy(s.on(0, "web", 1).StatefulSet())
	s.start(object{"drain": object{"excludeFromLoadBalancers": true}})
	s.succeeds()
	s.sees(0, "Labelled "+corev1.LabelNodeExcludeBalancers, "PodEvicted",
		"Condition MaintenanceInProgress=True", "Unlabelled "+corev1.LabelNodeExcludeBalancers)
	s.sees(0, "Annotated "+autoscaler+"=true", "PodEvicted", "Unannotated "+autoscaler)
	s.sees(0, "Annotated "+karpenter+"=true", "PodEvicted", "Unannotated "+karpenter)
	s.sees(1, "Annotated "+autoscaler+"=true", "Condition MaintenanceInProgress=True", "Annotated "+autoscaler+"=false")
	s.never(1, "Labelled", "Unlabelled", "Unannotated "+karpenter)

	s.startAs(s.Name+"-off", object{"nodes": s.only(0), "drain": object{"protectFromAutoscalers": false}})
	s.awaitWindow(s.Name+"-off", "SUCCEEDED")
	if marked := s.changes(0, "Annotated "+autoscaler); len(marked) != 1 {
		s.t.Errorf("false did not turn the protection off:\n%s", marked)
	}
}

func (s *trial) leftoversAreDeleted() {
	db := s.on(0, "db", 2)
	s.Deploy(db.StatefulSet(), db.MaxUnavailable("0"))
	s.startOnFirst(object{"deleteAfterTimeout": true})
	s.blockedBy("UnsatisfiableBudget")
	s.never(0, "PodTerminating")
	s.server.Patch(s.path(), object{"drain": object{"deleteAfterTimeout": true, "timeout": "1s"}})
	s.succeeds()
	events := s.logged("pod.deleted")
	if len(events) != 2 || !containsAll(strings.Join(events, " "), []string{"db-0", "db-1"}) {
		s.t.Errorf("the events are %q, want one for each pod", events)
	}
}
