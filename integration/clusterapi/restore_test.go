//go:build realnode

package clusterapi_test

import (
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
)

// The management cluster answers a restored server before the cluster whose nodes show the loss does.
func TestClusterAPIKeepsItsMarksUntilARestoredServerHasSeenTheNodes(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "RollingUpdate")
	node, options, backup := s.Nodes[0], &s.server.Options, filepath.Join(t.TempDir(), "backup")
	s.server.Await("/v1/clusters/east", "providerCluster", namespace+"/east")
	harness.PostgresTool(t, "pg_dump", "--format=custom", "--file", backup, options.DatabaseURL)
	s.server.Post("/v1/windows?windowId=w", object{"clusters": []string{"east"}, "nodes": s.Nodes, "action": "manual"})
	s.awaitBlocker("w", "ManualAction", "")
	s.awaitAnnotation(node, "cluster.x-k8s.io/skip-remediation", true)
	s.server.Kill()

	options.DatabaseURL = pgtest.URL(t)
	harness.PostgresTool(t, "pg_restore", "--no-owner", "--no-comments", "--single-transaction",
		"--dbname", options.DatabaseURL, backup)
	harness.RunSQL(t, options.DatabaseURL, "UPDATE replicas SET expires_at = now()")
	var lifted atomic.Bool
	s.wire.arm(func(write string) bool {
		if strings.Contains(write, `skip-remediation":null`) {
			lifted.Store(true)
		}
		return false
	})
	harness.Must(t, controlplane.WriteKubeconfig(options.Kubeconfig, s.east.Context("expired"), s.wire.context))
	s.server.Start()
	s.server.AwaitFunc("/v1/clusters/east", "an error", func(r harness.Response) bool {
		return r.Get("error").String() != ""
	})
	harness.Must(t, controlplane.WriteKubeconfig(options.Kubeconfig, s.east.Shipped(), s.wire.context))
	s.server.Await("/v1/restore", "held", "true")
	if lifted.Load() {
		t.Error("the Machine of a node in maintenance was left to its health check")
	}
}
