package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/drydock-k8s/drydock/internal/inventory"
)

// Leftover is something that Drydock has left in a management cluster.
type Leftover struct {
	// Subject names the object, and Node the node that it was changed for.
	Subject, Node        string
	Installation, Window string
	// Change says what Undo does. Drains means that Cluster API then drains a node.
	Change string
	Drains bool
	// Leaving names a node whose Machine has been deleted. It may be switched off at any moment.
	Leaving string
	Undo    func(context.Context) error
}

// Leftovers lists what there is to undo, from the objects alone. It is empty for a cluster without Cluster API.
func Leftovers(ctx context.Context, management dynamic.Interface) ([]Leftover, error) {
	c := &client{api: management}
	deployments, err := c.list(ctx, "MachineDeployment", "", metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	machines, err := c.list(ctx, "Machine", "", metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	leaving := map[string]string{}
	for _, o := range machines {
		if o.deleting() {
			leaving[o.Namespace+"/"+o.Name] = o.Status.NodeRef.Name
		}
	}
	var found []Leftover
	for _, o := range deployments {
		found = append(found, leftOnRecord(management, newPool(o), leaving)...)
	}
	for _, o := range machines {
		found = append(found, leftOnMachine(management, o)...)
	}
	return found, nil
}

// leftOnRecord puts the change that has the pool paused first, since the others wait for it. leaving has the
// nodes of deleted Machines.
func leftOnRecord(management dynamic.Interface, p *pool, leaving map[string]string) (found []Leftover) {
	for _, c := range p.record.Changes {
		left := Leftover{
			Subject: "machinedeployment/" + p.Namespace + "/" + p.Name, Node: c.Node,
			Installation: c.Installation, Window: c.Window, Change: "remove the record",
			Leaving: leaving[p.Namespace+"/"+c.Removed],
			Undo: undoing(management, p.object, func(ctx context.Context, v *view) error {
				return v.undo(ctx, c.changeID)
			}),
		}
		if c.Extra < 0 {
			left.Change = "add the missing replica"
		} else if c.Extra > 0 && !p.lowered() {
			left.Change, left.Drains = "take the extra Machine away", true
		}
		if r := p.record.Removal; r != nil && r.For == c.changeID {
			left.Change, left.Leaving = "end the pause, and restore the size", leaving[p.Namespace+"/"+r.Machine]
			found = append([]Leftover{left}, found...)
		} else {
			found = append(found, left)
		}
	}
	return found
}

func leftOnMachine(management dynamic.Interface, o *object) (found []Leftover) {
	for _, mark := range [][2]string{{holdHook, "lift the pre-drain hook"}, {skipRemediationKey, "allow remediation"}} {
		key, installation := mark[0], o.markedBy(mark[0])
		if installation == "" {
			continue
		}
		found = append(found, Leftover{
			Subject: "machine/" + o.Namespace + "/" + o.Name, Node: o.Status.NodeRef.Name,
			Installation: installation, Change: mark[1], Drains: key == holdHook && o.deleting(),
			Undo: func(ctx context.Context) error {
				// An empty version guards nothing, and removing an annotation needs no guard.
				unguarded := *o
				unguarded.ResourceVersion = ""
				err := (&client{api: management}).patch(ctx, &unguarded, fields{key: nil}, nil)
				if errors.Is(err, errWrote) || apierrors.IsNotFound(err) {
					return nil
				}
				return err
			},
		})
	}
	return found
}

func undoing(
	management dynamic.Interface, o *object, step func(context.Context, *view) error,
) func(context.Context) error {
	p := &Provider{
		Connect: func(context.Context) (dynamic.Interface, error) { return management, nil },
		Nodes:   func() map[string]*inventory.Node { return nil },
		Cluster: func() string { return o.Namespace + "/" + o.Spec.ClusterName },
	}
	return func(ctx context.Context) error {
		for {
			err := p.settle(ctx, step)
			if !errors.As(err, new(waitError)) {
				return err
			}
			select {
			case <-ctx.Done():
				return fmt.Errorf("%w Run the command again", err)
			case <-time.After(pollInterval):
			}
		}
	}
}

// undo takes the next step in bringing a pool back to the size that it had before a change. It finishes the removal of
// a Machine that has been deleted, and deletes none but the change's own.
func (v *view) undo(ctx context.Context, id changeID) error {
	p, c := v.change(id)
	if c == nil {
		return nil
	}
	switch r := p.record.Removal; {
	case r != nil && r.For != id:
		return busy(p)
	case r != nil && (r.Withdraws || p.begun()):
		return v.remove(ctx, p)
	case r != nil:
		return v.callOff(ctx, p)
	case c.Extra != 0 && v.whyNotResize(p) != "":
		return refusalError(v.whyNotResize(p))
	case c.Extra > 0 && p.lowered():
		for _, other := range p.record.Changes {
			other.Spare = other.Extra > 0
		}
		return v.save(ctx, p, 0)
	case c.Extra > 0:
		return v.withdraw(ctx, p, c, false)
	default:
		p.drop(c)
		return v.save(ctx, p, -c.Extra)
	}
}
