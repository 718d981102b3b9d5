package action

import (
	"context"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Kind is one way of carrying out an action. Each has a package of its own, and is listed in package kinds.
type Kind struct {
	// Name is the JSON name of the kind's field in action.proto, or the ID of a built-in action.
	Name string
	// Run blocks until it has reported a result, or ctx ends. A kind that is not Repeatable returns once the
	// work is accepted. Run must be safe to repeat, since any replica may call it again after a crash.
	Run func(context.Context, Call, *Progress)
	// Finish clears up after a run whose result is stored. Only a kind that runs OnNode has it.
	Finish func(context.Context, Call) error
	// Probe tries the way to a node, and changes nothing there. Only a kind that LogsIn has it. It fails with an
	// [*ObstacleError].
	Probe func(context.Context, *maintenance.Action, maintenance.Host) error

	// The rest is for a kind that admins define, and of that only Define is required.

	Traits maintenance.Traits
	// Define checks the kind's message, which comes in the API's JSON form, and splits it into what is stored
	// in clear and what is encrypted. kept has the secrets so far, for those that were sent back empty.
	Define func(sent, kept maintenance.Document) (settings, secrets any, err error)
	// Show returns the kind's message as a read shows it. The default is the settings.
	Show func(*maintenance.Action) any
	// Generate fills in missing secrets, and returns the fields of the message that show them once, or nil.
	Generate func(*maintenance.Action) any
	// Fixed names the settings by which a run is found again, so that they cannot change while there is one.
	Fixed []string
	// CheckParameters refuses values that a run could not be given.
	CheckParameters func(map[string]string) error
}
