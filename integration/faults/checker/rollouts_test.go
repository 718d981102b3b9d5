package checker

import (
	"strings"
	"testing"
)

func TestPlantedBugsInAReplacementAreFound(t *testing.T) {
	const (
		joins  = "n2 NodeAdded, Condition Ready=True\n"
		leaves = "n1 NodeDeleted\n"
	)
	drained, _, _ := strings.Cut(sound, "call\n")
	surge := strings.Replace(drained, "n1 Cordoned", joins+"n1 Cordoned", 1) + "call\n" + leaves
	for script, want := range map[string]string{
		surge: "",
		strings.Replace(surge, joins, "", 1) + joins:   "leaves 0 nodes in service",
		surge + "n3 NodeAdded, Condition Ready=True\n": "left with 2 nodes",
	} {
		e := evidence(script)
		e.Windows["w"].Replaces, e.Workloads = true, nil
		err := CheckRollouts(e, 1)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q, for\n%s", err, want, script)
		}
	}
}
