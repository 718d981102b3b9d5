package maintenance

import "time"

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
	// LogsIn means that Drydock reaches the node itself, at the run's Host, and not through the cluster. So the way
	// can be probed beforehand, a control-plane node can do work for the cluster as a whole, and a run can be read
	// after its node has restarted.
	LogsIn bool
	// RebootsFromPod means that a privileged pod asks the host's systemd to reboot, which not every system
	// allows. The planner's rebootObstacle applies to such an action, and to no other.
	RebootsFromPod bool
	// Awaited says what a run waits for while it has reported nothing, if the kind knows.
	Awaited string
}

// The built-in actions, each of which is the only one of its kind.
const (
	ActionNone   = "none"
	ActionManual = "manual"
	ActionReboot = "reboot"
)

// builtInTraits are declared here, and not beside the code that runs them, since every set of rules has
// these actions.
var builtInTraits = map[string]Traits{
	ActionNone:   {Performer: ByNobody},
	ActionManual: {Performer: ByPerson},
	ActionReboot: {
		OnNode: true, Repeatable: true, RebootsFromPod: true, Awaited: "The node's boot ID has not changed yet.",
	},
}

// BuiltInActions lists the actions that every installation has.
func BuiltInActions() []*Action {
	return []*Action{{
		Meta: Meta{ID: ActionManual}, Kind: ActionManual, Description: "Waits until someone completes the task.",
		SafeWithoutDrain: true,
	}, {
		Meta: Meta{ID: ActionNone}, Kind: ActionNone, Description: "Does nothing.",
		SafeWithoutDrain: true, RestartsNode: RestartsNever,
	}, {
		Meta: Meta{ID: ActionReboot}, Kind: ActionReboot, Description: "Reboots the node through a Job.",
		Timeout: 30 * time.Minute, RestartsNode: RestartsAlways,
	}}
}

var declaredTraits = map[string]Traits{}

// DeclareActionKind makes known a kind that admins can define. Only an init function may call it.
func DeclareActionKind(name string, traits Traits) { declaredTraits[name] = traits }

// Traits returns those of the action's kind.
func (a *Action) Traits() Traits {
	if traits, builtIn := builtInTraits[a.ID]; builtIn {
		return traits
	}
	return declaredTraits[a.Kind]
}

// WaitsForPerson reports whether a person performs the action with this ID, which no defined action needs.
func WaitsForPerson(action string) bool { return builtInTraits[action].Performer == ByPerson }
