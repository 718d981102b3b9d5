package simulation

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const (
	provisionHook = "provision"
	retireHook    = "retire"
)

// rollouts are waves, surge, blue-green and rollback.
var rollouts = feature{
	setUp: func(w *world) {
		w.store.changeRules(func(rules *maintenance.Rules) {
			rules.Actions[provisionHook], rules.Actions[retireHook] = hook(provisionHook), hook(retireHook)
		})
	},
	shape: func(w *world, spec *maintenance.WindowSpec) {
		if spec.Drains() && !spec.Together && spec.ChangeType != maintenance.Rotation && w.chance(0.25) {
			spec.Action, spec.Verify.BootIDChanged = "", false
			spec.Strategy = maintenance.Strategy{
				Kind: maintenance.BlueGreen, Provision: provisionHook, Retire: retireHook, BatchSoak: 5 * time.Second,
				PoolSoak: w.upTo(time.Minute),
			}
			if w.chance(0.6) {
				spec.Strategy = maintenance.Strategy{
					Kind: maintenance.Surge, Provision: provisionHook, Retire: retireHook,
					MaxSurge: pick[maintenance.Amount](w, "0", "1", "2"),
				}
				spec.MaxUnavailable = pick[maintenance.Amount](w, "0", "0", "1")
			}
		}
		if spec.ChangeType != maintenance.Rotation && spec.Strategy.Kind != maintenance.BlueGreen && w.chance(0.5) {
			spec.Steps = append(spec.Steps, maintenance.Step{Phase: maintenance.PhaseRollback, Action: stepHook})
		}
		for _, id := range spec.Clusters {
			if w.chance(0.3) {
				wave := maintenance.Wave{
					Scope: maintenance.Scope{Clusters: []string{id}}, Soak: pick(w, 0, 30*time.Second),
					Canary: pick(w, 0, 0, 1), RequireApproval: w.chance(0.1),
				}
				wave.Gates, spec.Gates = spec.Gates, nil
				spec.Waves = append(spec.Waves, wave)
			}
		}
	},
	disturb: func(c *cluster) {
		if len(c.store.records) > 0 {
			pick(c.world, c.rollBack, c.endSoak, c.endSoak)(pick(c.world, c.store.records...))
		}
	},
	attend: func(w *world, r *record) {
		if !r.window.Spec.Strategy.Replaces() {
			return
		}
		if r.blockedBy(maintenance.ControlPlaneBusy, maintenance.SuccessorNotReady, maintenance.WindowBudgetFull) &&
			w.chance(0.3) {
			w.cancel(r)
		}
	},
}

func (w *world) rollBack(r *record) {
	w.ask(r, "roll back "+r.window.ID, func(e *edit) ([]maintenance.Event, error) {
		var struck []*maintenance.Task
		for _, task := range r.allTasks() {
			if task.Strike {
				struck = append(struck, e.task(task))
			}
		}
		return nil, e.window.Rollback(operator, e.shares, struck, w.now)
	})
}

func (w *world) endSoak(r *record) {
	w.ask(r, "complete "+r.window.ID, func(e *edit) ([]maintenance.Event, error) {
		return e.window.Complete(operator, w.now)
	})
}

// provide is the cloud's side of a provision or retire action. It reports false for any other.
func (c *cluster) provide(task *maintenance.Task) bool {
	old := c.machine(task.Node)
	switch task.Run.Action {
	case retireHook:
		old.retired = true
		c.deleteNode(old)
	case provisionHook:
		// It makes a node for every order, so that an order which is sent twice shows.
		name, labels := fmt.Sprintf("s%d", len(c.machines)+1), maps.Clone(old.labels)
		labels[maintenance.SuccessorLabel] = task.Successor.Token
		c.addMachine(name, old.slots, labels)
		c.editNode(name, func(node *inventory.Node) { node.KernelVersion = newKernel })
		c.setKubelet(c.machine(name), cmp.Or(c.store.find(task.Window).window.Spec.Verify.KubeletVersion, old.kubelet))
	default:
		return false
	}
	return true
}

// rolloutsKeepOrder holds waves, surges and rollbacks to what sets them apart.
func rolloutsKeepOrder(k *checker, m moment) error {
	switch m := m.(type) {
	case committing:
		return k.eachChange(m, func(w *maintenance.Window, before, after *maintenance.Task) error {
			switch drains := startsDrain(before, after); {
			case !drains && !startsAction(before, after):
				return nil
			case w.Control.Rollback.Made() != after.Undoes():
				return errors.New("it starts against the direction of its window")
			case drains && w.Spec.Strategy.Replaces() && !after.Undoes() && !before.Holds() &&
				!after.Successor.Verified() &&
				(w.Spec.MaxUnavailable == "0" || w.Spec.Strategy.Kind == maintenance.BlueGreen):
				return errors.New("it is cordoned without a verified successor")
			case drains && after.Successor.Verified() && successorTaken(m, after):
				return errors.New("it is drained while its successor is")
			default:
				return waveMayStart(k.w.store.find(w.ID), m.c.id)
			}
		})
	case called:
		token := m.effect.Task.Successor.Token
		made := func(other *machine) bool {
			return other.labels[maintenance.SuccessorLabel] == token && m.c.truth.Nodes[other.name] != nil &&
				k.w.now.Sub(other.meddled) > doubt
		}
		if m.effect.Task.Run.Phase == maintenance.PhaseProvision && slices.ContainsFunc(m.c.machines, made) {
			return fmt.Errorf("%s orders a second successor", m.effect.Task.Name())
		}
	}
	return nil
}

// successorTaken reports whether a commit leaves the task's successor with a drain that is not urgent.
func successorTaken(m committing, task *maintenance.Task) bool {
	return slices.ContainsFunc(holdersAfter(m), func(other *maintenance.Task) bool {
		spec := &m.c.store.find(other.Window).window.Spec
		return other.NodeUID == task.Successor.UID && other.Stage.BeforeAction() && spec.Drains() &&
			!spec.ChangeType.Urgent()
	})
}

func waveMayStart(r *record, cluster string) error {
	own, control := shareOf(r.shares, cluster).Wave, &r.window.Control
	for _, share := range r.shares {
		switch p := share.Progress; {
		case control.Rollback.Made():
			if share.Wave > own && p.Draining+p.Maintaining+p.Verifying > 0 && p.NotUndone == 0 &&
				!slices.ContainsFunc(r.tasks[share.Cluster], retried) {
				return fmt.Errorf("it is undone before the later wave of %s", share.Cluster)
			}
		case share.Wave >= own || !control.Waiver.Time.IsZero():
		case p.Current == p.Total && (p.Total > 0 || share.AllCurrent):
		case p.Succeeded == 0 || p.Succeeded+p.Skipped+p.Excused < p.Total:
			return fmt.Errorf("it starts although the earlier wave of %s has not succeeded", share.Cluster)
		}
	}
	return nil
}

func retried(task *maintenance.Task) bool { return task.Attempt > 1 }
