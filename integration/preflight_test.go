package integration_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

func TestPreflightFindings(t *testing.T) {
	t.Parallel()
	runTrials(t,
		trialCase{"pods and budgets", 2, (*trial).preflightOfPods},
		trialCase{"room", 0, (*trial).preflightOfRoom},
		trialCase{"time", 1, (*trial).preflightOfTime},
		trialCase{"waiting for room", 1, (*trial).waitsForRoom},
	)
}

// wantedFinding is a finding that a preflight must have.
type wantedFinding struct {
	reason   string
	blocking bool
	words    []string
}

func (w wantedFinding) in(r harness.Response) bool {
	for _, found := range r.Get("preflight.0.findings").Array() {
		if found.Get("reason").String() == w.reason && found.Get("blocking").Bool() == w.blocking &&
			containsAll(found.Get("message").String(), w.words) {
			return true
		}
	}
	return false
}

// requireFindings checks the preflight of a dry run, and then that of the booked window.
func (s *trial) requireFindings(fields object, wanted ...wantedFinding) (dryRun harness.Response) {
	s.t.Helper()
	fields["action"] = s.Name
	dryRun = s.server.Post("/v1/windows?validateOnly=true&windowId="+s.Name, s.window(fields))
	s.server.Expect(http.StatusNotFound, http.MethodGet, s.path(), nil)
	for _, w := range wanted {
		if !w.in(dryRun) {
			s.t.Fatalf("no finding %v in %s", w, dryRun.Get("preflight"))
		}
	}
	s.start(fields)
	s.server.AwaitFunc(s.path(), "the findings of the dry run", func(r harness.Response) bool {
		return !slices.ContainsFunc(wanted, func(w wantedFinding) bool { return !w.in(r) })
	})
	return dryRun
}

func (s *trial) preflightOfPods() {
	db, twice, job := s.on(1, "db", 2), s.on(0, "twice", 1), s.on(1, "job", 1)
	second := twice.MaxUnavailable("1")
	second.Name = "second"
	job.Annotations = map[string]string{"karpenter.sh/do-not-disrupt": "true"}
	s.Deploy(db.StatefulSet(), db.MinAvailable("2"), twice.StatefulSet(), twice.MaxUnavailable("1"), job.StatefulSet(),
		s.on(0, "bare", 1).Pod(s.Nodes[0]), withEmptyDir(s.on(0, "cache", 1)).StatefulSet())
	// A change to a pod updates only one of its budgets, so the second comes once the pod is ready.
	s.Deploy(second)

	unmanaged := wantedFinding{"UnmanagedPod", true, []string{"bare"}}
	plan := s.requireFindings(object{"startTime": s.after(time.Hour)}, unmanaged,
		wantedFinding{"UnsatisfiableBudget", false, []string{"minAvailable: 2"}},
		wantedFinding{"OverlappingBudgets", true, []string{"twice-0", "second"}},
		wantedFinding{"LocalData", true, []string{"cache-0"}},
		wantedFinding{"WaitingForPod", false, []string{"job-0"}},
	).Get("preflight.0")
	want := `[["` + s.Nodes[1] + `",false,2],["` + s.Nodes[0] + `",true,3]]`
	nodes := plan.Get("nodes.#.[name,blocked,podCount]").Raw
	if nodes != want || plan.Get("podsToMove").Int() != 5 || plan.Get("nodes.0.pods.0").String() != s.Name+"/db-0" {
		s.t.Errorf("the preflight is %s, want five pods on the nodes %s", plan, want)
	}

	s.removePod("bare")
	s.server.AwaitFunc(s.path(), "a preflight that follows the cluster", func(r harness.Response) bool {
		return !unmanaged.in(r)
	})
	s.never(0, "Cordoned")
}

func (s *trial) preflightOfRoom() {
	const gpu = "nvidia.com/gpu"
	one := corev1.ResourceList{gpu: resource.MustParse("1")}
	s.AddNode(kubelet.Node{Labels: map[string]string{"disk": "ssd"}, Capacity: one})
	s.AddNode(kubelet.Node{Capacity: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}})
	s.AddNode(kubelet.Node{Taints: []corev1.Taint{{Key: "reserved", Effect: corev1.TaintEffectNoSchedule}}})
	big, trainer, picky := s.on(0, "big", 1), s.on(0, "trainer", 1), s.on(0, "picky", 1)
	big.CPU = resource.MustParse("2")
	trainer.Edit = func(pod *corev1.PodSpec) {
		pod.Containers[0].Resources = corev1.ResourceRequirements{Requests: one, Limits: one}
	}
	picky.NodeSelector["disk"] = "ssd"
	local, _ := s.withVolume(s.on(0, "local", 1))
	s.Deploy(big.StatefulSet(), trainer.StatefulSet(), picky.StatefulSet(),
		local.StatefulSet(), s.on(0, "small", 1).StatefulSet())

	plan := s.requireFindings(object{"nodes": s.only(0), "startTime": s.after(time.Hour)},
		wantedFinding{"NoRoom", false, []string{"big-0", "lack cpu", "the taint reserved"}},
		wantedFinding{"NoRoom", false, []string{"trainer-0", "lack " + gpu}},
		wantedFinding{"NoRoom", false, []string{"picky-0", "selector or affinity"}},
		wantedFinding{"NoRoom", false, []string{"local-0", "cannot reach its volume"}},
	)
	if (wantedFinding{"NoRoom", false, []string{"small-0"}}).in(plan) {
		s.t.Errorf("a pod that fits was said not to: %s", plan.Get("preflight"))
	}
}

func (s *trial) preflightOfTime() {
	db := s.on(0, "db", 3)
	s.Deploy(db.StatefulSet(), db.MaxUnavailable("1"))
	s.requireFindings(object{"startTime": "2099-01-01T02:00:00Z", "endTime": "2099-01-01T02:00:02Z"},
		wantedFinding{"NotEnoughTime", false, []string{"2099-01-01"}})
	plan := s.server.Post("/v1/windows?validateOnly=true", s.window(object{"action": s.Name}))
	estimate, err := time.ParseDuration(plan.Get("preflight.0.estimate").String())
	if err != nil || estimate < 3*time.Second {
		s.t.Errorf("three pods that go one by one are estimated at %s (%v), want a second or more each", estimate, err)
	}
}

func (s *trial) waitsForRoom() {
	s.Deploy(s.on(0, "web", 1).StatefulSet())
	s.requireFindings(object{"nodes": s.only(0), "drain": object{"waitForRoom": true}},
		wantedFinding{"NoRoom", true, []string{"web-0"}})
	s.blockedBy("NoRoom", "web-0")
	s.never(0, "Cordoned")
	s.AddNode(kubelet.Node{})
	s.succeeds()
}
