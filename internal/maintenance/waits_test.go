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

func TestAWaitThatComesBackIsAnother(t *testing.T) {
	var history []Wait
	start := time.Unix(0, 0)
	wait := func(reason Reason, from, to int) {
		blockers := []Blocker{{Reason: reason, Since: start}}
		history = NoteWaits(history, blockers, start.Add(time.Duration(from)*time.Second))
		history = NoteWaits(history, nil, start.Add(time.Duration(to)*time.Second))
	}
	wait(WindowIsPaused, 0, 4)
	wait(WindowIsPaused, 75, 79)
	for n := range 3 * maxWaits {
		wait(WindowBudgetFull, 100+60*n, 150+60*n)
	}
	var pauses []string
	for _, w := range history {
		if w.Reason == WindowIsPaused {
			pauses = append(pauses, fmt.Sprint(w.Since.Unix(), "-", w.Until.Unix()))
		}
	}
	if got := fmt.Sprint(pauses); got != "[0-4 75-79]" || len(history) != maxWaits {
		t.Errorf("the pauses are %s, among %d waits", got, len(history))
	}
}
