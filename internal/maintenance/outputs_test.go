package maintenance

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"
)

func TestParseOutputs(t *testing.T) {
	t.Parallel()
	got, err := ParseOutputs("a=1\r\n\nb= x=$(y) \nempty=\na=2")
	if want := map[string]string{"a": "2", "b": " x=$(y) ", "empty": ""}; err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
	for text, want := range map[string]string{
		"a=1\ndone": `line 2 of the outputs, "done"`, "A=1": `name "A"`, "a-b=1": `name "a-b"`, "=1": `name ""`,
		"a=\x00": "control", "a=\xff": "UTF-8", "a=" + strings.Repeat("x", 1025): "1025 bytes",
		strings.Repeat("a=1\n", 9000): "more than 32768 bytes",
	} {
		if got, err := ParseOutputs(text); got != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gives %q and %v, want an error with %q", text, got, err, want)
		}
	}
}

func TestATaskHasRoomForSixteenOutputs(t *testing.T) {
	t.Parallel()
	w, task := &Window{}, &Task{Run: Run{Number: 1}, Outputs: map[string]string{}}
	for i := range MaxOutputs {
		task.Outputs[fmt.Sprint("n", i)] = "1"
	}
	if _, err := w.CompleteTask(task, Completion{Outputs: map[string]string{"more": "1"}}); err == nil {
		t.Error("a seventeenth output was accepted")
	}
	if _, err := w.CompleteTask(task, Completion{Outputs: map[string]string{"n0": "2"}}); err != nil {
		t.Errorf("a new value was refused: %v", err)
	}
	if _, err := w.CompleteTask(task, Completion{Outputs: map[string]string{"n0": "3"}}); err == nil {
		t.Error("a report with other outputs was taken for a repeat")
	}
}

func TestAnUnknownOutputMatchesOnlyItsAbsence(t *testing.T) {
	t.Parallel()
	for when, want := range map[string]bool{
		"": true, "a=1": true, "a!=2": true, "a": true, "a>0": true, "!b": true, "a in (1,2),!b": true,
		"a=2": false, "!a": false, "b": false, "b=1": false, "b!=1": false, "b notin (1)": false, "a=1,b!=1": false,
	} {
		if why := (&Step{When: when}).Unmet(map[string]string{"a": "1"}); (why == "") != want {
			t.Errorf("%q: it matches is %v, want %v", when, why == "", want)
		}
	}
}

func TestConditionsAndChecksThatCannotWorkAreRefused(t *testing.T) {
	t.Parallel()
	rules := &Rules{Actions: map[string]*Action{"flash": {Meta: Meta{ID: "flash"}}}}
	for _, action := range BuiltInActions() {
		rules.Actions[action.ID] = action
	}
	step := func(phase Phase, action, when string) []Step {
		return []Step{{Phase: phase, Action: action, When: when}}
	}
	check, surge := step(PhaseCheck, ActionManual, ""), Strategy{Kind: Surge, Provision: "flash", Retire: "flash"}
	for want, spec := range map[string]WindowSpec{
		"is not a label selector":  {Steps: step(PhaseCleanup, ActionNone, "a==(")},
		"is blank":                 {Steps: step(PhaseCleanup, ActionNone, " ")},
		"names an output":          {Steps: step(PhaseCleanup, ActionNone, "rebootNeeded=true")},
		"before this CHECK":        {Steps: step(PhaseCheck, ActionNone, "a")},
		"before this BEFORE_DRAIN": {Steps: step(PhaseBeforeDrain, ActionNone, "a")},
		"before this AFTER_NODES":  {Steps: step(PhaseAfterNodes, ActionNone, "a")},
		"CHECK with together":      {Steps: check, Together: true},
		"CHECK with strategy":      {Steps: check, Strategy: surge},
		"safeWithoutDrain":         {Steps: step(PhaseCheck, "flash", "")},
		"restarts its node":        {Steps: step(PhaseCheck, ActionReboot, "")},
		"verify.bootIdChanged": {
			Steps: step(PhaseAfterAction, ActionReboot, "a"), Verify: VerifySpec{BootIDChanged: true},
		},
	} {
		spec.Clusters, spec.AllNodes = []string{"east"}, true
		spec.Normalize(time.Unix(1e9, 0))
		err := FirstError(spec.Check(), rules.CheckSteps(&spec))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
