package integration_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
	drydockv1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func TestWindowOverGRPCInTwoClusters(t *testing.T) {
	t.Parallel()
	east, west := harness.NewPool(t, 2), harness.SharedCluster(t, "west").NewPool(t, 2)
	server := harness.StartServer(t,
		harness.ServerOptions{Kubeconfig: harness.Kubeconfig(t, east.Cluster.Admin(), west.Cluster.Admin())})
	trials := []*trial{newTrial(t, server, east), newTrial(t, server, west)}
	for _, s := range trials {
		web := s.Workload("web", 2)
		s.Deploy(web.Deployment(), web.MaxUnavailable("1"))
		s.observer = s.Observe()
	}
	conn, err := grpc.NewClient(server.Addr, grpc.WithTransportCredentials(insecure.NewCredentials()))
	harness.Must(t, err)
	defer conn.Close()
	ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+server.Token)
	windows, tasks := drydockv1.NewWindowServiceClient(conn), drydockv1.NewTaskServiceClient(conn)

	window, err := windows.CreateWindow(ctx, &drydockv1.CreateWindowRequest{Window: &drydockv1.Window{
		Clusters: []string{"east", "west"}, NodeSelector: "pool in (" + east.Name + "," + west.Name + ")",
	}})
	harness.Must(t, err)
	// Each round needs a node of both clusters in maintenance at once, since maxUnavailable is per cluster.
	for range 2 {
		var due *drydockv1.ListTasksResponse
		trials[0].until("two nodes in maintenance", func() bool {
			due, err = tasks.ListTasks(ctx,
				&drydockv1.ListTasksRequest{Parent: window.GetName(), Filter: `state="MAINTAINING"`})
			harness.Must(t, err)
			return len(due.GetTasks()) == 2
		})
		for _, task := range due.GetTasks() {
			_, err = tasks.CompleteTask(ctx, &drydockv1.CompleteTaskRequest{Name: task.GetName()})
			harness.Must(t, err)
			server.Await("/v1/"+task.GetName(), "state", "SUCCEEDED")
		}
	}
	trials[0].until("the window to succeed", func() bool {
		window, err = windows.GetWindow(ctx, &drydockv1.GetWindowRequest{Name: window.GetName()})
		harness.Must(t, err)
		return window.GetState() == drydockv1.Window_SUCCEEDED
	})
	for _, s := range trials {
		s.requireClean()
		history := s.observer.History()
		for _, node := range s.Nodes {
			history.OnNode(node).RequireOrder(t, fullLife...)
		}
		if most, fewest := history.MostCordoned(), history.FewestReady("web"); most != 1 || fewest < 1 {
			t.Errorf("%s had %d nodes cordoned at once and %d ready pods at worst, want 1 of each",
				s.Cluster.Name, most, fewest)
		}
	}
}

// auditedCluster starts a cluster without controllers, and returns what Drydock's user has written to it.
func auditedCluster(t *testing.T) (cluster *harness.Cluster, writes func() []byte) {
	t.Helper()
	dir := t.TempDir()
	policy, log := filepath.Join(dir, "policy.yaml"), filepath.Join(dir, "audit.log")
	harness.Must(t, os.WriteFile(policy, []byte(`apiVersion: audit.k8s.io/v1
kind: Policy
rules: [
  {level: None, resources: [{group: authorization.k8s.io}]},
  {level: Metadata, users: [`+controlplane.DrydockUser+
		`], verbs: [create, update, patch, delete, deletecollection]}]`), 0o600))
	cluster = harness.NewCluster(t, harness.ClusterOptions{Options: controlplane.Options{
		Name: "edge", NoControllers: true, NoScheduler: true,
		APIServerArgs: []string{"--audit-policy-file=" + policy, "--audit-log-path=" + log},
	}})
	return cluster, func() []byte {
		text, err := os.ReadFile(log)
		harness.Must(t, err)
		return text
	}
}

func TestClusterFromBadCredentialsToAbandonment(t *testing.T) {
	t.Parallel()
	const entry = "/v1/clusters/edge"
	cluster, writes := auditedCluster(t)
	reading := rbacv1.PolicyRule{
		APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"get", "list", "watch"},
	}
	harness.Must(t, cluster.Grant(t.Context(), reading))
	kubeconfig := harness.Kubeconfig(t, cluster.Context("expired"))
	server := harness.StartServer(t, harness.ServerOptions{Kubeconfig: kubeconfig})
	s := newTrial(t, server, cluster.NewPool(t, 1))

	t.Log("The file is read again, and a second entry for the cluster is found out.")
	server.AwaitFunc(entry, "an error", func(r harness.Response) bool {
		return r.Get("error").String() != "" && !r.Get("reachable").Bool()
	})
	harness.Must(t, controlplane.WriteKubeconfig(kubeconfig, cluster.Limited()))
	server.Await(entry, "missingPermissions", "patch nodes")
	alias := cluster.Context(cluster.Tokens.Spare[0])
	alias.Name = "alias"
	harness.Must(t, controlplane.WriteKubeconfig(kubeconfig, cluster.Limited(), alias))
	server.AwaitFunc("/v1/clusters/alias", "a duplicate of edge", func(r harness.Response) bool {
		return strings.HasSuffix(r.Get("duplicateOf").String(), "edge")
	})

	t.Log("A dry run names what is missing, and nothing has been written.")
	dryRun := server.Post("/v1/windows?validateOnly=true", s.window(object{"action": "none"}))
	if !(wantedFinding{"MissingPermission", true, []string{"patch nodes", "pods/eviction"}}).in(dryRun) {
		t.Errorf("the preflight does not name the missing permissions: %s", dryRun)
	}
	if written := writes(); len(written) > 0 {
		t.Errorf("before any window, these were written:\n%s", written)
	}

	t.Log("A window waits for its permissions.")
	s.start(object{"action": "manual"})
	s.blockedBy("MissingPermission", "patch nodes")
	harness.Must(t, cluster.Grant(t.Context(), reading, rbacv1.PolicyRule{
		APIGroups: []string{""}, Resources: []string{"nodes", "nodes/status", "pods/eviction"},
		Verbs: []string{"patch", "create"},
	}))
	s.taskReaches(0, "MAINTAINING")
	if !bytes.Contains(writes(), []byte(s.Nodes[0])) {
		t.Error("the audit log lacks the writes to the node")
	}

	t.Log("It outlasts an outage.")
	cluster.StopAPIServer()
	s.doTask(0, "complete")
	s.blockedBy("ClusterUnreachable", "abandon")
	harness.Must(t, cluster.StartAPIServer(t.Context()))
	s.endsClean("SUCCEEDED")

	t.Log("A cluster that is gone for good is abandoned.")
	s.startAs("last", object{"action": "manual"})
	s.awaitTask("last", s.Nodes[0], "MAINTAINING")
	cluster.StopAPIServer()
	if refused := server.Do(http.MethodDelete, entry, nil); refused.Status/100 != 4 {
		t.Errorf("deleting a cluster with a node held gave %s", refused)
	}
	server.Post(entry+":abandon", object{})
	s.requireField(s.awaitWindow("last", "FAILED"), "statusMessage", "abandoned")
}
