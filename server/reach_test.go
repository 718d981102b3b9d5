package server

import (
	"strings"
	"testing"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/auth"
)

func TestClusterSelectorNarrowsPolicies(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.addCluster("east", map[string]string{"env": "prod"})
	f.addCluster("west", map[string]string{"env": "dev"})
	dev, policies := f.as("dev", auth.Viewer, "env=dev"), v1.NewPolicyServiceClient(f.conn)
	for _, id := range []string{"east", "west"} {
		got(policies.CreatePolicy(f.ctx, &v1.CreatePolicyRequest{
			PolicyId: id, Policy: &v1.Policy{Clusters: []string{id}, MaxUnavailable: "1"},
		}))(f)
	}

	listed := got(policies.ListPolicies(dev, &v1.ListPoliciesRequest{}))(f).GetPolicies()
	f.equal(strings.Join(each(listed, (*v1.Policy).GetName), " "), "policies/west")
	f.refused(errOf(policies.GetPolicy(dev, &v1.GetPolicyRequest{Name: "policies/east"})), "NOT_FOUND", "policies/east")
}
