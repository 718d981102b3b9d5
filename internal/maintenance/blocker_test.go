package maintenance_test

import (
	"os"
	"regexp"
	"testing"
)

func TestEveryBlockerReasonIsDocumented(t *testing.T) {
	t.Parallel()
	source, err := os.ReadFile("blocker.go")
	if err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile("../../docs/draining.md")
	if err != nil {
		t.Fatal(err)
	}
	reasons := regexp.MustCompile(`\sReason += "(\w+)"`).FindAllSubmatch(source, -1)
	if len(reasons) == 0 {
		t.Fatal("blocker.go declares no reason")
	}
	for _, reason := range reasons {
		row := regexp.MustCompile("(?m)^\\| `" + string(reason[1]) + "` \\| [^|]+ \\| [^|]+ \\|$")
		if !row.Match(page) {
			t.Errorf("docs/draining.md has no row that gives the cause of %s and the way out", reason[1])
		}
	}
}
