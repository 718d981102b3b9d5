package auth

import (
	"fmt"
	"strings"
	"testing"

	"github.com/drydock-k8s/drydock/server/identity"
)

func TestGroupsLimitedToNamespaces(t *testing.T) {
	t.Parallel()
	a := &Authenticator{}
	for _, text := range []string{
		"shop=viewer@shop, cart", "all=viewer:env=prod", "pay@example.com=viewer@pay", "lab=viewer@lab:env=test",
		"sre=operator",
	} {
		grant, err := ParseGrant(text)
		if err != nil {
			t.Fatal(err)
		}
		a.grants = append(a.grants, grant)
	}
	for groups, want := range map[string]string{
		"shop":                 "viewer [shop cart] ",
		"shop pay@example.com": "viewer [shop cart pay] ",
		"lab":                  "viewer [lab] env=test",
		"shop lab":             "viewer [shop cart] ",
		"shop all":             "viewer [] env=prod",
		"all pay@example.com":  "viewer [] env=prod",
		"shop sre":             "operator [] ",
	} {
		p, err := a.grant(identity.User{Groups: strings.Fields(groups)})
		if got := fmt.Sprint(p.Role, " ", p.Namespaces, " ", p.ClusterSelector); got != want || err != nil {
			t.Errorf("%s: got %q (%v), want %q", groups, got, err, want)
		}
	}
	for _, text := range []string{"shop=viewer@", "shop=viewer@shop,", "shop=operator@shop", "shop=viewer@Shop"} {
		if grant, err := ParseGrant(text); err == nil {
			t.Errorf("%s is taken for %v", text, grant)
		}
	}
}
