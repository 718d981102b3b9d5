package integration_test

import (
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
)

func TestBaseRoleAloneRunsAWindow(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, harness.ClusterOptions{BaseRoleOnly: true})
	// A right to list without the right to watch must not blind the cluster.
	roles := cluster.Client.RbacV1().ClusterRoles()
	role, err := roles.Get(t.Context(), "drydock", metav1.GetOptions{})
	harness.Must(t, err)
	role.Rules[slices.IndexFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
		return slices.Contains(rule.Resources, "deployments")
	})].Verbs = []string{"list"}
	_, err = roles.Update(t.Context(), role, metav1.UpdateOptions{})
	harness.Must(t, err)
	s := sceneOn(t, cluster.NewPool(t, 2), harness.ServerOptions{Kubeconfig: cluster.KubeconfigPath()})
	web := s.Workload("web", 2)
	s.Deploy(web.Deployment(), web.MaxUnavailable("1"))

	s.book("w", nil)
	s.awaitWindow("w", "SUCCEEDED")

	s.requireClean()
	s.requireDrainedAtEachCall()
	status := s.server.Get("/v1/clusters/" + cluster.Name)
	optional := status.Strings("missingOptionalPermissions")
	if len(status.Strings("missingPermissions")) > 0 ||
		!slices.Contains(optional, "delete pods") || !slices.Contains(optional, "patch pods") {
		t.Errorf("the base role should lack the optional rights and no others: %s", status)
	}
}

func TestShippedRolesLackNothing(t *testing.T) {
	t.Parallel()
	s := newScene(t, 0)
	status := s.server.Await("/v1/clusters/"+s.Cluster.Name, "reachable", "true")
	missing := slices.Concat(status.Strings("missingPermissions"), status.Strings("missingOptionalPermissions"))
	if len(missing) > 0 {
		t.Errorf("deployments/rbac does not grant %q", missing)
	}
}
