package action

import (
	"errors"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// ObstacleError is why an action cannot get at a node. Its text names the way out, and is the same on every try.
type ObstacleError struct {
	Reason maintenance.Reason
	Err    error
}

func (o *ObstacleError) Error() string { return o.Err.Error() }

func (o *ObstacleError) Unwrap() error { return o.Err }

// ReasonOf returns the reason of the ObstacleError in err, or "".
func ReasonOf(err error) maintenance.Reason {
	if obstacle, named := errors.AsType[*ObstacleError](err); named {
		return obstacle.Reason
	}
	return ""
}
