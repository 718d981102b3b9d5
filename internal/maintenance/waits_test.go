package maintenance

import (
	"fmt"
	"reflect"
	"testing"
	"time"
)

func TestWaitsAreBoundedAndKeepTheLongest(t *testing.T) {
	now := time.Unix(0, 0)
	long := []Blocker{{Reason: DisruptionBudget, Subject: "long", Since: now}}
	history := NoteWaits(nil, long, now)
	now = now.Add(time.Hour)
	if again := NoteWaits(history, long, now); !reflect.DeepEqual(again, history) {
		t.Errorf("a wait that goes on changed the history to %v", again)
	}
	for i := range 3 * maxWaits {
		history = NoteWaits(history, []Blocker{{Reason: NoRoom, Subject: fmt.Sprint(i)}}, now)
		now = now.Add(time.Second)
	}
	if first := history[0]; len(history) != maxWaits || first.Subject != "long" ||
		first.Until.Sub(first.Since) != time.Hour {
		t.Errorf("got %d waits, the first being %v", len(history), first)
	}
}
