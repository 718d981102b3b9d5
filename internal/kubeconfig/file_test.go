package kubeconfig_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drydock-k8s/drydock/internal/kubeconfig"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

func TestContextsKeepTheirOrderAndOnlyTheirOwnCredentials(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"ca.pem": "the authority", "config": `
clusters: [{name: c, cluster: {server: "https://k8s.example", certificate-authority: ca.pem}}]
users: [{name: one, user: {token: first}}, {name: two, user: {token: second}}]
contexts:
- {name: zulu, context: {cluster: c, user: one}}
- {name: broken, context: {cluster: gone, user: one}}
- {name: alpha, context: {cluster: c, user: two}}
`} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	contexts, err := kubeconfig.ReadFile(filepath.Join(dir, "config"), nil)
	if err != nil || len(contexts) != 3 || contexts[0].Name != "zulu" || contexts[1].Problem == "" {
		t.Fatalf("got %+v, %v", contexts, err)
	}
	if text := contexts[0].Kubeconfig; strings.Contains(text, "second") ||
		!strings.Contains(text, base64.StdEncoding.EncodeToString([]byte("the authority"))) {
		t.Errorf("zulu is stored as:\n%s", text)
	}
	if _, err := kubeconfig.ReadFile(filepath.Join(dir, "config"), []string{"aplha"}); err == nil ||
		!strings.Contains(err.Error(), "alpha") {
		t.Errorf("an unknown context gave %v", err)
	}
}

func TestEveryNameGetsAnIDOfItsOwn(t *testing.T) {
	taken := map[string]bool{}
	for _, c := range [][2]string{
		{"east", "east"}, {"admin@prod", "admin-prod"}, {"admin.prod", ""}, {"本番", ""}, {"検証", ""},
		{"arn:aws:eks:eu-west-1:123456789012:cluster/shop", "arn-aws-eks-eu-west-1-123456789012-cluster-shop"},
		{strings.Repeat("long_", 30), ""},
	} {
		id := kubeconfig.ID(c[0], func(id string) bool { return taken[id] })
		if !maintenance.ValidID(id) || taken[id] || c[1] != "" && id != c[1] {
			t.Errorf("%q became %q", c[0], id)
		}
		taken[id] = true
	}
}
