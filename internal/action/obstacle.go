package action

import (
	"errors"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Obstacle is why an action cannot get at a node. Its text names the way out, and is the same on every try.
type Obstacle struct {
	Reason maintenance.Reason
	Err    error
}

func (o *Obstacle) Error() string { return o.Err.Error() }

func (o *Obstacle) Unwrap() error { return o.Err }

// ReasonOf returns the reason of the Obstacle in err, or "".
func ReasonOf(err error) maintenance.Reason {
	if obstacle, named := errors.AsType[*Obstacle](err); named {
		return obstacle.Reason
	}
	return ""
}
