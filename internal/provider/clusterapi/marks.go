package clusterapi

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// mark writes to every Machine whose annotations are not as care wants them. It leaves those of others alone.
func (v *view) mark(ctx context.Context, installation string, care Care) (outcome error) {
	var failure error
	for _, m := range v.machines {
		annotations := fields{}
		for key, wanted := range map[string]bool{
			skipRemediationKey: care.AtWork[m.node()] && !m.deleting(),
			holdHook:           care.HoldDeletions && v.mayHold(m, care),
		} {
			if wanted && !m.annotated(key) && !m.deleting() {
				annotations[key] = markPrefix + installation
			} else if !wanted && m.markedBy(key) == installation {
				annotations[key] = nil
			}
		}
		if len(annotations) == 0 {
			continue
		}
		switch err := v.patch(ctx, m.object, annotations, nil); {
		case errors.Is(err, errWrote) || apierrors.IsConflict(err) || apierrors.IsNotFound(err):
			outcome = errWrote
		default:
			failure = err
		}
	}
	if failure != nil {
		return failure
	}
	return outcome
}

// mayHold leaves out a Machine that is not a worker's, and one whose deletion is a repair. It has no hook even before
// that deletion, so that a repair which is due does not depend on Drydock.
func (v *view) mayHold(m *machine, care Care) bool {
	switch node := v.nodes[m.node()]; {
	case m.pool == nil || m.node() == "" || v.cluster.deleting() || m.annotated(removalHook):
		return false
	case m.isNot("HealthCheckSucceeded") && !care.AtWork[m.node()] || m.isNot("OwnerRemediated"):
		return false
	case v.nodes == nil:
		return m.annotated(holdHook)
	default:
		return v.hosts(m) && (node.Ready || care.AtWork[m.node()])
	}
}

func (v *view) held(installation string, care Care) (held []Deletion) {
	for _, m := range v.machines {
		if m.deleting() && m.markedBy(holdHook) == installation &&
			care.HoldDeletions && v.hosts(m) && v.mayHold(m, care) {
			held = append(held, Deletion{v.nodes[m.node()], m.Namespace + "/" + m.Name, string(m.UID)})
		}
	}
	return held
}
