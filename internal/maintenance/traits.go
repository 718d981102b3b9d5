package maintenance

// Performer says who carries out an action.
type Performer int

// The performers.
const (
	// ByDrydock is an action that the scheduler runs and follows.
	ByDrydock Performer = iota
	// ByPerson waits until someone completes the task.
	ByPerson
	// ByNobody has succeeded as soon as it starts.
	ByNobody
)

// Traits are all that planning needs to know about a kind of action.
type Traits struct {
	Performer Performer
	// OnNode means that each run happens on one node, and leaves something there to be cleared up.
	// Any other action is run once, however many nodes it is for.
	OnNode bool
	// Repeatable means that a run which has been accepted may be called again, to follow it.
	// Any other reports its result by calling :complete.
	Repeatable bool
	// RebootsFromPod means that a privileged pod asks the host's systemd to reboot, which not every system
	// allows. The planner's rebootObstacle applies to such an action, and to no other.
	RebootsFromPod bool
	// Awaited says what a run waits for while it has reported nothing, if the kind knows.
	Awaited string
}

// Traits returns those of the action's kind.
func (a *Action) Traits() Traits {
	switch {
	case a.ID == ActionNone:
		return Traits{Performer: ByNobody}
	case a.ID == ActionManual:
		return Traits{Performer: ByPerson}
	case a.ID == ActionReboot:
		return Traits{OnNode: true, Repeatable: true, RebootsFromPod: true, Awaited: "The node's boot ID has not changed yet."}
	case a.Job != nil:
		return Traits{OnNode: true, Repeatable: true}
	default:
		return Traits{}
	}
}
