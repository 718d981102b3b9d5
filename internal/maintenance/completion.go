package maintenance

import "slices"

// confusable reports whether a completion that names no run could be meant for another step than the one that
// the task waits for. A hook has its completeUrl, so it never competes with the one step that a person does.
func (s *WindowSpec) confusable(t *Task) bool {
	steps, manual := 0, 0
	for _, step := range s.AllSteps() {
		if step.Action != ActionNone && t.runs(step.Phase) {
			steps++
			if step.Action == ActionManual {
				manual++
			}
		}
	}
	if t.Run.Action == ActionManual {
		return manual > 1
	}
	return manual > 0 || steps > 1 && t.Run.Number > 1
}

// runs reports whether the steps of a phase are the task's.
func (t *Task) runs(phase Phase) bool {
	switch around := phase == PhaseBeforeNodes || phase == PhaseAfterNodes; {
	case around || t.Kind == ClusterStepsTask:
		return around && t.Kind == ClusterStepsTask
	case t.Undoes() && !t.Undo.Retire:
		return slices.Contains([]Phase{PhaseBeforeDrain, PhaseRollback, PhaseCleanup}, phase)
	default:
		return phase != PhaseRollback && (phase != PhaseProvision || !t.Undoes())
	}
}
