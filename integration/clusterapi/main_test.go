//go:build realnode

// Package clusterapi_test runs Drydock against Cluster API's own controllers. The cluster "mgmt" manages "east" and
// itself. Each test has a MachineDeployment of its own, and one that changes a whole Cluster does not run in parallel.
package clusterapi_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/drydock-k8s/drydock/integration/clusterapi/infra"
	"github.com/drydock-k8s/drydock/integration/clusterapi/manager"
	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox"
	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
)

const namespace = "fleet"

type rig struct {
	east, mgmt *harness.Cluster
	api        dynamic.Interface
	cloud      *infra.Cloud
	manager    *manager.Manager
}

var shared struct {
	rig
	once  sync.Once
	ready bool
}

func TestMain(m *testing.M) {
	code := harness.Main(m)
	if shared.manager != nil {
		_ = shared.manager.Stop()
	}
	os.Exit(code)
}

func sharedRig(t *testing.T) *rig {
	t.Helper()
	shared.once.Do(func() {
		shared.start(t)
		shared.ready = true
	})
	if !shared.ready {
		t.Fatal("Cluster API did not start, as the first test says")
	}
	return &shared.rig
}

// Cluster API drains and deletes nodes only in a cluster with a control-plane Machine.
const clusterObjects = `
apiVersion: v1
kind: Secret
metadata: {name: NAME-kubeconfig, labels: {cluster.x-k8s.io/cluster-name: NAME}}
stringData: {value: %q}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: SimulatedCluster
metadata: {name: NAME}
spec: {controlPlaneEndpoint: {host: 127.0.0.1, port: %d}}
status: {initialization: {provisioned: true}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: NAME}
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: SimulatedCluster, name: NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: SimulatedMachine
metadata: {name: NAME-control, labels: {cluster.x-k8s.io/cluster-name: NAME}}
spec: {pool: control}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: NAME-control, labels: {cluster.x-k8s.io/cluster-name: NAME, cluster.x-k8s.io/control-plane: ""}}
spec:
  clusterName: NAME
  bootstrap: {dataSecretName: none}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: SimulatedMachine, name: NAME-control}
`

func (r *rig) start(t *testing.T) {
	t.Helper()
	built, err := manager.Build(t.Context(), harness.RepositoryFile(t, "tools/clusterapi"))
	harness.Must(t, err)
	r.east, r.mgmt = harness.SharedCluster(t, "east"), harness.SharedCluster(t, "mgmt")
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	harness.Must(t, infra.Install(ctx, r.mgmt.ControlPlane))
	r.manager, err = manager.Start(ctx, built, r.mgmt.ControlPlane)
	harness.Must(t, err)
	r.api, err = dynamic.NewForConfig(r.mgmt.Config())
	harness.Must(t, err)
	r.cloud = infra.New(r.api, map[string]*sandbox.Cluster{"east": r.east.Cluster, "mgmt": r.mgmt.Cluster})
	go r.cloud.Run(context.Background())

	r.kubectl(t, "", "create", "namespace", namespace)
	for _, c := range []*harness.Cluster{r.east, r.mgmt} {
		kubeconfig, err := controlplane.Kubeconfig(c.Admin())
		harness.Must(t, err)
		r.apply(t, fmt.Sprintf(strings.ReplaceAll(clusterObjects, "NAME", c.Name), kubeconfig, c.Port()))
	}
	for _, c := range []*harness.Cluster{r.east, r.mgmt} {
		harness.Eventually(t, func() error {
			node, err := c.Client.CoreV1().Nodes().Get(ctx, c.Name+"-control", metav1.GetOptions{})
			if err == nil && node.Annotations["cluster.x-k8s.io/machine"] == "" {
				err = fmt.Errorf("node %s has no Machine; the manager's log ends:\n%s", node.Name, r.manager.Log(20))
			}
			return err
		})
	}
}

// succeed runs a command that is safe to repeat, since on a busy machine a webhook or the command itself can time out.
func succeed(t *testing.T, command func() *exec.Cmd) {
	t.Helper()
	harness.Eventually(t, func() error {
		cmd := command()
		out, err := cmd.CombinedOutput()
		if err != nil {
			err = fmt.Errorf("%s: %w\n%s", cmd, err, out)
			t.Log(err)
		}
		return err
	})
}

// kubectl acts on the management cluster.
func (r *rig) kubectl(t *testing.T, input string, args ...string) {
	t.Helper()
	succeed(t, func() *exec.Cmd {
		cmd := r.mgmt.Kubectl(context.Background(), append([]string{"--namespace", namespace}, args...)...)
		cmd.Stdin = strings.NewReader(input)
		return cmd
	})
}

func (r *rig) apply(t *testing.T, manifests string) {
	t.Helper()
	r.kubectl(t, manifests, "apply", "--server-side", "--validate=false", "--filename", "-")
}
