package integration_test

import (
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
)

// dailySpan is permitted hours that first open at a given second.
func dailySpan(start time.Time, length time.Duration) object {
	return object{"rrule": "FREQ=DAILY", "startTime": start, "duration": length.String()}
}

// holdNextCall keeps the hook from answering until the returned function is called.
func (s *scene) holdNextCall() (answer func()) {
	gate := make(chan struct{})
	s.hook.Script(harness.Reply{After: gate})
	return func() { close(gate) }
}

func (s *scene) ruleFor(fields object) object {
	fields["clusters"], fields["nodeSelector"] = []string{s.Cluster.Name}, s.Selector
	return fields
}

func TestRollStopsAtClosingTimeAndFinishesInTheNextOpening(t *testing.T) {
	t.Parallel()
	s := newScene(t, 4)
	other := s.server.Replica()
	opened := time.Now().Add(-time.Hour).Truncate(time.Second)
	s.server.Post("/v1/policies?policyId=nights",
		s.ruleFor(object{"maxUnavailable": 1, "hours": []object{dailySpan(opened, 2*time.Hour)}}))
	answer := s.holdNextCall()
	// Both have waited since the opening. Otherwise a start of a's before b's booking would keep it ahead.
	s.book("a", object{"nodes": s.only(0, 1), "maxUnavailable": 2, "startTime": opened})
	other.Post("/v1/windows?windowId=b",
		s.window(object{"nodes": s.only(2, 3), "maxUnavailable": 2, "startTime": opened}))
	s.hook.Await(1)

	// Each edge is set just ahead once the test is ready for it, and the clock then crosses it.
	closing := dailySpan(opened, time.Since(opened)+time.Second)
	other.Patch("/v1/policies/nights", object{"hours": []object{closing}})
	s.server.Await("/v1/events", "events.#.type", "task.overrun")
	answer()
	s.server.Await("/v1/events", "events.#.type", "task.succeeded")
	s.awaitBlocker("a", "OutsidePermittedHours", "nights")
	s.awaitBlocker("b", "OutsidePermittedHours", "nights")

	opening := time.Now().Add(2 * time.Second).Truncate(time.Second)
	other.Patch("/v1/policies/nights", object{"hours": []object{closing, dailySpan(opening, time.Hour)}})
	s.awaitWindow("a", "SUCCEEDED")
	s.awaitWindow("b", "SUCCEEDED")

	s.requireClean()
	history := s.observer.History()
	cordons := history.Matching("Cordoned")
	if len(cordons) != 4 || history.MostCordoned() != 1 || cordons[1].Time.Before(opening) {
		t.Fatalf("want 4 nodes one at a time, and 3 of them after %v:\n%v", opening, cordons)
	}
	calls := s.hook.Calls()
	for i := 1; i < len(calls); i++ {
		if calls[i].Get("window").String() == calls[i-1].Get("window").String() {
			t.Errorf("%s had two turns in a row", calls[i].Get("window"))
		}
	}
}

func TestExclusionStopsARollAtOnce(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2)
	pinned := s.WorkloadOn(s.Nodes[0], "pinned", 1)
	s.Deploy(pinned.Deployment(), pinned.MinAvailable("1"))
	s.book("w", object{"nodes": s.only(0)})
	s.observer.Await(s.Nodes[0], "Condition DrainInProgress=True")

	s.server.Post("/v1/exclusions?exclusionId=sale",
		s.ruleFor(object{"title": "Winter sale", "endTime": time.Now().Add(time.Hour)}))
	s.observer.Await(s.Nodes[0], "Cordoned", "Uncordoned")
	s.awaitTask("w", s.Nodes[0], "PLANNED")
	s.book("v", object{"nodes": s.only(1)})
	s.awaitBlocker("w", "Exclusion", "Winter sale")
	s.awaitBlocker("v", "Exclusion", "Winter sale")
	if calls := s.hook.Calls(); len(calls) > 0 {
		t.Errorf("the action ran %d times in the freeze", len(calls))
	}

	s.server.Post("/v1/windows/v:startNow", object{})
	s.awaitWindow("v", "SUCCEEDED")
	s.server.Delete("/v1/exclusions/sale")
	s.observer.Await(s.Nodes[0], "Cordoned", "Uncordoned", "Cordoned")
	s.server.Post("/v1/windows/w:cancel", object{})
	s.awaitWindow("w", "CANCELLED")
	s.requireClean()
}

func TestReplicasCannotRacePastMaxClusters(t *testing.T) {
	t.Parallel()
	east, west := harness.NewPool(t, 2), harness.SharedCluster(t, "west").NewPool(t, 2)
	s := sceneOn(t, east,
		harness.ServerOptions{Kubeconfig: harness.Kubeconfig(t, east.Cluster.Admin(), west.Cluster.Admin())})
	s.server.Replica()
	both := []string{"east", "west"}
	s.server.Post("/v1/policies?policyId=fleet", object{"clusters": both, "maxClusters": 1})
	answer := s.holdNextCall()
	s.book("w", object{"clusters": both, "nodeSelector": "pool in (" + east.Name +
		"," + west.Name + ")", "startTime": time.Now().Add(2 * time.Second)})
	s.awaitBlocker("w", "FleetBudget", "fleet")
	answer()
	s.awaitWindow("w", "SUCCEEDED")

	// Events are in commit order, so they show what held a node at each moment.
	holding := map[string]int{}
	for _, event := range s.server.Get("/v1/events?pageSize=1000").Get("events").Array() {
		holding[event.Get("cluster").String()] += map[string]int{
			"task.draining": 1, "task.succeeded": -1,
		}[event.Get("type").String()]
		if holding["east"] > 0 && holding["west"] > 0 {
			t.Fatalf("both clusters had work at %s", event.Raw)
		}
	}
	if calls := len(s.hook.Calls()); calls != 4 {
		t.Errorf("the hook had %d calls, want 4", calls)
	}
}

func TestRotationWaitsForTheNewCredential(t *testing.T) {
	t.Parallel()
	s := sceneOn(t, harness.NewPool(t, 2), harness.ServerOptions{})
	credential := func(context controlplane.Context) object {
		config, err := controlplane.Kubeconfig(context)
		harness.Must(t, err)
		return object{"kubeconfig": string(config)}
	}
	s.server.Post("/v1/clusters?clusterId=east", credential(s.Cluster.Admin()))
	s.book("w", object{"changeType": "ROTATION", "verify": object{"credentialChanged": true}})
	s.awaitBlocker("w", "CredentialUnchanged", "east")
	if calls := s.hook.Calls(); len(calls) != 3 || calls[0].Get("node").String() != "" {
		t.Fatalf("the hook had %d calls, want the cluster's and then two nodes'", len(calls))
	}

	renewed := s.Cluster.Admin()
	renewed.Name = "renewed"
	s.server.Patch("/v1/clusters/east", credential(renewed))
	s.awaitWindow("w", "SUCCEEDED")
	if calls := s.hook.Calls(); len(calls) != 4 || calls[3].Get("node").String() != "" {
		t.Errorf("the hook had %d calls, want a fourth for the cluster", len(calls))
	}
	s.requireClean()
}

func TestGroupThatCanNeverFitIsRefused(t *testing.T) {
	t.Parallel()
	s := newScene(t, 3)
	s.server.Await("/v1/clusters/east", "reachable", "true")
	refuses := func(words ...string) {
		t.Helper()
		answer := s.server.Expect(400, "POST", "/v1/windows", s.window(object{"together": true}))
		if !containsAll(answer.String(), words) {
			t.Errorf("%s does not say %q", answer, words)
		}
	}
	s.server.Post("/v1/policies?policyId=p", s.ruleFor(object{"maxUnavailable": 2, "maxZones": 2}))
	refuses("GROUP_NEVER_FITS", "policies/p", "extraSlots to 1")
	s.server.Patch("/v1/policies/p", object{"maxUnavailable": 3})
	refuses("3 values of topology.kubernetes.io/zone")
	s.server.Delete("/v1/policies/p")

	later := object{"together": true, "startTime": time.Now().Add(time.Hour)}
	s.book("w", later)
	warnings := s.server.Post("/v1/windows?validateOnly=true", s.window(later)).Get("warnings").Raw
	if !containsAll(warnings, []string{"windows/w", "in turn: 3"}) {
		t.Errorf("the warnings are %s, want the overlap", warnings)
	}

	for _, node := range s.only(0, 1) {
		s.PatchNode(node, `{"metadata": {"labels": {"node-role.kubernetes.io/control-plane": ""}}}`)
	}
	refuses("control-plane nodes", s.Nodes[0], s.Nodes[1])
}
