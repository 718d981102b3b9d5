package simulation

import (
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

// wishing is a scenario that is played from Go, so that pods can be annotated between its commands.
type wishing struct{ *scenario }

func newWishing(t *testing.T, lines ...string) wishing {
	t.Parallel()
	s := wishing{&scenario{t: t, cluster: newWorld(0).addCluster("east")}}
	s.script = func(effect.RunAction) fate { return succeeds }
	s.do(lines...)
	return s
}

func (s wishing) do(lines ...string) {
	s.t.Helper()
	for _, line := range lines {
		words := strings.Fields(line)
		if commands[words[0]](s.scenario, words[1:]); s.checker.violation != nil {
			s.t.Fatal(s.checker.violation)
		}
	}
}

// ask annotates a workload's pods on one node, or all of them and those to come.
func (s wishing) ask(app, node, annotation, value string) {
	s.t.Helper()
	asks, found := maintenance.ReadWishes(map[string]string{annotation: value}), false
	if node == "" {
		s.workload(app).asks = asks
	}
	for _, name := range s.workload(app).pods {
		if pod := *s.truth.Pod(namespace, name); node == "" || pod.Node == node {
			pod.Asks, found = asks, true
			s.putPod(pod)
		}
	}
	if !found {
		s.t.Fatalf("%s has no pod on %q", app, node)
	}
}

func (s wishing) on(node string) *maintenance.Task { return s.task([]string{"w", node}) }

// until runs a second at a time, for an hour at most, and returns how long that took.
func (s wishing) until(done func() bool) time.Duration {
	s.t.Helper()
	began := s.now
	for !done() {
		if s.do("skip 1s"); s.now.Sub(began) > time.Hour {
			s.do("status")
			s.t.Fatalf("still waiting:\n%s", &s.out)
		}
	}
	return s.now.Sub(began)
}

const (
	farOff      = "2099-01-01T00:00:00Z"
	tenMinutes  = `policy p {"maxOwnerDelay": "10m"}`
	bluePoolOf3 = `surge w {"allNodes": true, "strategy": {"kind": "blueGreen", "batchSoak": "1s", "poolSoak": "1s"}}`
)

func TestAStepBeforeTheDrainUsesNoneOfAReplacementsTime(t *testing.T) {
	s := newWishing(t, "nodes 9 n1 n2", "deploy shop 1 0", "skip 5s")
	s.ask("shop", "", maintenance.ReplaceFirst, "true")
	node := s.truth.Pod(namespace, s.workload("shop").pods[0]).Node
	s.do(`book w {"nodes": ["`+node+`"], "steps": [{"phase": "BEFORE_DRAIN", "action": "manual"}]}`, "skip 31m",
		"complete w "+node)
	least := 1
	s.until(func() bool {
		least = min(least, s.ready(s.workload("shop")))
		return !s.on(node).Times.Drained.IsZero()
	})
	if overrides := s.on(node).Drain.Overrides; least == 0 || len(overrides) > 0 {
		t.Errorf("the Deployment was down to %d ready pods, with the overrides %v", least, overrides)
	}
}

func TestWishesHoldAParkedPoolForOneMaxOwnerDelay(t *testing.T) {
	s := newWishing(t, "nodes 9 n1 n2 n3", "deploy shop 3 0", "skip 5s", tenMinutes, bluePoolOf3, "skip 1s")
	for s.on("n1").Stage != maintenance.Parked || s.on("n3").Stage != maintenance.Parked {
		s.do("skip 5ms")
	}
	s.ask("shop", "", maintenance.PostponeUntil, farOff)
	if held := s.until(func() bool { return !s.on("n3").Times.Drained.IsZero() }); held > 12*time.Minute {
		t.Errorf("wishes have kept n3 cordoned for %s, and maxOwnerDelay is 10m", held)
	}
}

func TestTheOtherBlueNodesGoFirst(t *testing.T) {
	s := newWishing(t, "nodes 9 n1 n2 n3", "deploy shop 3 0", "skip 5s", tenMinutes, bluePoolOf3, "skip 1s")
	for s.on("n1").Stage != maintenance.Parked || s.on("n3").Stage != maintenance.Parked {
		s.do("skip 5ms")
	}
	s.ask("shop", "n1", maintenance.PostponeUntil, farOff)
	if s.do("skip 5m"); s.on("n2").Times.Drained.IsZero() {
		t.Errorf("n2 has no wish, and is still %s after 5m", s.on("n2").Stage)
	}
}

func TestWishesTakenInTurnHoldAGroupForOneMaxOwnerDelay(t *testing.T) {
	s := newWishing(t, "nodes 9 n1 n2 n3 n4", "deploy shop 4 0", "skip 5s", tenMinutes)
	s.ask("shop", "n1", maintenance.PostponeUntil, farOff)
	s.do(`book w {"nodes": ["n1", "n2", "n3"], "together": true}`)
	began := s.now
	for _, node := range []string{"n2", "n3"} {
		if s.do("skip 9m"); s.on(node).Times.Start.IsZero() {
			s.ask("shop", node, maintenance.PostponeUntil, farOff)
		}
	}
	s.until(func() bool { return !s.on("n1").Times.Start.IsZero() })
	if held := s.on("n1").Times.Start.Sub(began); held > 11*time.Minute {
		t.Errorf("wishes have held n1 for %s, and maxOwnerDelay is 10m", held.Round(time.Second))
	}
}

func TestAWishThatHoldsNothingUpDoesNotRunOut(t *testing.T) {
	s := newWishing(t, "nodes 9 n1 n2", "deploy shop 2 0", "skip 5s", tenMinutes, "gate g closed")
	s.ask("shop", "n1", maintenance.PostponeUntil, maintenance.Stamp(s.now.Add(time.Minute)))
	s.do(`book w {"nodes": ["n1"], "gates": ["g"]}`, "skip 15m")
	s.ask("shop", "n1", maintenance.PostponeUntil, maintenance.Stamp(s.now.Add(2*time.Minute)))
	if s.do("gate g open", "skip 1m"); len(s.on("n1").Drain.Overrides) > 0 {
		t.Errorf("only the gate has held the node, and yet: %s", s.on("n1").Drain.Overrides[0].Sentence())
	}
}

func TestANeighboursWishCostsNoWorkloadItsReplacement(t *testing.T) {
	s := newWishing(t, "nodes 9 n1", "deploy shop 1 0", "deploy batch 1 0", "skip 5s", "nodes 9 n2", tenMinutes)
	s.ask("shop", "", maintenance.ReplaceFirst, "true")
	s.ask("batch", "n1", maintenance.PostponeUntil, farOff)
	s.do(`book w {"nodes": ["n1"]}`)
	least := 1
	s.until(func() bool {
		least = min(least, s.ready(s.workload("shop")))
		return !s.on("n1").Times.Drained.IsZero()
	})
	if least == 0 {
		t.Errorf("the Deployment went down, with the overrides %v", s.on("n1").Drain.Overrides)
	}
}
