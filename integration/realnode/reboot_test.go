//go:build realnode

package realnode_test

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock-k8s/drydock/integration/harness"
)

const shuttingDown = "Condition GracefulNodeShutdownInProgress"

func TestGracefulReboot(t *testing.T) {
	s := newScene(t, graceful)
	history := s.playReboot()
	s.requireReboots(1)
	// Two servers would each find the other's claims.
	s.server.Stop()

	t.Run("holds the node until its DaemonSet is back", func(t *testing.T) {
		requireHeldUntilRebooted(t, history)
		requireAgentBackFirst(t, history)
	})
	t.Run("sets all five conditions in order", func(t *testing.T) {
		history.RequireOrder(t,
			"Condition MaintenancePlanned=True", "Cordoned", "Condition DrainInProgress=True", "PodEvicted",
			"Condition Drained=True", "Condition MaintenanceInProgress=True", shuttingDown+"=True", "Booted",
			"Condition MaintenanceInProgress=False", "Uncordoned")
		history.RequireOrder(t, shuttingDown+"=True", "Booted", shuttingDown+"=False", "Uncordoned")
	})
	// Every other suite trusts the simulated kubelet to go down and come back as the real one does.
	t.Run("looks the same on a simulated node", func(t *testing.T) {
		pool := s.Cluster.NewPool(t, 1)
		simulated := &scene{t: t, Pool: pool, node: pool.Nodes[0]}
		simulated.startServer()
		if diff := cmp.Diff(sights(history), sights(simulated.playReboot())); diff != "" {
			t.Errorf("the kubelets differ (-real +simulated):\n%s", diff)
		}
	})
}

// playReboot books the built-in reboot under a DaemonSet and a Deployment, and returns the node's history.
func (s *scene) playReboot() harness.History {
	s.t.Helper()
	s.Deploy(s.agent(), s.busybox("web", idle).Deployment())
	s.book(object{"action": "reboot"})
	return s.awaitGivenBack()
}

func TestAbruptRebootHappensOnceThoughDrydockIsKilled(t *testing.T) {
	s := newScene(t, abrupt)
	s.Deploy(s.agent())
	before, err := s.guest.Resets()
	harness.Must(t, err)
	s.book(object{"action": "reboot"})

	s.observer.Await(s.node, "Condition MaintenanceInProgress=True", "PodArrived")
	s.server.Kill()
	// The next server finds a node that is down, and that Kubernetes still shows as Ready on the old boot.
	harness.Eventually(t, func() error {
		resets, err := s.guest.Resets()
		if err == nil && resets == before {
			return errors.New("the guest has not gone down")
		}
		return err
	})
	s.server.Start()
	history := s.awaitGivenBack()

	s.requireReboots(1)
	requireHeldUntilRebooted(t, history)
	requireAgentBackFirst(t, history)
	pods := history.Changes().Matching("PodArrived").Where(func(e harness.Event) bool { return !ofAgent(e) })
	if len(pods) != 1 {
		t.Errorf("want one pod for the reboot, got:\n%s", pods)
	}
	if shutdowns := history.Changes().Matching(shuttingDown + "=True"); len(shutdowns) > 0 {
		t.Errorf("a shutdown was reported that the kubelet never announced:\n%s", shutdowns)
	}
}
