package simulation

import (
	"errors"
	"fmt"
	"slices"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

// requestsSurvive is promise 1. Requests are stored before they are acknowledged, so one can be lost
// only to a commit that was planned without it.
func requestsSurvive(k *checker, m moment) error {
	commit, ok := m.(committing)
	if !ok {
		return nil
	}
	return k.eachChange(commit, func(w *maintenance.Window, before, after *maintenance.Task) error {
		switch stored := k.w.store.find(w.ID).task(before.Cluster, before.ID); {
		case stored != before:
			return errors.New("the commit overwrites a request that it has not seen")
		case (startsDrain(before, after) || startsAction(before, after)) &&
			(w.Control.Cancelled || stored.SkippedBy != ""):
			return errors.New("it starts after it was cancelled or skipped")
		case startsDrain(before, after) && w.Control.Paused:
			return errors.New("it starts in a paused window")
		default:
			return nil
		}
	})
}

// drainedBeforeAction is promise 2. A person who uncordons a node after the last live look is beyond it.
func drainedBeforeAction(k *checker, m moment) error {
	switch m := m.(type) {
	case committing:
		return k.eachChange(m, func(w *maintenance.Window, before, after *maintenance.Task) error {
			if !startsAction(before, after) || after.Node == "" || !w.Spec.Drains() ||
				k.w.now.Sub(m.c.machine(after.Node).meddled) < doubt {
				return nil
			}
			return drained(m.c, after.Node)
		})
	case called:
		task := m.effect.Task
		stored := k.w.store.find(task.Window).task(task.Cluster, task.ID)
		if stored.Run.Number < task.Run.Number {
			return fmt.Errorf("%s: its action is called before that is stored", task.Name())
		}
		if task.Run.Phase == maintenance.PhaseMain && stored.Stage == maintenance.Acting && task.Node != "" &&
			m.effect.Window.Spec.Drains() &&
			stored.Times.Maintain.Sub(m.c.machine(task.Node).meddled) > doubt {
			return drained(m.c, task.Node)
		}
	}
	return nil
}

func drained(c *cluster, name string) error {
	if node := c.truth.Nodes[name]; node == nil || !node.Unschedulable {
		return fmt.Errorf("node %s is not cordoned", name)
	}
	if pods := c.tenants(name); len(pods) > 0 {
		return fmt.Errorf("node %s still has pod %s", name, pods[0].Name)
	}
	return nil
}

// podsLeaveByEviction is promise 4.
func podsLeaveByEviction(k *checker, m moment) error {
	pass, ok := m.(*planned)
	if !ok {
		return nil
	}
	for _, e := range pass.result.Effects {
		removal, ok := e.(effect.RemovePod)
		if !ok {
			continue
		}
		pod, holder := removal.Pod, k.w.store.holder(pass.c.id, removal.Pod.Node)
		if holder == nil || holder.Stage != maintenance.Evicting || pod.Owner.Kind == daemonSet {
			return fmt.Errorf("pod %s is removed, and no drain asks for that", pod.Name)
		}
		criteria := k.w.store.find(holder.Window).window.Spec.Drain
		recorded := slices.ContainsFunc(k.w.store.events, func(e maintenance.Event) bool {
			return e.Type == maintenance.PodDeleted && e.Subject == holder.Name()
		})
		if removal.Force && (!criteria.DeleteAfterTimeout || !recorded) {
			return fmt.Errorf("pod %s is deleted without an opt-in, or without a record", pod.Name)
		}
		if pod.DataAtRisk() != "" && !criteria.DeleteEmptyDirData {
			return fmt.Errorf("pod %s loses its local data without an opt-in", pod.Name)
		}
	}
	return nil
}

// verifiedBeforeUncordon is promise 6.
func verifiedBeforeUncordon(k *checker, m moment) error {
	switch m := m.(type) {
	case committing:
		return k.eachChange(m, func(w *maintenance.Window, before, after *maintenance.Task) error {
			at := place{m.c.id, after.Node}
			k.unverified[at] = k.unverified[at] || startsAction(before, after)
			passes := after.Stage == maintenance.Finishing || after.Outcome == maintenance.TaskSucceeded
			switch {
			case before.Hold.ReleasedBy != "" && before.Holds():
				k.unverified[at] = false
			case after.Undo.Retire || w.Spec.Strategy.Replaces() && !after.Undoes():
				// A retirement passes once that very node is gone. Whatever takes its name is a newcomer.
				judged := before.Stage == maintenance.Checking || before.Stage == maintenance.Acting ||
					before.Stage == maintenance.Waiting && before.Hold.Changed()
				if judged && (passes || after.Stage == maintenance.Provisioning || after.Stage == maintenance.Joining) {
					k.unverified[at] = false
					if node := m.c.truth.Nodes[after.Node]; node != nil && node.UID == after.NodeUID {
						return errors.New("it counts as retired, and its node is still registered")
					}
				}
			case passes && (before.Stage == maintenance.Checking || before.Stage == maintenance.Acting):
				k.unverified[at] = false
				return healthy(m.c, w.Spec.Verify, after)
			}
			return nil
		})
	case written:
		holder := k.w.store.holder(m.c.id, m.after.Name)
		if m.before.Unschedulable && !m.after.Unschedulable && k.unverified[place{m.c.id, m.after.Name}] &&
			(holder == nil || holder.Hold.ReleasedBy == "") {
			return fmt.Errorf("node %s is uncordoned with neither verification nor a release", m.after.Name)
		}
	}
	return nil
}

// healthy judges by how the machine really is, and not by what its node says.
func healthy(c *cluster, want maintenance.VerifySpec, task *maintenance.Task) error {
	if task.Node == "" {
		return nil
	}
	m := c.machine(task.Node)
	hadDaemon := slices.ContainsFunc(task.Hold.DaemonSets, func(set maintenance.DaemonSet) bool { return set.Sound })
	switch node := c.truth.Nodes[m.name]; {
	case task.Times.Maintain.Sub(m.revived) < doubt && m.power.doomedBy == task.Name(),
		m.revived.After(task.Times.Maintain) && m.power.booted.After(m.revived):
		// Someone else gave it a new boot during the action, which cannot be told from the action's own.
		return nil
	case m.power.doomedBy == task.Name():
		return errors.New("it passes verification, and its action has told the machine to stop")
	case c.now.Sub(m.unready) < doubt:
		return nil
	case node == nil || !node.Ready:
		return errors.New("it passes verification, and its node is not Ready")
	case want.KernelVersion != "" && node.KernelVersion != want.KernelVersion && !task.Undoes():
		return errors.New("it passes verification with the wrong kernel")
	case task.Times.Start.After(m.power.booted) && task.Times.Start.Sub(m.power.booted) < statusLag+bootLag:
		// What the task found was left over from before a boot, so its DaemonSet's pod did not run then either.
		return nil
	case c.now.Sub(m.revived) < bootLag+doubt:
		// Its pods have stopped too recently for a live reading to show it.
		return nil
	case hadDaemon && !want.ReadyOnly && !c.runsDaemon(m):
		return errors.New("it passes verification, and its DaemonSet's pod does not run")
	default:
		return nil
	}
}

func (c *cluster) runsDaemon(m *machine) bool {
	return slices.ContainsFunc(c.truth.PodsOn(m.name), func(pod *inventory.Pod) bool {
		return pod.Owner.Kind == daemonSet && pod.Ready && pod.LastStart >= m.power.booted.UnixNano()
	})
}
