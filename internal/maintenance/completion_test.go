package maintenance

import "testing"

func TestACompletionNeedsItsRunWhereItCouldMeanAnotherStep(t *testing.T) {
	step := func(phase Phase, action string) []Step { return []Step{{Phase: phase, Action: action}} }
	for name, c := range map[string]struct {
		main    string
		steps   []Step
		run     int
		refused bool
	}{
		"one manual action":                {ActionManual, nil, 1, false},
		"the same, tried again":            {ActionManual, nil, 2, false},
		"one webhook, tried again":         {"hook", nil, 2, false},
		"a manual action after a hook":     {ActionManual, step(PhaseBeforeDrain, "hook"), 2, false},
		"a manual step for the cluster":    {ActionManual, step(PhaseBeforeNodes, ActionManual), 1, false},
		"a manual rollback":                {ActionManual, step(PhaseRollback, ActionManual), 1, false},
		"the first of two webhooks":        {"hook", step(PhaseAfterAction, "hook"), 1, false},
		"the second of two webhooks":       {"hook", step(PhaseBeforeDrain, "hook"), 2, true},
		"the first of two manual steps":    {ActionManual, step(PhaseAfterAction, ActionManual), 1, true},
		"the second of two manual steps":   {ActionManual, step(PhaseBeforeDrain, ActionManual), 2, true},
		"a webhook after a manual step":    {"hook", step(PhaseBeforeDrain, ActionManual), 2, true},
		"a webhook ahead of a manual step": {"hook", step(PhaseAfterAction, ActionManual), 1, true},
	} {
		w := &Window{Spec: WindowSpec{Action: c.main, Steps: c.steps}}
		for _, named := range []int{0, c.run} {
			task := NewNodeTask("w", "east", "n", "uid")
			task.Stage, task.Run = Acting, Run{Number: c.run, Step: Step{Phase: PhaseMain, Action: c.main}}
			_, err := w.CompleteTask(task, Completion{Run: named})
			if want := c.refused && named == 0; (err != nil) != want || task.Run.Pending() != want {
				t.Errorf("%s, with run %d: got the error %v and the result %v", name, named, err, task.Run.Result)
			}
		}
	}
}
