package controlplane_test

import (
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
)

func TestDrydockUserHasOnlyWhatIsGranted(t *testing.T) {
	cp, err := controlplane.Start(t.Context(), controlplane.Options{NoControllers: true, NoScheduler: true})
	must(t, err)
	t.Cleanup(func() { must(t, cp.Stop()) })
	listNodes := func(token string) error {
		client, err := kubernetes.NewForConfig(cp.ConfigFor(token))
		must(t, err)
		_, err = client.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
		return err
	}

	if err := listNodes(cp.Tokens.Drydock); !apierrors.IsForbidden(err) {
		t.Fatalf("before the grant: %v", err)
	}
	must(t, cp.Grant(t.Context(), rbacv1.PolicyRule{
		Verbs: []string{"list"}, APIGroups: []string{""}, Resources: []string{"nodes"},
	}))
	for _, token := range append(cp.Tokens.Spare[:], cp.Tokens.Drydock) {
		must(t, listNodes(token))
	}

	cp.StopAPIServer()
	if listNodes(cp.Tokens.Admin) == nil {
		t.Fatal("the stopped API server answers")
	}
	must(t, cp.StartAPIServer(t.Context()))
	if _, err := cp.Client.RbacV1().ClusterRoles().Get(t.Context(),
		"sandbox-drydock", metav1.GetOptions{}); err != nil {
		t.Fatalf("the restart lost data: %v", err)
	}

	must(t, cp.Grant(t.Context()))
	if err := listNodes(cp.Tokens.Drydock); !apierrors.IsForbidden(err) {
		t.Fatalf("after the grant was emptied: %v", err)
	}
	must(t, cp.Err())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
