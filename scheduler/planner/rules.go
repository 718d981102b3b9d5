package planner

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// pool is the nodes that a rule's selector picks.
type pool struct {
	selector labels.Selector
}

// binds reports whether the rule applies to a task. A rule for some nodes does not bind work on the
// cluster as a whole. A node that cannot be seen is judged by the labels that it last had while held.
// One that has not begun matches no selector, and cannot begin either.
func (p pool) binds(it *item) bool {
	switch {
	case p.selector.Empty():
		return true
	case it.node != nil:
		return p.includes(it.node)
	default:
		return it.Hold.Labels != nil && p.selector.Matches(labels.Set(it.Hold.Labels))
	}
}

// noteLabels keeps a held node's labels for when it cannot be seen.
func (it *item) noteLabels() {
	if it.node != nil && !maps.Equal(it.node.Labels, it.Hold.Labels) {
		it.edit().Hold.Labels = it.node.Labels
	}
}

// bindsAny reports whether the rule is known to apply to some of the lane's remaining work.
func (p pool) bindsAny(l *lane) bool {
	return p.selector.Empty() || l.has(func(it *item) bool { return it.node != nil && p.includes(it.node) })
}

func (p pool) includes(node *inventory.Node) bool { return p.selector.Matches(labels.Set(node.Labels)) }

// policy is a policy that covers this cluster.
type policy struct {
	*maintenance.Policy
	pool
	// closed is the blocker while the policy's hours are closed. hoursRead says that it has been worked out.
	closed    *maintenance.Blocker
	hoursRead bool
	usage     *usage
}

func (p *policy) subject() string { return "policies/" + p.ID }

// exclusion is an exclusion that covers this cluster and has not ended.
type exclusion struct {
	*maintenance.Exclusion
	pool
	// blocker is kept because thousands of tasks may ask.
	blocker *maintenance.Blocker
}

func (p *pass) gatherRules() {
	for _, rule := range p.Rules.Policies {
		if rule.Covers(p.Cluster) {
			p.policies = append(p.policies, &policy{Policy: rule, pool: pool{p.selector(rule.NodeSelector)}})
		}
	}
	for _, rule := range p.Rules.Exclusions {
		if rule.EndTime.After(p.now) && rule.Covers(p.Cluster) {
			p.exclusions = append(p.exclusions, &exclusion{Exclusion: rule, pool: pool{p.selector(rule.NodeSelector)}})
		}
	}
}

// drainSpec is the window's drain criteria under the policies that bind the task.
func (p *pass) drainSpec(it *item) maintenance.Criteria {
	var policies maintenance.DrainSpec
	for _, rule := range p.policies {
		if rule.binds(it) {
			policies = policies.Plus(rule.Drain)
		}
	}
	return it.lane.spec.Drain.Under(policies)
}

// forbidden says which hours or exclusion keep the task from starting anything now, or nil if none does.
func (p *pass) forbidden(it *item) *maintenance.Blocker {
	w := it.lane.window
	if len(p.exclusions)+len(p.policies) == 0 || w.Override(p.now) != "" {
		return nil
	}
	blocker := p.restriction(it)
	if lift := w.Spec.OverrideTime(); blocker != nil && !lift.IsZero() {
		p.reached(lift)
	}
	return blocker
}

// restriction is forbidden, as it would be for a window with no override.
func (p *pass) restriction(it *item) *maintenance.Blocker {
	for _, rule := range p.exclusions {
		if it.lane.spec.ChangeType.StoppedBy(rule.Stops) && rule.binds(it) && p.reached(rule.StartTime) && !p.reached(rule.EndTime) {
			if rule.blocker == nil {
				rule.blocker = new(p.blocker(maintenance.Excluded, "exclusions/"+rule.ID,
					"Exclusion %s stops this work until %s. An operator can override it with :startNow.", titled(rule.ID, rule.Title), maintenance.Stamp(rule.EndTime)))
			}
			return rule.blocker
		}
	}
	for _, rule := range p.policies {
		if len(rule.Hours) > 0 && rule.binds(it) {
			if !rule.hoursRead {
				rule.closed, rule.hoursRead = p.readHours(rule), true
			}
			if rule.closed != nil {
				return rule.closed
			}
		}
	}
	return nil
}

// noteOverride records that a task starts only because an override lifts a rule.
func (p *pass) noteOverride(it *item) {
	w := it.lane.window
	if why := w.Override(p.now); why != "" {
		if lifted := p.restriction(it); lifted != nil {
			p.record(w.TaskEvent(it.Task, maintenance.WindowOverridden, "The task starts in spite of "+lifted.Subject+", because "+why+"."))
		}
	}
}

// readHours returns nil while one of the policy's spans is open, and wakes the plan at the next edge.
func (p *pass) readHours(rule *policy) *maintenance.Blocker {
	var opening time.Time
	for _, hours := range rule.Hours {
		starts, err := recurrence.Parse(hours.Rule)
		if err != nil {
			return new(p.blocker(maintenance.OutsideHours, rule.subject(), "The hours of policy %s cannot be read: %v. Correct the policy.", rule.ID, err))
		}
		start, found := starts.Next(p.now.Add(-hours.Duration))
		if found && p.reached(start) && !p.reached(start.Add(hours.Duration)) {
			return nil
		}
		if found && (opening.IsZero() || start.Before(opening)) {
			opening = start
		}
	}
	next := "They do not open again."
	if !opening.IsZero() {
		next = "They open at " + maintenance.Stamp(opening) + "."
	}
	return new(p.blocker(maintenance.OutsideHours, rule.subject(),
		"The permitted hours of policy %s are closed. %s An operator can override them with :startNow.", titled(rule.ID, rule.Title), next))
}

// NeedsApproval reports whether a policy asks for approval of the window in this cluster. Without an
// inventory, a policy for some nodes is taken not to; the scheduler looks again when it has one.
func NeedsApproval(rules *maintenance.Rules, w *maintenance.Window, cluster string, inv *inventory.Inventory) bool {
	entry := rules.Clusters[cluster]
	if entry == nil {
		return false
	}
	work := &maintenance.Work{Window: w, Share: &maintenance.Share{Cluster: cluster}, Tasks: Resolve(w, cluster, inv)}
	p := newPass(&Snapshot{Cluster: entry, Rules: rules, Inventory: inv, Work: []*maintenance.Work{work}}, time.Time{})
	return p.approver(p.lanes[0]) != nil
}

// approver returns a policy that asks for approval of the lane's remaining work, or nil.
func (p *pass) approver(l *lane) *policy {
	if !l.spec.Covers(p.Cluster) && l.share.BeginTime.IsZero() {
		return nil
	}
	at := slices.IndexFunc(p.policies, func(rule *policy) bool { return rule.RequireApproval && rule.bindsAny(l) })
	if at < 0 {
		return nil
	}
	return p.policies[at]
}

func titled(id, title string) string {
	if title == "" {
		return id
	}
	return id + " (" + maintenance.Printable(maintenance.Shorten(title, 100)) + ")"
}
