package filter

import "testing"

var testFields = map[string]Field{
	"title": {Kind: Text}, "cluster": {Kind: ID, Prefix: "clusters/"},
	"state":  {Kind: Enum, Values: []string{"RUNNING"}},
	"paused": {Kind: Bool}, "startTime": {Kind: Time}, "labels": {Kind: Map},
}

// The store turns fields and operators into SQL, so a parsed filter may hold only those that it knows.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`state=RUNNING AND NOT title:"x"`, `labels.env="prod" OR cluster="clusters/east"`,
		`start_time>="2027-01-09T02:00:00Z"`,
		`paused=true`, `title="a*"; DROP TABLE windows`, `((state!=running))`, `labels:*`, "title=\"\x00\"", `-`,
	} {
		f.Add(seed)
	}
	var check func(*testing.T, *Expr)
	check = func(t *testing.T, e *Expr) {
		t.Helper()
		want := map[Op]int{And: 2, Or: 2, Not: 1}[e.Op]
		if _, known := testFields[e.Field]; len(e.Args) != want || want == 0 && !known {
			t.Fatalf("the filter has the term %+v", e)
		}
		for _, arg := range e.Args {
			check(t, arg)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := Parse(text, testFields); err == nil && parsed != nil {
			check(t, parsed)
		}
	})
}
