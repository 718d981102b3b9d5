package server

import (
	"fmt"
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/internal/kube"
	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/fleet"
)

func TestBookingAgainstARealAPIServer(t *testing.T) {
	f := start(t)
	plane := got(controlplane.Start(t.Context(), controlplane.Options{NoControllers: true, NoScheduler: true}))(f)
	t.Cleanup(func() { f.must(plane.Stop()) })
	for _, name := range []string{"node-01", "node-02"} {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"pool": "work"}}}
		got(plane.Client.CoreV1().Nodes().Create(t.Context(), node, metav1.CreateOptions{}))(f)
	}
	named := func(name, token string) controlplane.Context {
		context := plane.Context(token)
		context.Name = name
		return context
	}
	cluster := func(id string) *v1.Cluster {
		return got(f.clusters.GetCluster(f.ctx, &v1.GetClusterRequest{Name: id}))(f)
	}
	admin := plane.Config().BearerToken

	path := filepath.Join(t.TempDir(), "config")
	f.must(controlplane.WriteKubeconfig(path, named("west", admin), named("admin@prod", admin)))
	file := fleet.NewFile(f.server.store, f.server.log, kube.Limits{}, path, []string{"west", "admin@prod"})
	f.must(file.Import(f.ctx))
	f.equal(cluster("west").GetReachable(), true)
	f.equal(cluster("admin-prod").GetDisplayName()+" "+cluster("admin-prod").GetDuplicateOf(), "admin@prod west")
	upload := &v1.Cluster{Kubeconfig: string(got(controlplane.Kubeconfig(named("again", admin)))(f))}
	f.refused(errOf(f.clusters.CreateCluster(f.ctx, &v1.CreateClusterRequest{ClusterId: "again", Cluster: upload})),
		"DUPLICATE_CLUSTER", "west")

	const west = `"clusters": ["west"], `
	f.refused(errOf(f.book("", `"clusters": ["admin-prod"], "allNodes": true`)), "INVALID_FIELD", "second entry")
	f.refused(errOf(f.book("", west+`"nodes": ["node-01", "node-1"]`)), "UNKNOWN_NODE", `"node-1"`, "west")
	f.refused(errOf(f.book("", west+`"nodeSelector": "pool=none"`)), "INVALID_FIELD", "matches no node")
	f.refused(errOf(f.book("", west+`"allNodes": true, "together": true, "maxUnavailable": "1"`)),
		"INVALID_FIELD", "2 nodes")
	for _, excuse := range []string{`"startTime": "2100-01-01T00:00:00Z"`, `"nodeCondition": "RebootRequired"`} {
		f.equal(got(f.book("", west+`"nodeSelector": "pool=none", `+excuse))(f).GetWarnings()[0],
			"No node matches in west at present. The nodes are chosen again until work starts.")
	}
	dry := got(f.windows.CreateWindow(f.ctx,
		parse(f, &v1.CreateWindowRequest{}, `"validateOnly": true, "window": {`+west+`"allNodes": true}`)))(f)
	f.equal(len(dry.GetPreflight()[0].GetNodes()), 2)
	got(f.book("w", west+`"nodeSelector": "pool=work"`))(f)
	tasks := got(f.tasks.ListTasks(f.ctx, &v1.ListTasksRequest{Parent: "w"}))(f).GetTasks()
	f.equal(fmt.Sprint(each(tasks, (*v1.Task).GetName)), "[windows/w/tasks/west.node-01 windows/w/tasks/west.node-02]")

	got(f.clusters.UpdateCluster(f.ctx, &v1.UpdateClusterRequest{
		Cluster: &v1.Cluster{Name: "west", Labels: map[string]string{"env": "prod"}},
	}))(f)
	f.must(controlplane.WriteKubeconfig(path, named("west", "revoked"), named("admin@prod", admin)))
	f.must(file.Import(f.ctx))
	f.equal(cluster("west").GetReachable(), false)
	f.equal(cluster("west").GetLabels()["env"], "prod")
}
