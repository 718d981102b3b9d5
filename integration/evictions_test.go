package integration_test

import (
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
)

func TestEveryEvictionAnswer(t *testing.T) {
	t.Parallel()
	runTrials(t,
		trialCase{"404 for a pod that has gone", 2, (*trial).evictionFindsNoPod},
		trialCase{"409 for a pod that was replaced", 2, (*trial).evictionFindsAnotherPod},
		trialCase{"429 from a budget", 2, (*trial).evictionMeetsNewBudget},
		trialCase{"429 with Retry-After", 2, (*trial).evictionIsThrottled},
		trialCase{"403 in a namespace that is being deleted", 1, (*trial).evictionInDyingNamespace},
		trialCase{"refusals by a webhook", 2, (*trial).evictionIsRefused},
		trialCase{"500 for two budgets", 2, (*trial).evictionMeetsTwoBudgets},
	)
}

func (s *trial) evictionFindsNoPod() {
	s.Deploy(s.on(0, "web", 1).Deployment())
	arrived, release := s.stallEviction()
	s.startOnFirst(nil)
	arrived()
	s.removePod(s.pod("web").Name)
	release()
	s.succeeds()
	s.never(1, "PodTerminating")
}

func (s *trial) evictionFindsAnotherPod() {
	s.Deploy(s.on(0, "db", 1).StatefulSet())
	arrived, release := s.stallEviction()
	s.startOnFirst(nil)
	arrived()
	s.removePod("db-0")
	s.sees(1, "PodReady db-0")
	release()
	s.succeeds()
	s.never(1, "PodEvicted", "PodTerminating")
}

func (s *trial) evictionMeetsNewBudget() {
	web := s.on(0, "web", 1)
	s.Deploy(web.Deployment())
	arrived, release := s.stallEviction()
	s.startOnFirst(nil)
	arrived()
	budget := web.MinAvailable("1")
	s.Deploy(budget)
	release()
	s.blockedBy("UnsatisfiableBudget", budget.Name)
	s.never(0, "PodTerminating")
	s.dropBudget(budget.Name)
	s.succeeds()
}

func (s *trial) evictionIsThrottled() {
	s.Deploy(s.on(0, "web", 1).Deployment())
	var mu sync.Mutex
	var tries []time.Time
	var calm atomic.Bool
	s.interceptEvictions(func(*admissionv1.AdmissionRequest) *metav1.Status {
		mu.Lock()
		defer mu.Unlock()
		if tries = append(tries, time.Now()); calm.Load() {
			return nil
		}
		return &metav1.Status{
			Code: http.StatusTooManyRequests, Message: "slow down",
			Details: &metav1.StatusDetails{RetryAfterSeconds: 2},
		}
	})
	s.startOnFirst(nil)
	s.blockedBy("EvictionThrottled", "slow down")
	calm.Store(true)
	s.succeeds()
	mu.Lock()
	defer mu.Unlock()
	if pause := tries[len(tries)-1].Sub(tries[len(tries)-2]); pause < 2*time.Second {
		s.t.Errorf("the eviction was retried after %s, want no less than the 2s of Retry-After", pause)
	}
}

func (s *trial) evictionInDyingNamespace() {
	s.Deploy(s.on(0, "web", 1).Deployment())
	pod, client := s.pod("web").Name, s.Cluster.Client.CoreV1()
	// Keeping the namespace controller from the pod leaves it for the drain to meet.
	var lifted atomic.Bool
	s.intercept(registrationv1.Delete, "pods", func() {
		_ = client.Pods(s.Name).Delete(s.t.Context(), pod, metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}})
	}, func(*admissionv1.AdmissionRequest) *metav1.Status {
		if lifted.Load() {
			return nil
		}
		return &metav1.Status{Message: "not yet"}
	})
	harness.Must(s.t, client.Namespaces().Delete(s.t.Context(), s.Name, metav1.DeleteOptions{}))
	s.start(nil)
	s.blockedBy("NamespaceTerminating", s.Name, pod)
	lifted.Store(true)
	s.succeeds()
}

// A webhook picks its own status code, even one that would otherwise mean that the pod has gone.
func (s *trial) evictionIsRefused() {
	codes := map[string]int32{
		"a": http.StatusBadRequest, "b": http.StatusForbidden, "c": http.StatusNotFound,
		"d": http.StatusConflict, "e": http.StatusInternalServerError,
	}
	objects := []metav1.Object{s.on(0, "web", 1).Deployment()}
	for name := range codes {
		objects = append(objects, s.on(0, name, 1).Pod(s.Nodes[0]))
	}
	s.Deploy(objects...)
	s.interceptEvictions(func(request *admissionv1.AdmissionRequest) *metav1.Status {
		if code, refused := codes[request.Name]; refused {
			return &metav1.Status{Code: code, Message: "a backup of " + request.Name + " is running"}
		}
		return nil
	})
	web := s.pod("web").Name
	s.startOnFirst(object{"evictUnmanaged": true})
	for name := range codes {
		s.blockedBy("EvictionRefused", "a backup of "+name+" is running")
	}
	s.sees(0, "PodGone "+web)
	s.requireCalls(0)
	for name := range codes {
		s.removePod(name)
	}
	s.succeeds()
}

func (s *trial) evictionMeetsTwoBudgets() {
	web := s.on(0, "web", 1)
	first, second := web.MaxUnavailable("1"), web.MaxUnavailable("1")
	second.Name = "second"
	s.Deploy(web.Deployment(), first)
	arrived, release := s.stallEviction()
	s.startOnFirst(nil)
	arrived()
	s.Deploy(second)
	release()
	s.blockedBy("OverlappingBudgets", first.Name, "second")
	s.dropBudget("second")
	s.succeeds()
}
