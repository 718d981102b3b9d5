package integration_test

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
)

func TestReplacementFirst(t *testing.T) {
	t.Parallel()
	runTrials(t,
		trialCase{"one replica", 2, func(s *trial) { s.replacesFirst(1) }},
		trialCase{"minAvailable of all", 2, func(s *trial) { s.replacesFirst(2, s.on(0, "web", 2).MinAvailable("2")) }},
		trialCase{"maxUnavailable of 0", 2, func(s *trial) {
			s.replacesFirst(2, s.on(0, "web", 2).MaxUnavailable("0"))
		}},
		trialCase{"declined", 2, (*trial).replacementIsDeclined},
		trialCase{"under an autoscaler", 2, (*trial).replacesUnderAutoscaler},
		trialCase{"cancelled", 1, func(s *trial) { s.replacementIsCancelled() }},
		trialCase{"cancelled under a budget", 1, func(s *trial) {
			s.replacementIsCancelled(s.on(0, "web", 1).MaxUnavailable("0"))
		}},
	)
}

func (s *trial) replacesFirst(replicas int32, budgets ...metav1.Object) {
	s.Deploy(append(budgets, s.on(0, "web", replicas).Deployment())...)
	s.startOnFirst(object{"replaceFirst": true})
	s.succeeds()
	s.requireRestored(replicas)
}

// requireRestored checks that web has never been short of a pod, and waits until it is as it was.
func (s *trial) requireRestored(replicas int32) {
	s.t.Helper()
	const note = "drydock.dev/replacement"
	deployment, err := s.Cluster.Client.AppsV1().Deployments(s.Name).Get(s.t.Context(), "web", metav1.GetOptions{})
	harness.Must(s.t, err)
	if deployment.Generation != 1 {
		s.t.Errorf("web has been changed, which its autoscaler or GitOps controller would undo: %v", deployment)
	}
	harness.Eventually(s.t, func() error {
		if all, noted := len(s.Pods("app=web")), len(s.Pods(note)); all != int(replicas) || noted > 0 {
			return fmt.Errorf("web has %d pods, %d of them detached", all, noted)
		}
		return nil
	})
	if fewest := s.observer.History().FewestReady("web"); fewest < int(replicas) {
		s.t.Errorf("web fell to %d ready pods, want %d throughout", fewest, replicas)
	}
}

// stallReplacement starts a replacement that cannot become ready, since the pool has no other node.
func (s *trial) stallReplacement(budgets ...metav1.Object) {
	s.t.Helper()
	s.Deploy(append(budgets, s.on(0, "web", 1).Deployment())...)
	s.startOnFirst(object{"replaceFirst": true})
	s.blockedBy("ReplacementPending", "Deployment web")
	s.until("a second pod", func() bool { return len(s.Pods("app=web")) == 2 })
}

func (s *trial) replacementIsCancelled(budgets ...metav1.Object) {
	s.stallReplacement(budgets...)
	s.do("cancel")
	s.endsClean("CANCELLED")
	s.requireRestored(1)
}

func (s *trial) replacesUnderAutoscaler() {
	autoscalers := s.Cluster.Client.AutoscalingV2().HorizontalPodAutoscalers(s.Name)
	_, err := autoscalers.Create(s.t.Context(), &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Name: "scaler"},
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			MaxReplicas: 3, ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{
				APIVersion: "apps/v1", Kind: "Deployment", Name: "web",
			},
		},
	}, metav1.CreateOptions{})
	harness.Must(s.t, err)
	s.replacesFirst(1)
}

func (s *trial) replacementIsDeclined() {
	single := s.on(0, "single", 1).Deployment()
	single.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
	s.Deploy(single)
	s.startOnFirst(object{"replaceFirst": true})
	s.blockedBy("ReplacementDeclined", "Recreate")
	s.never(0, "PodTerminating")
	s.never(1, "PodArrived")
	s.removePod(s.pod("single").Name)
	s.succeeds()
}
