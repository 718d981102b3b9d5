package maintenance

import "cmp"

// Restart says whether an action restarts its node, which decides what evidence verification needs.
type Restart string

// The values of an action's restartsNode.
const (
	// RestartsMaybe needs a new boot ID, or a sign of life from well after the action.
	RestartsMaybe Restart = "MAYBE"
	// RestartsAlways needs a new boot ID.
	RestartsAlways Restart = "ALWAYS"
	// RestartsNever takes the node's status as it is.
	RestartsNever Restart = "NEVER"
)

// Restarts is RestartsNode with the default filled in. Nothing is known of an action that is gone.
func (a *Action) Restarts() Restart {
	if a == nil {
		return RestartsMaybe
	}
	return cmp.Or(a.RestartsNode, RestartsMaybe)
}
