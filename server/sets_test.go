package server

import (
	"testing"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/auth"
)

func TestNobodyPutsIntoASetWhatTheyCouldNotDelete(t *testing.T) {
	t.Parallel()
	f := start(t)
	sets, operator := v1.NewSetServiceClient(f.conn), f.as("operator", auth.Operator, "")
	set := func(names ...string) *v1.Set {
		return &v1.Set{Name: "sets/prod", Members: each(names, func(name string) *v1.Set_Member {
			return &v1.Set_Member{Name: name}
		})}
	}
	create := &v1.CreateSetRequest{SetId: "prod", Set: set("policies/nights")}
	f.refused(errOf(sets.CreateSet(operator, create)), "ROLE_REQUIRED", "policies/nights")
	got(sets.CreateSet(f.ctx, create))(f)

	update := func(names ...string) error {
		return errOf(sets.UpdateSet(operator, &v1.UpdateSetRequest{Set: set(names...)}))
	}
	f.must(update("policies/nights", "exclusions/sale"))
	f.refused(update("policies/nights", "tokens/ci"), "ROLE_REQUIRED", "tokens/ci")
	f.refused(update("exclusions/a", "exclusions/a"), "INVALID_FIELD", "twice")
	f.refused(update("windows/../tokens/ci"), "INVALID_FIELD", "members")
	f.refused(errOf(sets.ListSets(f.as("team", auth.Admin, "env=dev"), &v1.ListSetsRequest{})), "CLUSTER_NOT_ALLOWED")
}
