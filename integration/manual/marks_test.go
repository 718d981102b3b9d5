package manual_test

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// untested lists every example that no test runs, so that adding one is a decision.
var untested = []string{
	"docs/architecture.md: a diagram",
	"docs/architecture.md: a diagram of the stages",
	"docs/deploying.md: needs a registry",
	"docs/deploying.md: needs Docker",
	"docs/integrations.md: runs inside ServiceNow",
}

func TestExamplesThatDoNotRunHereAreAccountedFor(t *testing.T) {
	t.Parallel()
	tests := testNames(t)
	var found []string
	for _, p := range pages(t) {
		for _, e := range p.examples {
			if e.has("untested") {
				found = append(found, p.name+": "+e.marks["untested"])
			}
			if e.has("by") && !slices.Contains(tests, e.marks["by"]) {
				t.Errorf("%s:%d: there is no test %q", p.name, e.line, e.marks["by"])
			}
		}
	}
	if diff := cmp.Diff(untested, found); diff != "" {
		t.Errorf("the untested examples have changed (-listed +found):\n%s", diff)
	}
}

func testNames(t *testing.T) (names []string) {
	t.Helper()
	root := os.DirFS(harness.RepositoryFile(t, "."))
	declaration := regexp.MustCompile(`(?m)^func ((?:Test|Benchmark)\w+)\(`)
	harness.Must(t, fs.WalkDir(root, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		text, err := fs.ReadFile(root, path)
		for _, match := range declaration.FindAllStringSubmatch(string(text), -1) {
			names = append(names, match[1])
		}
		return err
	}))
	return names
}
