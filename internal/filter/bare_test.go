package filter

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestBareWordsMeanWhatQuotedOnesDo(t *testing.T) {
	for bare, quoted := range map[string]string{
		`title = patch-tuesday`:                   `title = "patch-tuesday"`,
		`title=node-01 OR (title!=10.0.0.7)`:      `title="node-01" OR (title!="10.0.0.7")`,
		`title = 1.10 AND title = 007`:            `title = "1.10" AND title = "007"`,
		`title = token:ci -title:rack-4`:          `title = "token:ci" AND NOT title:"rack-4"`,
		`title = a-AND-b*`:                        `title = "a-AND-b*"`,
		`startTime >= 2027-01-09T02:00:00+01:00`:  `startTime >= timestamp("2027-01-09T01:00:00Z")`,
		`labels.node-role.kubernetes.io/worker:*`: `labels:"node-role.kubernetes.io/worker"`,
		`-labels.cost-centre = 4711`:              `NOT labels."cost-centre" = "4711"`,
		`cluster = clusters/EU-1`:                 `cluster = "eu-1"`,
		`title = 'a = b-c' title=C:\d`:            `title = "a = b-c" AND title = "C:\\d"`,
	} {
		got, err := Parse(bare, testFields)
		want, wantErr := Parse(quoted, testFields)
		if diff := cmp.Diff(want, got); err != nil || wantErr != nil || diff != "" {
			t.Errorf("%s: %v, %v\n%s", bare, err, wantErr, diff)
		}
	}
}

func TestWhatIsNotOneWordIsStillRefused(t *testing.T) {
	for _, text := range []string{
		`title = a,b`, `title = a=b`, `title = two words`, `title = AND paused=true`, `title =`,
	} {
		if e, err := Parse(text, testFields); err == nil {
			t.Errorf("%s was read as %+v", text, e)
		}
	}
}

func TestReplaceValuesLeavesOtherFieldsAlone(t *testing.T) {
	got := ReplaceValues(`cluster = a:b/c OR title = x OR -cluster:"d" title:"cluster = e"`, "cluster", strings.ToUpper)
	if want := `cluster = "A:B/C" OR title = x OR -cluster:"D" title:"cluster = e"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
