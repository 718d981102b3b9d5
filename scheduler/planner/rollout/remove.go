package rollout

import "github.com/drydock-k8s/drydock/internal/maintenance"

// remove drains and retires nodes a few at a time, and orders no successors.
type remove struct {
	inPlace
}

// shape is that of work in place, since no task waits for a successor.
func (remove) shape(s *Shape, _ *maintenance.WindowSpec, _ int) { s.Replaces = false }
