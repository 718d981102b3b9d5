package maintenance

import "slices"

// The values of each enumeration, for checking input.
var (
	WindowStates = []WindowState{
		WindowPendingApproval, WindowPlanned, WindowRunning, WindowPaused, WindowHalted, WindowCancelling,
		WindowSucceeded, WindowFailed, WindowCancelled, WindowExpired, WindowRollingBack, WindowRolledBack,
	}
	TaskStates = []TaskState{
		TaskPlanned, TaskDraining, TaskMaintaining, TaskVerifying,
		TaskSucceeded, TaskFailed, TaskSkipped, TaskCancelled,
	}
	TaskKinds = []TaskKind{
		NodeTask, ClusterTask, RotationStartTask, RotationFinishTask, RollbackTask, ClusterStepsTask,
	}
	ChangeTypes = []ChangeType{
		Maintenance, ConfigChange, PatchUpgrade, MinorUpgrade, ControlPlanePatch, ControlPlaneMinor,
		Rotation, LiveChange, Repair, Emergency,
	}
	StepPhases = []Phase{
		PhaseCheck, PhaseBeforeDrain, PhaseAfterAction, PhaseAfterVerify, PhaseCleanup, PhaseRollback,
		PhaseBeforeNodes, PhaseAfterNodes,
	}
)

// AllStates lists the states that an event can report.
func AllStates() []string {
	var states []string
	for _, state := range WindowStates {
		states = append(states, string(state))
	}
	for _, state := range TaskStates {
		states = append(states, string(state))
	}
	slices.Sort(states)
	return slices.Compact(states)
}
