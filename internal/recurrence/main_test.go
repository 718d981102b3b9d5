package recurrence

import (
	"flag"
	"os"
	"testing"
	"time"
)

// TestMain fixes the seed of the property tests. Explore with -rapid.seed=0.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{
		"rapid.seed": "20270109", "rapid.checks": "400", "rapid.nofailfile": "true",
	} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func at(text string) time.Time {
	t, err := time.Parse("2006-01-02 15:04", text)
	if err != nil {
		panic(err)
	}
	return t
}

func mustParse(t testing.TB, rule Rule) *Recurrence {
	t.Helper()
	r, err := Parse(rule)
	if err != nil {
		t.Fatal(err)
	}
	return r
}
