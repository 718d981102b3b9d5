//go:build realnode

package clusterapi_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/drydock-k8s/drydock/integration/harness"
)

type object = harness.Object

const (
	oldVersion, newVersion = "v1.33.1", "v1.33.2"
	record                 = "drydock.dev/replacements"
	holdHook               = "pre-drain.delete.hook.machine.cluster.x-k8s.io/drydock"
)

// scene is a MachineDeployment with the name of its pool, and a server that reaches it through a tripwire.
type scene struct {
	t *testing.T
	*rig
	*harness.Pool
	wire     *tripwire
	server   *harness.Server
	observer *harness.Observer
}

const poolObjects = `
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: SimulatedMachineTemplate
metadata: {name: POOL}
spec: {template: {spec: {pool: POOL}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: SimulatedConfigTemplate
metadata: {name: POOL}
spec: {template: {spec: {role: worker}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: POOL}
spec:
  clusterName: CLUSTER
  replicas: %d
  rollout: {strategy: {type: %s}}
  selector: {matchLabels: {pool: POOL}}
  template:
    metadata: {labels: {pool: POOL}}
    spec:
      clusterName: CLUSTER
      version: %s
      bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: SimulatedConfigTemplate, name: POOL}}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: SimulatedMachineTemplate, name: POOL}
`

func newScene(t *testing.T, size int, strategy string) *scene {
	t.Helper()
	s := sceneIn(t, sharedRig(t).east, size, strategy)
	s.provide(object{"managementCluster": "mgmt"})
	return s
}

// sceneIn leaves the cluster without a provider.
func sceneIn(t *testing.T, cluster *harness.Cluster, size int, strategy string) *scene {
	t.Helper()
	s := &scene{t: t, rig: sharedRig(t), Pool: cluster.NewPool(t, 0)}
	names := strings.NewReplacer("POOL", s.Name, "CLUSTER", cluster.Name)
	s.apply(t, fmt.Sprintf(names.Replace(poolObjects), size, strategy, oldVersion))
	t.Cleanup(s.remove)
	s.wire = newTripwire(t, s.mgmt)
	s.server = harness.StartServer(t, harness.ServerOptions{
		Kubeconfig: harness.Kubeconfig(t, s.east.Shipped(), s.wire.context),
	})
	s.server.Post("/v1/policies?policyId=unbounded", object{"clusters": []string{cluster.Name}, "maxUnavailable": 1000})
	s.Nodes = s.awaitSize(size)
	return s
}

func (s *scene) remove() {
	if s.t.Failed() {
		s.t.Logf("the MachineDeployment is %s\nthe manager's log ends:\n%s", s.deployment().Raw, s.manager.Log(20))
	}
	s.kubectl(s.t, "", "delete", "machinedeployment", s.Name, "--wait=false", "--ignore-not-found")
}

func (s *scene) provide(settings object) {
	s.t.Helper()
	s.server.Patch("/v1/clusters/"+s.Cluster.Name, object{"provider": object{"clusterApi": settings}})
}

func (s *scene) resource(plural string) dynamic.ResourceInterface {
	return s.api.Resource(schema.GroupVersionResource{Group: "cluster.x-k8s.io", Version: "v1beta2", Resource: plural}).
		Namespace(namespace)
}

func (s *scene) list(plural string, options metav1.ListOptions) (items []gjson.Result) {
	s.t.Helper()
	harness.Eventually(s.t, func() error {
		list, err := s.resource(plural).List(context.Background(), options)
		if err != nil {
			return err
		}
		text, err := list.MarshalJSON()
		items = gjson.GetBytes(text, "items").Array()
		return err
	})
	return items
}

func (s *scene) get(plural, name string) gjson.Result {
	s.t.Helper()
	return append(s.list(plural, metav1.ListOptions{FieldSelector: "metadata.name=" + name}), gjson.Result{})[0]
}

func (s *scene) deployment() gjson.Result { return s.get("machinedeployments", s.Name) }

func (s *scene) sets() []gjson.Result {
	return s.list("machinesets", metav1.ListOptions{LabelSelector: s.Selector})
}

func (s *scene) machines() []gjson.Result {
	return s.list("machines", metav1.ListOptions{LabelSelector: s.Selector})
}

func (s *scene) patch(plural, name string, change object) {
	s.t.Helper()
	body, err := json.Marshal(change)
	harness.Must(s.t, err)
	harness.Eventually(s.t, func() error {
		_, err := s.resource(plural).Patch(context.Background(),
			name, types.MergePatchType, body, metav1.PatchOptions{})
		return err
	})
}

func (s *scene) await(what string, holds func() bool) {
	s.t.Helper()
	harness.Eventually(s.t, func() error {
		if !holds() {
			return fmt.Errorf("want %s", what)
		}
		return nil
	})
}

func annotated(o gjson.Result, key string) bool {
	return o.Get("metadata.annotations").Map()[key].Exists()
}

func (s *scene) awaitAnnotation(machine, key string, wanted bool) {
	s.t.Helper()
	s.await(fmt.Sprintf("%s on %s to be %t", key, machine, wanted), func() bool {
		return annotated(s.get("machines", machine), key) == wanted
	})
}

// upgrade changes the template, and waits until Cluster API has marked the nodes that it outdates.
func (s *scene) upgrade(version string, outdated ...string) {
	s.t.Helper()
	s.patch("machinedeployments", s.Name,
		object{"spec": object{"template": object{"spec": object{"version": version}}}})
	s.awaitOutdated(outdated...)
}

func (s *scene) awaitOutdated(nodes ...string) {
	s.t.Helper()
	for _, name := range nodes {
		s.await(name+" to be outdated", func() bool {
			return strings.Contains(fmt.Sprint(s.Node(name).Spec.Taints), "outdated-revision")
		})
	}
}

// awaitSize waits until the MachineDeployment, its sets, its Machines and the nodes all have this size, and returns
// the nodes, which have the names of their Machines.
func (s *scene) awaitSize(size int) (names []string) {
	s.t.Helper()
	harness.Eventually(s.t, func() error {
		names = nil
		inSets, replicas := 0, int(s.deployment().Get("spec.replicas").Int())
		for _, set := range s.sets() {
			inSets += int(set.Get("spec.replicas").Int())
		}
		for _, m := range s.machines() {
			if names = append(names, m.Get("metadata.name").String()); m.Get("status.phase").String() != "Running" ||
				m.Get("metadata.deletionTimestamp").Exists() {
				return fmt.Errorf("Machine %s is not running: %s", m.Get("metadata.name"), m.Get("status"))
			}
		}
		nodes, err := s.Cluster.Client.CoreV1().Nodes().List(context.Background(),
			metav1.ListOptions{LabelSelector: s.Selector})
		if err != nil {
			return err
		}
		for _, node := range nodes.Items {
			if node.Annotations["cluster.x-k8s.io/machine"] == "" {
				return fmt.Errorf("node %s names no Machine", node.Name)
			}
		}
		if replicas != size || inSets != size || len(names) != size || len(nodes.Items) != size {
			return fmt.Errorf("want %d, got %d replicas, %d in sets, the Machines %q and %d nodes",
				size, replicas, inSets, names, len(nodes.Items))
		}
		return nil
	})
	return names
}

// requireSettled waits until the pool has its first size and no mark, and checks what it took to get there.
func (s *scene) requireSettled(ordered int, kept ...string) (nodes []string) {
	s.t.Helper()
	harness.Eventually(s.t, func() error {
		for _, o := range append(append(s.machines(), s.sets()...), s.deployment()) {
			if marks := o.Get("metadata.annotations").Raw; strings.Contains(marks, "drydock") {
				return fmt.Errorf("%s still has %s", o.Get("metadata.name"), marks)
			}
		}
		return nil
	})
	nodes = s.awaitSize(len(s.Nodes))
	if all := s.cloud.Ordered(s.Name); len(all) != len(s.Nodes)+ordered {
		s.t.Errorf("the cloud was asked for %q, want the first %d and %d more", all, len(s.Nodes), ordered)
	}
	left := slices.DeleteFunc(slices.Clone(nodes), func(name string) bool { return !slices.Contains(s.Nodes, name) })
	if !slices.Equal(left, kept) {
		s.t.Errorf("of the first nodes %q are left, want %q", left, kept)
	}
	for _, name := range nodes {
		if s.Node(name).Spec.Unschedulable {
			s.t.Errorf("node %s is cordoned", name)
		}
	}
	return nodes
}

// serve starts a workload with a budget, and then the observer.
func (s *scene) serve() {
	s.t.Helper()
	web := s.Workload("web", 3)
	s.Deploy(web.Deployment(), web.MaxUnavailable("1"))
	s.observer = s.Observe()
}

// requireDrainedFirst checks that the workload kept serving, and that Drydock had emptied each node before it went.
func (s *scene) requireDrainedFirst(nodes ...string) {
	s.t.Helper()
	history := s.observer.History()
	if fewest := history.FewestReady("web"); fewest < 2 {
		s.t.Errorf("web was down to %d ready pods", fewest)
	}
	for _, node := range nodes {
		history.OnNode(node).RequireOrder(s.t,
			"Cordoned", "Condition Drained=True", "Condition MaintenanceInProgress=True")
	}
	harness.Must(s.t, s.wire.harm())
}

func (s *scene) window(kind string, fields object) object {
	body := object{"clusters": []string{s.Cluster.Name}, "strategy": object{kind: object{}}}
	if fields["nodes"] == nil {
		body["nodeSelector"] = s.Selector
	}
	maps.Copy(body, fields)
	return body
}

func (s *scene) book(id, kind string, fields object) {
	s.t.Helper()
	s.server.Post("/v1/windows?windowId="+id, s.window(kind, fields))
}

func (s *scene) awaitWindow(id, state string) harness.Response {
	s.t.Helper()
	return s.server.Await("/v1/windows/"+id, "state", state)
}

func (s *scene) task(window, node string) string {
	return "/v1/windows/" + window + "/tasks/" + s.Cluster.Name + "." + node
}

func (s *scene) awaitBlocker(window, reason, words string) {
	s.t.Helper()
	s.server.AwaitFunc("/v1/windows/"+window, reason+": "+words, func(r harness.Response) bool {
		return slices.ContainsFunc(r.Strings(`blockers.#(reason=="`+reason+`")#.message`), func(message string) bool {
			return strings.Contains(message, words)
		})
	})
}

func (s *scene) requireRefused(method, path string, body any, words string) {
	s.t.Helper()
	if r := s.server.Expect(http.StatusBadRequest, method, path, body); !strings.Contains(string(r.Body), words) {
		s.t.Errorf("the refusal is %s, want it to say %q", r, words)
	}
}

// release runs `drydock release` for the installation that has a record on the pool.
func (s *scene) release() {
	s.t.Helper()
	installation := gjson.Parse(s.deployment().Get("metadata.annotations").Map()[record].String()).
		Get("changes.0.installation").String()
	succeed(s.t, func() *exec.Cmd {
		cmd := exec.Command(harness.Binary(s.t), "release", "--yes", "--installation", installation,
			"--kubeconfig", harness.Kubeconfig(s.t, s.mgmt.Shipped(), s.east.Shipped()))
		cmd.Env = harness.Environment()
		return cmd
	})
}
