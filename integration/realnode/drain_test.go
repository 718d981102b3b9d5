//go:build realnode

package realnode_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestDrainWaitsForPreStopHookAndForPodThatIgnoresSIGTERM(t *testing.T) {
	s := newScene(t, graceful)
	polite := s.busybox("polite", "trap 'echo SIGTERM >>/notes/polite; exit 0' TERM; sleep 100d & wait").Deployment()
	polite.Spec.Template.Spec.TerminationGracePeriodSeconds = new(int64(240))
	polite.Spec.Template.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{
		Exec: &corev1.ExecAction{Command: []string{"sh", "-c", "sleep 3; echo preStop >>/notes/polite"}},
	}}
	stubborn := s.busybox("stubborn", "trap '' TERM; sleep 100d").Deployment()
	stubborn.Spec.Template.Spec.TerminationGracePeriodSeconds = new(int64(10))
	s.Deploy(polite, stubborn)
	// The Job counts the pods' processes on the host, so that the drain is not judged by the API alone.
	s.defineJob("look", "NEVER", "nsenter -t 1 -m -- pgrep -c -f '^sleep 100d'; cat /notes/polite")

	s.book(object{"action": "look"})
	history := s.awaitGivenBack()

	if got, want := s.server.Get(s.task()).Get("output").String(), "0\npreStop\nSIGTERM"; got != want {
		t.Errorf("the action found %q, want %q", got, want)
	}
	evicted := history.Matching("PodEvicted")
	if len(evicted) != 2 {
		t.Fatalf("want both pods evicted, got:\n%s", evicted)
	}
	for _, e := range evicted {
		history.RequireOrder(t,
			"Condition DrainInProgress=True", e.String(), "PodFinished "+e.Key, "Condition Drained=True")
		if e.Pod.Labels["app"] != "stubborn" {
			continue
		}
		end := history.Matching("PodFinished " + e.Key)[0].Pod.Status.ContainerStatuses[0].State.Terminated
		if end == nil || end.ExitCode != 137 {
			t.Errorf("want the pod that ignores SIGTERM killed, got %+v", end)
		}
	}
}
