//go:build realnode

package realnode_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/integration/realnode/guest"
	"github.com/drydock-k8s/drydock/internal/sandbox/workload"
)

// requireHeldUntilRebooted fails the test unless the node was uncordoned once, Ready and on a new boot.
func requireHeldUntilRebooted(t *testing.T, history harness.History) {
	t.Helper()
	cordons := history.Matching("Cordoned", "Uncordoned")
	if len(cordons) != 2 {
		t.Fatalf("want one cordon and its end, got:\n%s", cordons)
	}
	before, after := cordons[0].Node, cordons[1].Node
	if !guest.Ready(after) || after.Status.NodeInfo.BootID == before.Status.NodeInfo.BootID {
		t.Errorf("%s was uncordoned before it was Ready with a new boot ID", after.Name)
	}
}

// requireAgentBackFirst fails the test unless the agent turned ready between the boot and the uncordon.
func requireAgentBackFirst(t *testing.T, history harness.History) {
	t.Helper()
	history.Where(func(e harness.Event) bool { return e.Pod == nil || ofAgent(e) }).
		RequireOrder(t, "Booted", "PodReady", "Uncordoned")
}

func ofAgent(e harness.Event) bool { return e.Pod != nil && e.Pod.Labels[workload.AppLabel] == "agent" }

// sights returns the things that verification rests on, in the order in which each was first seen. It
// leaves out what depends on the length of a reboot, as Ready=Unknown does.
func sights(history harness.History) (seen []string) {
	for _, e := range history.Changes() {
		var sight string
		switch {
		case slices.ContainsFunc([]string{
			"Cordoned", "Condition Ready=False", "Booted", "Condition Ready=True", "Uncordoned",
		}, e.Is):
			sight = e.String()
		case ofAgent(e) && (e.Kind == harness.PodFinished || e.Kind == harness.PodReady):
			sight = string(e.Kind) + " agent"
		}
		if sight != "" && !slices.Contains(seen, sight) {
			seen = append(seen, sight)
		}
	}
	return seen
}

// timeline gives the seconds from the first change to each that concerns the node's health or its work.
func timeline(history harness.History) string {
	changes := history.Changes().Matching("Cordoned", "Uncordoned",
		"Booted", "Condition Drained=True", "Condition Ready",
		"Condition MaintenanceInProgress", "PodArrived", "PodReady",
		"PodNotReady", "PodEvicted", "PodFinished", "PodGone")
	var text strings.Builder
	for _, e := range changes {
		fmt.Fprintf(&text, "\n%6s %s", e.Time.Sub(changes[0].Time).Round(time.Second), e)
		if e.Kind != harness.PodFinished {
			continue
		}
		fmt.Fprintf(&text, ": %s %s", e.Pod.Status.Phase, e.Pod.Status.Reason)
		for _, container := range e.Pod.Status.ContainerStatuses {
			if end := container.State.Terminated; end != nil {
				fmt.Fprintf(&text, " (status %d, %s)", end.ExitCode, end.Reason)
			}
		}
	}
	return text.String()
}
