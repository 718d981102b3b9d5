package integration_test

import (
	"net/http"
	"path"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
	"github.com/drydock-k8s/drydock/internal/sandbox/workload"
)

func TestDrainOfAwkwardPods(t *testing.T) {
	t.Parallel()
	runTrials(t,
		trialCase{"stuck on a finalizer or a dead node", 2, (*trial).podsStuckTerminating},
		trialCase{"a StatefulSet pod comes back elsewhere", 2, (*trial).statefulPodComesBack},
		trialCase{"slow to stop, and bound after the cordon", 2, (*trial).slowPodAndLatePod},
		trialCase{"DaemonSet, mirror and finished pods stay", 1, (*trial).podsThatStay},
		trialCase{"unmanaged pods and local data", 2, (*trial).podsThatNeedConsent},
		trialCase{"a pod keeps landing on the node", 1, (*trial).podKeepsReturning},
		trialCase{"a pod that tolerates the cordon comes back", 1, (*trial).tolerantPodComesBack},
		trialCase{"all of a workload comes back", 1, (*trial).bothTolerantReplicasComeBack},
		trialCase{"a budget allows nothing", 2, (*trial).budgetAllowsNothing},
		trialCase{"crash-looping pods under a budget", 2, (*trial).crashLoopUnderBudget},
		trialCase{"a pod lands on a drained node", 2, (*trial).podLandsOnDrainedNode},
	)
}

// slowToStop makes a workload's pods take until letStop, or ten minutes, to stop.
func slowToStop(spec workload.Spec) workload.Spec {
	spec.Annotations = map[string]string{kubelet.StopDelayAnnotation: "1h"}
	spec.Edit = func(pod *corev1.PodSpec) { pod.TerminationGracePeriodSeconds = new(int64(600)) }
	return spec
}

func (s *trial) letStop(pod string) {
	s.t.Helper()
	s.AnnotatePod(pod, kubelet.StopDelayAnnotation, "0s")
}

// graceOf waits for a pod on the first node to be told to stop, and returns the seconds that it was given.
func (s *trial) graceOf(pod string) int64 {
	s.t.Helper()
	s.sees(0, "PodTerminating "+pod)
	return *s.changes(0, "PodTerminating "+pod)[0].Pod.DeletionGracePeriodSeconds
}

func withEmptyDir(spec workload.Spec) workload.Spec {
	spec.Edit = func(pod *corev1.PodSpec) {
		pod.Volumes = []corev1.Volume{
			{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
		}
	}
	return spec
}

func (s *trial) statefulPodComesBack() {
	db := s.on(0, "db", 2)
	s.Deploy(db.StatefulSet(), db.MaxUnavailable("1"))
	s.startOnFirst(nil)
	s.succeeds()
	s.never(1, "PodEvicted", "PodTerminating")
	if fewest := s.observer.History().FewestReady("db"); fewest != 1 {
		s.t.Errorf("db fell to %d ready pods, want 1", fewest)
	}
}

func (s *trial) slowPodAndLatePod() {
	s.Deploy(slowToStop(s.on(0, "slow", 1)).Deployment())
	slow := s.pod("slow").Name
	s.startOnFirst(object{"evictUnmanaged": true})
	if grace := s.graceOf(slow); grace != 600 {
		s.t.Errorf("the pod was given %d s to stop, want its own 600", grace)
	}
	s.blockedBy("PodTerminating", slow)
	s.Create(s.on(0, "late", 1).Pod(s.Nodes[0]))
	s.letStop(slow)
	s.succeeds()
	s.sees(0, "PodGone "+slow, "Condition Drained=True")
	s.sees(0, "Cordoned", "PodArrived late", "PodGone late", "Condition Drained=True")
}

func (s *trial) podsThatStay() {
	mirror, done := s.on(0, "mirror", 1), s.on(0, "done", 1)
	mirror.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "static"}
	done.Annotations = map[string]string{kubelet.FinishAfterAnnotation: "1ms"}
	s.Deploy(withEmptyDir(s.Workload("agent", 0)).DaemonSet(), mirror.Pod(s.Nodes[0]), done.Pod(s.Nodes[0]))
	s.until("the pod to finish", func() bool { return s.pod("done").Status.Phase == corev1.PodSucceeded })
	s.start(nil)
	s.endsClean("SUCCEEDED")
	s.never(0, "PodEvicted", "PodTerminating", "PodGone")
}

func (s *trial) podsThatNeedConsent() {
	s.Deploy(s.on(0, "bare", 1).Pod(s.Nodes[0]), withEmptyDir(s.on(0, "cache", 1)).Deployment())
	// The garbage collector cannot look up an owner in an unknown group, so it leaves this pod alone.
	orphan := s.on(0, "orphan", 1).Pod(s.Nodes[0])
	unknown := metav1.OwnerReference{APIVersion: "other.example.com/v1", Kind: "DaemonSet", Name: "custom", UID: "1"}
	orphan.OwnerReferences = []metav1.OwnerReference{
		unknown, {APIVersion: "apps/v1", Kind: "DaemonSet", Name: "retired", UID: "0", Controller: new(true)},
	}
	// The pod of a DaemonSet of that group holds nothing up.
	custom := s.on(1, "custom", 1).Pod(s.Nodes[1])
	unknown.Controller = new(true)
	custom.OwnerReferences = []metav1.OwnerReference{unknown}
	s.Deploy(orphan, custom)

	s.start(nil)
	s.blockedBy("UnmanagedPod", "bare", "drain.evictUnmanaged")
	s.blockedBy("UnmanagedPod", "orphan", "DaemonSet retired")
	s.blockedBy("LocalData", "cache", "drain.deleteEmptyDirData")
	s.taskReaches(1, "SUCCEEDED")
	s.never(0, "Cordoned", "PodTerminating")

	s.server.Patch(s.path(), object{"drain": object{"evictUnmanaged": true, "deleteEmptyDirData": true}})
	s.succeeds()
	s.sees(0, "PodGone orphan", "Condition Drained=True")
}

func tolerant(spec workload.Spec) workload.Spec {
	spec.Edit = func(pod *corev1.PodSpec) {
		pod.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	return spec
}

func (s *trial) tolerantPodComesBack() {
	operator := tolerant(s.on(0, "operator", 1))
	// The old pod outlasts the making of the new one, however busy the controllers are.
	operator.Annotations = map[string]string{kubelet.StopDelayAnnotation: "20s"}
	s.Deploy(operator.Deployment())
	s.start(nil)
	s.endsClean("SUCCEEDED")
	if evicted, events := s.changes(0, "PodEvicted"), s.logged("pod.returned"); len(evicted) != 1 || len(events) != 1 {
		s.t.Errorf("want one eviction and one event, got %q and:\n%s", events, evicted)
	}
}

func (s *trial) bothTolerantReplicasComeBack() {
	s.Deploy(tolerant(s.on(0, "operator", 2)).Deployment())
	s.start(nil)
	s.blockedBy("PodKeepsReturning", "ReplicaSet/operator")
	s.requireCalls(0)
	s.server.Patch(s.path(), object{"drain": object{"ignoreUnbudgeted": true}})
	s.endsClean("SUCCEEDED")
}

func (s *trial) podKeepsReturning() {
	sticky := s.on(0, "sticky", 1)
	sticky.Edit = func(pod *corev1.PodSpec) {
		pod.NodeName = s.Nodes[0]
	}
	s.Deploy(sticky.Deployment())
	s.start(nil)
	s.blockedBy("PodKeepsReturning", "ReplicaSet/sticky")
	spared := path.Base(s.server.Await(s.path(), "blockers.#.reason",
		"PodKeepsReturning").Get(`blockers.#(reason=="PodKeepsReturning").subject`).String())
	s.requireCalls(0)
	harness.Must(s.t,
		s.Cluster.Client.AppsV1().Deployments(s.Name).Delete(s.t.Context(), "sticky", metav1.DeleteOptions{}))
	s.succeeds()
	s.sees(0, "PodGone "+spared)
	s.never(0, "PodEvicted "+spared)
}

func (s *trial) budgetAllowsNothing() {
	db := s.on(0, "db", 2)
	budget := db.MinAvailable("3")
	s.Deploy(db.StatefulSet(), budget, s.on(0, "web", 1).Deployment())
	web := s.pod("web").Name
	s.startOnFirst(nil)
	s.blockedBy("UnsatisfiableBudget", s.Name+"/db-0", "minAvailable: 3", "2 of 2 pods healthy, 3 needed")
	s.sees(0, "PodGone "+web)
	s.never(0, "PodTerminating db-0", "PodTerminating db-1")
	s.patchBudget(budget.Name, `{"spec": {"minAvailable": 1}}`)
	s.succeeds()
}

func (s *trial) patchBudget(name, patch string) {
	s.t.Helper()
	_, err := s.Cluster.Client.PolicyV1().PodDisruptionBudgets(s.Name).Patch(s.t.Context(),
		name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	harness.Must(s.t, err)
}

func (s *trial) crashLoopUnderBudget() {
	broken := s.on(0, "broken", 2)
	broken.Annotations = map[string]string{kubelet.CrashLoopAnnotation: "true"}
	budget := broken.MinAvailable("1")
	s.Create(broken.StatefulSet(), budget)
	s.until("both pods to run", func() bool {
		pods := s.Pods("app=broken")
		return len(pods) == 2 && pods[0].Status.Phase == corev1.PodRunning && pods[1].Status.Phase == corev1.PodRunning
	})
	s.startOnFirst(nil)
	s.blockedBy("UnhealthyPod", "broken-0", "unhealthyPodEvictionPolicy")
	s.patchBudget(budget.Name, `{"spec": {"unhealthyPodEvictionPolicy": "AlwaysAllow"}}`)
	s.succeeds()
}

func (s *trial) podsStuckTerminating() {
	quick := func(pod *corev1.PodSpec) { pod.TerminationGracePeriodSeconds = new(int64(1)) }
	held, lost := s.on(0, "held", 1), s.on(1, "lost", 1)
	held.Edit, lost.Edit = quick, quick
	heldPod := held.Pod(s.Nodes[0])
	heldPod.Finalizers = []string{"example.com/backup"}
	s.Deploy(heldPod, lost.Pod(s.Nodes[1]))
	harness.Must(s.t, s.Cluster.Kubelets.Kill(s.t.Context(), s.Nodes[1]))

	s.start(object{"maxUnavailable": 2, "drain": object{"evictUnmanaged": true}})
	s.blockedBy("PodStuckTerminating", "held", "example.com/backup")
	s.blockedBy("PodStuckTerminating", "lost", "not Ready")
	s.requireCalls(0)

	s.server.Patch(s.path(), object{"drain": object{"evictUnmanaged": true, "skipTerminatingAfter": "1s"}})
	s.hook.Await(2)
	harness.Must(s.t, s.Cluster.Kubelets.Revive(s.t.Context(), s.Nodes[1]))
	s.endsClean("SUCCEEDED")
	_, err := s.Cluster.Client.CoreV1().Pods(s.Name).Patch(s.t.Context(), "held",
		types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`), metav1.PatchOptions{})
	harness.Must(s.t, err)
}

// A closed gate keeps the node between its drain and its action, where Drained has to stay true to the facts.
func (s *trial) podLandsOnDrainedNode() {
	gate := s.NewReceiver()
	s.server.Post("/v1/gates?gateId="+s.Name, object{"webhook": object{"url": gate.URL}, "interval": "1s"})
	unpin := s.pin(0)
	s.start(object{"nodes": s.only(0), "gates": []string{s.Name}, "drain": object{"evictUnmanaged": true}})
	s.blockedBy("UnsatisfiableBudget")
	gate.Always(http.StatusServiceUnavailable)
	// A reading of a gate is good for two seconds, which the pod's stop outlasts.
	s.AnnotatePod(s.pod("pinned-0").Name, kubelet.StopDelayAnnotation, "3s")
	unpin()
	s.blockedBy("GateClosed")
	s.Create(s.on(0, "late", 1).Pod(s.Nodes[0]))
	s.sees(0, "Condition Drained=True", "Condition Drained=False", "Condition Drained=True")
	s.sees(0, "PodGone late")
	gate.Always(http.StatusOK)
	s.succeeds()
}
