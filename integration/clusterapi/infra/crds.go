package infra

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
)

const (
	infrastructureGroup = "infrastructure.cluster.x-k8s.io"
	bootstrapGroup      = "bootstrap.cluster.x-k8s.io"
)

func resource(group, kind string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: group, Version: "v1beta2", Resource: strings.ToLower(kind) + "s"}
}

// The label says which version of Cluster API's contract the kind keeps.
const crd = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %[1]s.%[2]s
  labels: {cluster.x-k8s.io/v1beta2: v1beta2}
spec:
  group: %[2]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[1]s}
  versions:
    - name: v1beta2
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

// Install defines the kinds of both providers. The manager's start waits until they are served.
func Install(ctx context.Context, cp *controlplane.ControlPlane) error {
	var manifests strings.Builder
	for kind, group := range map[string]string{
		"SimulatedCluster": infrastructureGroup, "SimulatedMachine": infrastructureGroup,
		"SimulatedMachineTemplate": infrastructureGroup,
		"SimulatedConfig":          bootstrapGroup, "SimulatedConfigTemplate": bootstrapGroup,
	} {
		fmt.Fprintf(&manifests, crd, resource(group, kind).Resource, group, kind)
	}
	cmd := cp.Kubectl(ctx, "create", "--validate=false", "--filename", "-")
	cmd.Stdin = strings.NewReader(manifests.String())
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("define the providers' kinds: %w\n%s", err, out)
	}
	return nil
}
