package cli

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReleaseDoesNotCallAnUnreadClusterClean(t *testing.T) {
	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer refusing.Close()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	config := `
clusters: [{name: east, cluster: {server: "` + refusing.URL + `"}}]
users: [{name: admin, user: {token: expired}}]
contexts: [{name: east, context: {cluster: east, user: admin}}]
`
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}

	var out strings.Builder
	root := newRootCommand()
	root.SetOut(&out)
	root.SetArgs([]string{"release", "--kubeconfig", path})
	err := root.ExecuteContext(t.Context())
	if err == nil || !strings.Contains(err.Error(), "context east could not be read") || out.Len() > 0 {
		t.Errorf("got the error %v and the output %q, want only an error that names east", err, out.String())
	}
}
