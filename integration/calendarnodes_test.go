package integration_test

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

func (s *calendarScene) followsANode() {
	node := s.Name + "-" + strings.Repeat("long-", 10) + "x7k2p"
	harness.Must(s.t, s.Cluster.Kubelets.Register(s.t.Context(),
		kubelet.Node{Name: node, Labels: map[string]string{harness.PoolLabel: s.Name}}))
	s.Nodes = append(s.Nodes, node)
	b := s.tab()
	b.open("/clusters/" + s.Cluster.Name)
	b.click(byID("clusters/" + s.Cluster.Name + "/nodes/" + node))
	b.sees("dialog", node, "Kubelet")

	s.book("ahead", object{"title": "New disks", "nodes": []string{node}, "startTime": "2037-11-01T00:00:00Z"})
	b.sees("dialog #booked", "New disks", "1 Nov 2037")
	s.raise(node, "problem-detector", "KernelDeadlock", corev1.ConditionTrue)
	b.sees("dialog", "KernelDeadlock=True")
	harness.Must(s.t, s.Cluster.Kubelets.Kill(s.t.Context(), node))
	b.sees("dialog", "Unexpectedly down")
	b.open("/clusters")
	b.sees("#clusters", " down")
	down := s.server.Get("/v1/clusters/-/nodes?filter=state=UNEXPECTEDLY_DOWN").Get("nodes.#.node").Raw
	if !strings.Contains(down, node) {
		s.t.Errorf("the nodes that are down are %s, want %s among them", down, node)
	}

	b.open("/windows/ahead")
	b.await(`$$("#tasks tbody th, #tasks .subject").every((e) => e.scrollWidth <= e.clientWidth + 1)`)
}
