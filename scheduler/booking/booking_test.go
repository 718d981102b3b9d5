package booking

import (
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/internal/kube"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
	"github.com/drydock-k8s/drydock/store"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func TestAKubeconfigThatAnotherReplicaHasReplacedIsUsedAtOnce(t *testing.T) {
	ctx, url := t.Context(), pgtest.URL(t)
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	replica := func() *store.Store {
		s, err := store.Open(ctx, store.Options{URL: url, Key: make([]byte, 32)})
		must(s, err)
		t.Cleanup(s.Close)
		return s
	}
	plane, err := controlplane.Start(ctx, controlplane.Options{NoControllers: true, NoScheduler: true})
	must(plane, err)
	t.Cleanup(func() { must(nil, plane.Stop()) })
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n1"}}
	must(plane.Client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{}))

	here, other := replica(), replica()
	booker := New(here, nil, kube.Limits{})
	defer booker.Close()
	east := &maintenance.Cluster{Meta: maintenance.Meta{ID: "east"}}
	for i, token := range []string{plane.Tokens.Admin, "revoked", plane.Tokens.Admin} {
		kubeconfig, err := controlplane.Kubeconfig(plane.Context(token))
		must(kubeconfig, err)
		east.Kubeconfig = string(kubeconfig)
		// The stored status stays healthy, so only the use of the kubeconfig can tell.
		must(other.Write(ctx, store.Request{}, func(w *store.Writer) ([]byte, error) {
			if i == 0 {
				return nil, w.Clusters.Create(ctx, east, maintenance.ClusterStatus{Reachable: true})
			}
			must(w.Clusters.Lock(ctx, east.ID))
			return nil, w.Clusters.Update(ctx, east, nil)
		}))

		spec := maintenance.WindowSpec{Scope: maintenance.Scope{Clusters: []string{"east"}}, AllNodes: true}
		prepared, err := booker.Prepare(ctx, "", spec, Options{})
		must(prepared, err)
		var result *Result
		must(here.Write(ctx, store.Request{}, func(w *store.Writer) (_ []byte, err error) {
			result, err = prepared.Store(ctx, w)
			return nil, err
		}))
		unreachable := strings.Contains(strings.Join(result.Warnings, " "), "east cannot be reached")
		if want := token == "revoked"; unreachable != want {
			t.Errorf("with kubeconfig %d the warnings are %q", i, result.Warnings)
		}
	}
}
