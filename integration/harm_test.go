package integration_test

import (
	"net/http"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
	"github.com/drydock-k8s/drydock/internal/sandbox/workload"
)

const safeToEvict = "cluster-autoscaler.kubernetes.io/safe-to-evict"

func TestADrainWithNoSettingsHarmsNoWorkload(t *testing.T) {
	t.Parallel()
	runTrials(t,
		trialCase{"unbudgeted workloads through a roll", 3, (*trial).unbudgetedThroughRoll},
		trialCase{"both replicas on one node", 2, (*trial).bothReplicasOnOneNode},
		trialCase{"a replica that was broken before", 2, (*trial).replicaBrokenBefore},
		trialCase{"a workload that is scaled down meanwhile", 2, (*trial).scaledDownMeanwhile},
		trialCase{"Jobs", 2, (*trial).jobsSurvive},
		trialCase{"annotations", 2, (*trial).annotationsProtect},
	)
}

func annotated(spec workload.Spec, key, value string) workload.Spec {
	spec.Annotations = map[string]string{key: value}
	return spec
}

func (s *scene) requireReady(app string, least int) {
	s.t.Helper()
	if fewest := s.observer.History().FewestReady(app); fewest < least {
		s.t.Errorf("%s fell to %d ready pods, want at least %d", app, fewest, least)
	}
}

// requireFinding fails the test unless the preflight of a window on the whole pool has such a finding.
func (s *scene) requireFinding(reason string, words ...string) {
	s.t.Helper()
	answer := s.server.Expect(http.StatusOK, http.MethodPost,
		"/v1/windows?validateOnly=true", s.window(object{"action": "none"}))
	for _, message := range answer.Strings(`preflight.0.findings.#(reason=="` + reason + `")#.message`) {
		if containsAll(message, words) {
			return
		}
	}
	s.t.Errorf("no %s finding says %q in %s", reason, words, answer)
}

// holdUpNewPods makes the workload's later pods run without turning ready, as slow ones do.
func (s *trial) holdUpNewPods(app string) (release func()) {
	s.t.Helper()
	sets := s.Cluster.Client.AppsV1().StatefulSets(s.Name)
	patch := `{"spec": {"updateStrategy": {"type": "OnDelete", "rollingUpdate": null}, ` +
		`"template": {"metadata": {"annotations": {"` +
		kubelet.NeverReadyAnnotation + `": "true"}}}}}`
	_, err := sets.Patch(s.t.Context(), app, "application/merge-patch+json", []byte(patch), metav1.PatchOptions{})
	harness.Must(s.t, err)
	s.until("the new template to be seen", func() bool {
		set, err := sets.Get(s.t.Context(), app, metav1.GetOptions{})
		return err == nil && set.Status.ObservedGeneration == set.Generation
	})
	return func() {
		for _, pod := range s.Pods("app=" + app) {
			s.AnnotatePod(pod.Name, kubelet.NeverReadyAnnotation, "false")
		}
	}
}

func (s *trial) unbudgetedThroughRoll() {
	s.Deploy(annotated(s.Workload("web", 2), kubelet.StartDelayAnnotation, "3s").Deployment(),
		annotated(s.Workload("db", 3), kubelet.StartDelayAnnotation, "3s").StatefulSet(),
		s.Workload("solo", 1).Deployment())
	s.requireFinding("SingleReplica", "Deployment/solo", "will be down")
	s.start(nil)
	s.succeeds()
	s.requireReady("web", 1)
	s.requireReady("db", 2)
}

func (s *trial) bothReplicasOnOneNode() {
	s.Deploy(s.on(0, "dns", 2).StatefulSet())
	s.holdUpNewPods("dns")
	s.startOnFirst(nil)
	s.blockedBy("DisruptionBudget", "dns-1",
		"1 of its 2 pods must stay ready", "not ready: dns-0", "drain.ignoreUnbudgeted")
	s.requireField(s.server.Await(s.nodePath(s.Nodes[0]), "state", "DRAINING"), "owner", s.Name)
	s.server.AwaitFunc(s.nodePath(s.Nodes[0]), "the node to show its blocker", func(r harness.Response) bool {
		return containsAll(r.Get("message").String(), []string{"dns-1", "must stay ready"})
	})
	s.requireReady("dns", 1)
	s.server.Patch(s.path(), object{"drain": object{"ignoreUnbudgeted": true}})
	s.succeeds()
}

func (s *trial) replicaBrokenBefore() {
	s.Deploy(s.on(0, "db", 3).StatefulSet())
	s.observer = s.Observe()
	s.AnnotatePod("db-2", kubelet.CrashLoopAnnotation, "true")
	s.sees(0, "PodNotReady db-2")
	s.startOnFirst(nil)
	s.succeeds()
	s.requireReady("db", 1)
}

func (s *trial) scaledDownMeanwhile() {
	s.Deploy(s.on(0, "db", 2).StatefulSet())
	release := s.holdUpNewPods("db")
	s.startOnFirst(nil)
	s.blockedBy("DisruptionBudget", "not ready: db-0")
	_, err := s.Cluster.Client.AppsV1().StatefulSets(s.Name).Patch(s.t.Context(), "db",
		"application/merge-patch+json", []byte(`{"spec": {"replicas": 1}}`), metav1.PatchOptions{})
	harness.Must(s.t, err)
	s.succeeds()
	release()
	s.startAs(s.Name+"-next", object{"nodes": s.only(1)})
	s.awaitWindow(s.Name+"-next", "SUCCEEDED")
}

// The replacement of a pod that one window evicted is not ready when the next begins, on a server that has restarted.
func TestAStartingReplacementIsRememberedAcrossWindowsAndRestarts(t *testing.T) {
	t.Parallel()
	s := &trial{newScene(t, 3)}
	s.Deploy(s.on(0, "db", 3).StatefulSet())
	release := s.holdUpNewPods("db")
	s.book("first", object{"nodes": s.only(0)})
	s.awaitBlocker("first", "DisruptionBudget", "not ready: db-0")
	s.server.Post("/v1/windows/first:cancel", object{})
	s.awaitWindow("first", "CANCELLED")
	s.server.Kill()
	s.server.Start()
	s.book("second", object{"nodes": s.only(0)})
	s.awaitBlocker("second", "DisruptionBudget", "2 of its 3 pods must stay ready")
	release()
	s.awaitBlocker("second", "DisruptionBudget", "not ready: db-1")
	s.requireReady("db", 2)
}

func (s *trial) jobsSurvive() {
	job := func(name string, retries int32) *batchv1.Job {
		job := s.on(0, name, 1).Job()
		job.Spec.BackoffLimit = &retries
		return job
	}
	forgiving := job("forgiving", 0)
	forgiving.Spec.PodFailurePolicy = &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{{
		Action: batchv1.PodFailurePolicyActionIgnore, OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{
			{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue},
		},
	}}}
	s.Deploy(job("once", 0), job("retries", 1), forgiving)
	once, retries, forgiven := s.pod("once").Name, s.pod("retries").Name, s.pod("forgiving").Name
	s.requireFinding("WaitingForPod", once, "would fail Job once")
	s.startOnFirst(nil)
	s.blockedBy("WaitingForPod", once, "would fail Job once")
	s.sees(0, "PodGone "+retries)
	s.sees(0, "PodGone "+forgiven)
	s.never(0, "PodEvicted "+once)
	s.AnnotatePod(once, kubelet.FinishAfterAnnotation, "0s")
	s.succeeds()
	jobs, err := s.Cluster.Client.BatchV1().Jobs(s.Name).List(s.t.Context(), metav1.ListOptions{})
	harness.Must(s.t, err)
	for _, job := range jobs.Items {
		for _, c := range job.Status.Conditions {
			if c.Type == batchv1.JobFailed || c.Type == batchv1.JobFailureTarget {
				s.t.Errorf("Job %s has failed: %s", job.Name, c.Message)
			}
		}
	}
}

func (s *trial) annotationsProtect() {
	const karpenter = "karpenter.sh/do-not-disrupt"
	s.Deploy(annotated(s.on(0, "young", 1), karpenter, "4h").StatefulSet(),
		annotated(s.on(0, "old", 1), karpenter, "1s").StatefulSet(),
		annotated(s.on(0, "batch", 1), safeToEvict, "false").Job(),
		annotated(s.on(0, "server", 1), safeToEvict, "false").StatefulSet())
	batch := s.pod("batch").Name
	s.requireFinding("NotSafeToEvict", "server-0")
	s.startOnFirst(nil)
	s.blockedBy("WaitingForPod", "young-0", "protects it until")
	s.blockedBy("WaitingForPod", batch, "not safe to evict")
	s.sees(0, "PodGone old-0")
	s.sees(0, "PodGone server-0")
	s.never(0, "PodEvicted young-0", "PodEvicted "+batch)
	s.AnnotatePod(batch, kubelet.FinishAfterAnnotation, "0s")
	s.AnnotatePod("young-0", karpenter, "2s")
	s.succeeds()
}
