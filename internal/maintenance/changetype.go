package maintenance

// ChangeType says what a window works on and which rules block it.
type ChangeType string

// The change types.
const (
	Maintenance       ChangeType = "MAINTENANCE"
	ConfigChange      ChangeType = "CONFIG_CHANGE"
	PatchUpgrade      ChangeType = "PATCH_UPGRADE"
	MinorUpgrade      ChangeType = "MINOR_UPGRADE"
	ControlPlanePatch ChangeType = "CONTROL_PLANE_PATCH"
	ControlPlaneMinor ChangeType = "CONTROL_PLANE_MINOR"
	Rotation          ChangeType = "ROTATION"
	LiveChange        ChangeType = "LIVE_CHANGE"
	Repair            ChangeType = "REPAIR"
	Emergency         ChangeType = "EMERGENCY"
)

// WorksOnNodes reports whether the change has a task for each node.
func (c ChangeType) WorksOnNodes() bool { return c != ControlPlanePatch && c != ControlPlaneMinor }

// Urgent reports whether the change ignores hours and exclusions, and may take over a failed node.
func (c ChangeType) Urgent() bool { return c == Repair || c == Emergency }

// StoppedBy reports whether an exclusion of this scope stops the change.
func (c ChangeType) StoppedBy(scope ExclusionScope) bool {
	switch {
	case c.Urgent():
		return false
	case scope == ExcludeMinor:
		return c == MinorUpgrade || c == ControlPlaneMinor
	case scope == ExcludeMinorOrNode:
		return c != ControlPlanePatch && c != LiveChange
	default:
		return true
	}
}

// ClusterTasks lists the kinds of task that the change runs once in each cluster.
func (c ChangeType) ClusterTasks() []TaskKind {
	switch {
	case c == Rotation:
		return []TaskKind{RotationStartTask, RotationFinishTask}
	case !c.WorksOnNodes():
		return []TaskKind{ClusterTask}
	default:
		return nil
	}
}
