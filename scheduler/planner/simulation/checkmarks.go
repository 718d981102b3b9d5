package simulation

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// undoesWhatItDid is promise 5.
func undoesWhatItDid(k *checker, m moment) error {
	switch m := m.(type) {
	case cordonedByHand:
		delete(k.cordons, m.c.truth.Nodes[m.node].UID)
	case written:
		if err := k.leavesTheirMarks(m); err != nil {
			return fmt.Errorf("node %s: %w", m.after.Name, err)
		}
	case rested:
		for _, machine := range m.c.machines {
			if node := m.c.truth.Nodes[machine.name]; node != nil && k.w.store.holder(m.c.id, node.Name) == nil {
				if err := k.givenBack(machine, node); err != nil {
					return fmt.Errorf("no task holds node %s, and %w", node.Name, err)
				}
			}
		}
		for pod := range m.c.truth.Pods() {
			if pod.Owner.Kind == "" && pod.Live() && len(k.w.store.holders(m.c.id)) == 0 {
				return fmt.Errorf("pod %s is left detached", pod.Name)
			}
		}
	}
	return nil
}

func (k *checker) leavesTheirMarks(m written) error {
	theirs := func(node *inventory.Node) []corev1.Taint {
		return slices.DeleteFunc(slices.Clone(node.Taints), func(taint corev1.Taint) bool {
			return taint.Key == inventory.SteeringTaint
		})
	}
	if m.after.Unschedulable && !m.before.Unschedulable {
		// A node that registers anew gets back the cordon that its predecessor had from a person.
		k.cordons[m.after.UID] = m.before.Claim != nil || m.after.Claim == nil || !m.after.Claim.WasCordoned
	}
	if m.before.Unschedulable && !m.after.Unschedulable && m.c.machine(m.after.Name).theirCordon {
		return errors.New("a person's cordon is lifted")
	}
	if len(theirs(m.before)) != len(theirs(m.after)) {
		return errors.New("another's taint is removed")
	}
	for i := range m.before.Conditions {
		if was := &m.before.Conditions[i]; was.Theirs() && !reflect.DeepEqual(was, m.after.Condition(was.Type)) {
			return fmt.Errorf("another writer's %s is overwritten", was.Type)
		}
	}
	return nil
}

func (k *checker) givenBack(m *machine, node *inventory.Node) error {
	switch {
	case len(node.Annotations) > 0:
		return fmt.Errorf("it has the annotations %v", node.Annotations)
	case !maps.Equal(node.Labels, m.labels):
		return fmt.Errorf("it has the labels %v", node.Labels)
	case node.Unschedulable && k.cordons[node.UID]:
		return errors.New("it still has Drydock's cordon")
	default:
		return nil
	}
}

// conditionsAreTrue is promise 7. A write must be true when it is made, and all must be true at rest.
func conditionsAreTrue(k *checker, m moment) error {
	switch m := m.(type) {
	case written:
		for _, is := range m.after.Conditions {
			was := m.before.Condition(is.Type)
			if was != nil && was.Status == is.Status && !was.Since.Equal(is.Since) {
				return fmt.Errorf("node %s: the time of %s moves, and its status does not", m.after.Name, is.Type)
			}
			if is.Type == inventory.Drained && is.True() && !was.True() {
				holder := k.w.store.holder(m.c.id, m.after.Name)
				if holder != nil && m.c.machine(m.after.Name).meddled.After(holder.Hold.Since) {
					continue
				}
				if err := drained(m.c, m.after.Name); err != nil {
					return fmt.Errorf("it is called Drained, and %w", err)
				}
			}
		}
	case rested:
		for _, machine := range m.c.machines {
			if node := m.c.truth.Nodes[machine.name]; node != nil {
				if err := k.conditionsFit(m.c, node); err != nil {
					return fmt.Errorf("node %s: %w", node.Name, err)
				}
			}
		}
	}
	return nil
}

func (k *checker) conditionsFit(c *cluster, node *inventory.Node) error {
	planned, open, stage, drains := false, false, maintenance.Done, false
	for _, r := range k.w.store.records {
		for _, task := range r.tasks[c.id] {
			if task.NodeUID != node.UID {
				continue
			}
			open = open || !task.Stage.Settled()
			planned = planned || task.Stage == maintenance.Waiting || task.Stage == maintenance.Examining ||
				task.Stage == maintenance.Provisioning ||
				task.Stage == maintenance.Joining || task.Stage.BeforeAction() || task.Stage.InMaintenance()
			if task.Holds() {
				stage, drains = task.Stage, r.window.Spec.Drains()
			}
		}
	}
	emptying := drains && (stage == maintenance.Claiming || stage == maintenance.Preparing ||
		stage == maintenance.Evicting)
	for _, want := range []struct {
		kind      corev1.NodeConditionType
		must, may bool
	}{
		{inventory.MaintenancePlanned, planned, open},
		{inventory.DrainInProgress, emptying, emptying},
		{
			inventory.Drained, false, stage != maintenance.Done && !emptying && node.Unschedulable &&
				len(c.tenants(node.Name)) == 0,
		},
		{
			inventory.MaintenanceInProgress, stage.InMaintenance(), stage.InMaintenance() ||
				stage == maintenance.Announcing || stage == maintenance.CleaningUp,
		},
	} {
		have := node.Condition(want.kind)
		if !have.Theirs() && (want.must && !have.True() || have.True() && !want.may) {
			return fmt.Errorf("%s is %t, and its holder's stage is %s", want.kind, have.True(), stage)
		}
	}
	if _, steered := node.SteeredBy(); steered && !planned {
		return errors.New("it is tainted as awaiting maintenance")
	}
	return nil
}
