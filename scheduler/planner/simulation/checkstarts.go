package simulation

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// startsArePermitted is promise 3. It judges a start by the rules as stored, at the time of the pass.
func startsArePermitted(k *checker, m moment) error {
	switch m := m.(type) {
	case committing:
		return k.eachChange(m, func(w *maintenance.Window, before, after *maintenance.Task) error {
			s := start{k: k, committing: m, window: w, task: after}
			switch {
			case startsDrain(before, after):
				return errors.Join(s.inTime(), s.pastGates(), s.approved(), s.inBudget(before.Holds()))
			case after.Stage == maintenance.Examining && before.Stage != after.Stage:
				return errors.Join(s.inTime(), s.pastGates(), s.approved())
			case startsAction(before, after):
				return errors.Join(s.inTime(), s.pastGates())
			default:
				return nil
			}
		})
	case written:
		if m.after.Unschedulable && !m.before.Unschedulable && k.w.store.holder(m.c.id, m.after.Name) == nil {
			return fmt.Errorf("node %s is cordoned, and no task has a slot for it", m.after.Name)
		}
	}
	return nil
}

// start is a task that starts its drain or its action.
type start struct {
	k *checker
	committing
	window *maintenance.Window
	task   *maintenance.Task
}

func (s start) covers(scope *maintenance.Scope, node string) bool {
	if !slices.Contains(scope.Clusters, s.c.id) || scope.NodeSelector == "" {
		return slices.Contains(scope.Clusters, s.c.id)
	}
	return node != "" && maintenance.Selector(scope.NodeSelector).Matches(labels.Set(s.c.machine(node).labels))
}

func (s start) policies() []*maintenance.Policy {
	return slices.DeleteFunc(slices.Clone(s.c.store.rules.Policies), func(p *maintenance.Policy) bool {
		return !s.covers(&p.Scope, s.task.Node)
	})
}

func (s start) inTime() error {
	spec := &s.window.Spec
	if !s.task.Undoes() && (s.at.Before(spec.StartTime) || spec.Ended(s.at)) {
		return errors.New("it starts outside its window")
	}
	if spec.ChangeType.Urgent() || s.window.Control.StartNow.Made() ||
		!spec.Deadline.IsZero() && spec.Deadline.Sub(s.at) <= spec.OverrideBefore {
		return s.overrideRecorded()
	}
	return s.permitted()
}

func (s start) permitted() error {
	for _, x := range s.c.store.rules.Exclusions {
		if s.covers(&x.Scope, s.task.Node) && s.window.Spec.ChangeType.StoppedBy(x.Stops) &&
			!s.at.Before(x.StartTime) && s.at.Before(x.EndTime) {
			return fmt.Errorf("it starts inside exclusion %s", x.ID)
		}
	}
	for _, policy := range s.policies() {
		if len(policy.Hours) > 0 && s.at.Sub(epoch)%hoursPeriod >= policy.Hours[0].Duration {
			return fmt.Errorf("it starts outside the hours of policy %s", policy.ID)
		}
	}
	return nil
}

func (s start) overrideRecorded() error {
	recorded := func(e maintenance.Event) bool {
		return e.Type == maintenance.WindowOverridden && e.Subject == s.task.Name()
	}
	err := s.permitted()
	if err != nil && s.task.Stage.BeforeAction() && !slices.ContainsFunc(s.result.Change.Events, recorded) {
		return fmt.Errorf("%w, and the override is not recorded", err)
	}
	return nil
}

func (s start) pastGates() error {
	ids := slices.Clone(s.window.Spec.Gates)
	if !s.task.Undoes() {
		ids = append(ids, s.window.Spec.Wave(shareOf(s.c.store.find(s.window.ID).shares, s.c.id).Wave).Gates...)
	}
	for _, policy := range s.policies() {
		ids = append(ids, policy.Gates...)
	}
	for _, id := range ids {
		if since := s.c.closedGates[id]; !since.IsZero() && s.at.Sub(since) > doubt {
			return fmt.Errorf("it starts past gate %s", id)
		}
	}
	return nil
}

func (s start) approved() error {
	if slices.ContainsFunc(s.policies(), func(p *maintenance.Policy) bool { return p.RequireApproval }) &&
		!s.window.Control.Approval.Made() {
		return errors.New("it starts without approval")
	}
	return nil
}

// inBudget judges a task that takes a slot. One that has a slot already costs nothing more.
func (s start) inBudget(held bool) error {
	node, spec := s.task.Node, &s.window.Spec
	if held {
		return nil
	}
	holders := holdersAfter(s.committing)
	if !spec.Together && node != "" && !s.task.Successor.Verified() {
		ours := slices.DeleteFunc(slices.Clone(holders), func(t *maintenance.Task) bool {
			return t.Window != s.window.ID || t.Node == "" || t.Successor.Verified()
		})
		nodes := slices.DeleteFunc(slices.Clone(s.c.store.find(s.window.ID).tasks[s.c.id]),
			func(t *maintenance.Task) bool { return t.Node == "" })
		if len(ours) > spec.MaxUnavailable.Of(len(nodes)) {
			return fmt.Errorf("its window holds %d nodes", len(ours))
		}
	}
	master := func(t *maintenance.Task) bool { return t.Node != "" && t.Hold.ControlPlane }
	if master(s.task) && slices.ContainsFunc(holders, func(t *maintenance.Task) bool {
		return t != s.task && master(t)
	}) {
		return errors.New("two control-plane nodes are held")
	}
	for _, policy := range s.policies() {
		if err := s.underPolicy(policy, holders); err != nil {
			return fmt.Errorf("policy %s: %w", policy.ID, err)
		}
	}
	return s.inDefaultBudget(holders)
}

// inDefaultBudget judges the clusters of under ten nodes, of which 20% is one.
func (s start) inDefaultBudget(holders []*maintenance.Task) error {
	counts := func(t *maintenance.Task) bool {
		return t.Node != "" && !t.Successor.Verified() &&
			!slices.ContainsFunc(s.c.store.rules.Policies, func(p *maintenance.Policy) bool {
				return p.MaxUnavailable != "" && s.covers(&p.Scope, t.Node)
			})
	}
	if !counts(s.task) || s.c.store.holder(s.c.id, s.task.Node) != nil || len(s.c.machines) >= 10 {
		return nil
	}
	held, limit, extra := 0, 1, 0
	// A window whose node is taken over in this very commit still lends its limit.
	for _, holder := range holders {
		if !counts(holder) {
			continue
		}
		held++
		for _, task := range []*maintenance.Task{holder, cmp.Or(s.c.store.holder(s.c.id, holder.Node), holder)} {
			r := s.c.store.find(task.Window)
			limit, extra = max(limit, r.window.Spec.MaxUnavailable.Of(len(r.tasks[s.c.id]))),
				max(extra, r.window.Spec.ExtraSlots)
		}
	}
	if held > limit+extra {
		return fmt.Errorf("the windows hold %d nodes together, under no policy", held)
	}
	return nil
}

func (s start) underPolicy(policy *maintenance.Policy, holders []*maintenance.Task) error {
	busy := s.c.store.busy()
	if policy.MaxClusters > 0 && !slices.Contains(busy, s.c.id) && len(busy) >= policy.MaxClusters {
		return fmt.Errorf("%v have work already", busy)
	}
	if s.task.Stage == maintenance.Parked {
		return nil
	}
	key := place{s.c.id, policy.ID}
	last := s.k.lastStart[key]
	s.k.lastStart[key] = s.at
	if s.at.Sub(last) < policy.MinInterval && (!s.window.Spec.Together || !s.at.Equal(last)) {
		return fmt.Errorf("the last start was only %s before", s.at.Sub(last).Round(time.Millisecond))
	}
	if s.task.Node == "" || s.task.Successor.Verified() || policy.MaxUnavailable == "" && policy.MaxZones == 0 {
		return nil
	}
	zone := func(node string) string { return s.c.machine(node).labels[maintenance.DefaultTopologyKey] }
	out, zones, extra := map[string]bool{}, map[string]bool{}, 0
	offset := map[string]bool{}
	for _, task := range holders {
		offset[task.Node] = task.Successor.Verified()
		if task.Node != "" && !offset[task.Node] && s.covers(&policy.Scope, task.Node) {
			out[task.Node] = true
			if task.Times.Start.Equal(s.at) {
				extra = max(extra, s.c.store.find(task.Window).window.Spec.ExtraSlots)
			}
			zones[zone(task.Node)] = true
		}
	}
	for _, node := range s.unavailable {
		if s.covers(&policy.Scope, node) && !offset[node] {
			out[node] = true
		}
	}
	before := s.c.store.holders(s.c.id)
	wasOut := slices.Contains(s.unavailable, s.task.Node) ||
		slices.ContainsFunc(before, func(t *maintenance.Task) bool { return t.Node == s.task.Node })
	if policy.MaxUnavailable != "" && !wasOut && len(out) > policy.MaxUnavailable.Of(0)+extra {
		return fmt.Errorf("%d nodes are unavailable", len(out))
	}
	inZone := slices.ContainsFunc(before, func(t *maintenance.Task) bool {
		return t.Node != "" && zone(t.Node) == zone(s.task.Node)
	})
	if policy.MaxZones > 0 && !inZone && len(zones) > policy.MaxZones {
		return fmt.Errorf("%d zones have work", len(zones))
	}
	return nil
}

// holdersAfter lists the tasks that hold anything in the cluster once the commit is through.
func holdersAfter(m committing) []*maintenance.Task {
	holders := m.c.store.holders(m.c.id)
	for _, part := range m.result.Change.Windows {
		for _, change := range part.Tasks {
			holders = slices.DeleteFunc(holders, func(t *maintenance.Task) bool { return t == change.Before })
			if change.After != nil && change.After.Holds() {
				holders = append(holders, change.After)
			}
		}
	}
	return holders
}
