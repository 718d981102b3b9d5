package checker

import (
	"strings"
	"testing"
)

func TestRestoresAreJudged(t *testing.T) {
	t.Parallel()
	// In the sound history, the action is called at revision 11, and has its outcome at 12.
	drained, released := []Task{{"w", "n1"}}, map[string]int64{"n1": 11}
	for _, c := range []struct {
		name, objection string
		restore         Restore
		repeats         bool
	}{
		{name: "a repeat of what is still at work", restore: Restore{Stopped: 11, Drained: drained}, repeats: true},
		{name: "a lost action that is released", restore: Restore{Stopped: 11, Released: released}},
		{name: "a write while held", objection: "heldUntilResumed",
			restore: Restore{Stopped: 13, Meanwhile: []string{"PATCH"}}},
		{name: "a repeat of what has ended", objection: "nothingRunsAgain",
			restore: Restore{Stopped: 13, Drained: drained}, repeats: true},
		{name: "a repeat of a lost action", objection: "nothingRunsAgain",
			restore: Restore{Stopped: 11, Released: released}, repeats: true},
		{name: "a lost action's node given back", objection: "lostActionsKeep", restore: Restore{Stopped: 11}},
	} {
		e := evidence(sound)
		if c.repeats {
			e = evidence(sound + "call\n")
		}
		c.restore.Resumed, c.restore.CallsBefore = c.restore.Stopped, 1
		e.Restores = []Restore{c.restore}
		err := CheckRestores(e)
		if (err == nil) != (c.objection == "") || err != nil && !strings.Contains(err.Error(), c.objection) {
			t.Errorf("%s: want the objection %q, got %v", c.name, c.objection, err)
		}
	}
}
