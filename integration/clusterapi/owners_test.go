//go:build realnode

package clusterapi_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/clusterapi/infra"
	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

func TestClusterAPIRefusesByName(t *testing.T) {
	s := sceneIn(t, sharedRig(t).east, 1, "RollingUpdate")
	refused := func(fields object, words string) {
		t.Helper()
		s.requireRefused(http.MethodPost, "/v1/windows", s.window("surge", fields), words)
	}
	refused(nil, "east has no provider")
	s.requireRefused(http.MethodPatch, "/v1/clusters/east",
		object{"provider": object{"clusterApi": object{"managementCluster": "nowhere"}}}, "is not a known cluster")
	s.provide(object{"managementCluster": "mgmt"})
	s.requireRefused(http.MethodDelete, "/v1/clusters/mgmt", nil, "is the management cluster of east")

	// A team sees its own cluster alone. It gets the same answers, and cannot name a management cluster.
	s.server.Patch("/v1/clusters/east", object{"labels": object{"team": "shop"}})
	token := s.server.Post("/v1/tokens?tokenId=shop", object{"role": "admin", "clusterSelector": "team=shop"})
	team := s.server.WithToken(token.Get("secret").String())
	team.Expect(http.StatusForbidden, http.MethodPatch, "/v1/clusters/east",
		object{"provider": object{"clusterApi": object{"managementCluster": "east"}}})
	controlPlane := object{"nodes": []string{"east-control"}}
	team.Expect(http.StatusBadRequest, http.MethodPost, "/v1/windows", s.window("surge", controlPlane))

	refused(controlPlane, "is part of the control plane")
	refused(object{"nodes": []string{"bystander"}}, "no Machine has it")
	refused(object{"parameters": object{"size": "large"}}, "would have no effect")
	refused(object{"strategy": object{"remove": object{}}}, "is not being deleted")
	refused(object{"strategy": nil, "action": "provider.retire"}, "is not a known action")

	deployment := "MachineDeployment fleet/" + s.Name
	for _, c := range []struct{ part, key, words string }{
		{"labels", "topology.cluster.x-k8s.io/owned", " is part of a ClusterClass topology"},
		{"annotations", "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size", " has the cluster autoscaler"},
		{"annotations", "cluster.x-k8s.io/paused", " is paused"},
		{"annotations", record, " has an annotation " + record + " that cannot be read"},
	} {
		s.patch("machinedeployments", s.Name, object{"metadata": object{c.part: object{c.key: "5"}}})
		refused(nil, deployment+c.words)
		s.patch("machinedeployments", s.Name, object{"metadata": object{c.part: object{c.key: nil}}})
	}

	s.patch("clusters", "east", object{"spec": object{"paused": true}})
	refused(nil, "Cluster fleet/east is paused")
	s.patch("clusters", "east", object{"spec": object{"paused": false}})

	s.cloud.Break(s.Name, infra.OverQuota)
	s.upgrade(newVersion)
	s.await("a rollout", func() bool {
		return s.deployment().Get(`status.conditions.#(type=="RollingOut").status`).String() == "True"
	})
	refused(nil, deployment+" has a RollingUpdate under way")

	// A node can write its own annotations.
	for words, annotations := range map[string]map[string]string{
		"no Machine has it":        {"cluster.x-k8s.io/machine": s.Nodes[0]},
		"belongs to a MachinePool": {"cluster.x-k8s.io/owner-kind": "MachinePool"},
	} {
		refused(object{"nodes": []string{s.AddNode(kubelet.Node{Annotations: annotations})}}, words)
	}
}

func TestClusterAPIWaitsForAnOwnerThatCameAfterBooking(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "RollingUpdate")
	s.book("w", "surge", object{
		"startTime": time.Now().Add(time.Hour), "maxUnavailable": "1",
		"strategy": object{"surge": object{"maxSurge": "0"}},
	})
	s.patch("machinedeployments", s.Name, object{"spec": object{"paused": true}})
	s.server.Post("/v1/windows/w:startNow", object{})
	s.awaitBlocker("w", "ProviderNotReady", "MachineDeployment fleet/"+s.Name+" is paused")
	if s.Node(s.Nodes[0]).Spec.Unschedulable {
		t.Error("the node was cordoned, and could not have been removed")
	}
	s.patch("machinedeployments", s.Name, object{"spec": object{"paused": false}})
	s.awaitWindow("w", "SUCCEEDED")
	s.requireSettled(1)
}

const healthCheck = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: {name: POOL}
spec:
  clusterName: east
  selector: {matchLabels: {pool: POOL}}
  checks: {unhealthyNodeConditions: [{type: Ready, status: Unknown, timeoutSeconds: 3}]}
`

func (s *scene) checkHealth() {
	s.t.Helper()
	s.apply(s.t, strings.ReplaceAll(healthCheck, "POOL", s.Name))
}

// kill takes nodes down, and waits until the last one's Machine has been remediated.
func (s *scene) kill(nodes ...string) {
	s.t.Helper()
	for _, node := range nodes {
		harness.Must(s.t, s.Cluster.Kubelets.Kill(s.t.Context(), node))
	}
	last := nodes[len(nodes)-1]
	s.await(last+" to be remediated", func() bool { return !s.get("machines", last).Exists() })
}

func TestClusterAPIHealthCheckSparesANodeInMaintenance(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "RollingUpdate")
	s.checkHealth()
	maintained := s.Nodes[0]
	s.server.Post("/v1/windows?windowId=w",
		object{"clusters": []string{"east"}, "nodes": []string{maintained}, "action": "manual"})
	s.awaitBlocker("w", "ManualAction", "")
	s.awaitAnnotation(maintained, "cluster.x-k8s.io/skip-remediation", true)
	s.kill(maintained, s.Nodes[1])
	if m := s.get("machines", maintained); !m.Exists() || m.Get("metadata.deletionTimestamp").Exists() {
		t.Fatal("the node in maintenance was remediated")
	}

	// Once its task has failed, it is as dead as any other.
	s.server.Post(s.task("w", maintained)+":complete", object{"error": "it does not boot"})
	s.await(maintained+" to be remediated", func() bool { return !s.get("machines", maintained).Exists() })
	s.requireSettled(2)
}
