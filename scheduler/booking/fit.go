package booking

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/scheduler/planner/forecast"
	"github.com/drydock-k8s/drydock/store"
)

const (
	// searchSpan is how far permitted time is followed.
	searchSpan  = 2 * 366 * 24 * time.Hour
	maxOverlaps = 10
)

// checkFit refuses a stored window that could never start, and adds what else stands in its way to the
// warnings of placing it. With warnOnly, a lack of permitted time is no refusal.
func (s *survey) checkFit(
	ctx context.Context, w *store.Writer, placed Result, rules *maintenance.Rules, warnOnly bool,
) (*Result, error) {
	window := placed.Window
	var clusters []string
	for _, id := range rules.Covered(&window.Spec.Scope) {
		if seen := s.of(id); seen.cluster == nil || seen.cluster.Status.DuplicateOf == "" {
			clusters = append(clusters, id)
		}
	}
	if window.Spec.Together && !window.Begun() && len(clusters) > 0 {
		if err := s.checkGroups(window, rules, clusters); err != nil {
			return nil, err
		}
	}
	warnings, err := s.checkTime(ctx, w, window, rules, clusters, warnOnly || window.Begun())
	if err != nil {
		return nil, err
	}
	obstacles, err := s.checkProviders(window, warnOnly || window.Begun())
	if err != nil {
		return nil, err
	}
	warnings = append(warnings, obstacles...)
	if window.Spec.ChangeType == maintenance.Rotation && !window.Spec.Verify.CredentialChanged {
		warnings = append(warnings, "The last step will not wait for a new kubeconfig. "+
			"If it revokes Drydock's own credential, set verify.credentialChanged.")
	}
	placed.Warnings = append(placed.Warnings, warnings...)
	overlaps, err := w.Windows.Overlaps(ctx, window, clusters, maxOverlaps+1)
	if err != nil {
		return nil, err
	}
	for _, overlap := range overlaps[:min(len(overlaps), maxOverlaps)] {
		placed.Warnings = append(placed.Warnings, describeOverlap(overlap))
	}
	if len(overlaps) > maxOverlaps {
		placed.Warnings = append(placed.Warnings, "More windows overlap; the calendar shows them.")
	}
	return &placed, nil
}

func describeOverlap(o store.Overlap) string {
	end, shared := "with no end", "They take turns on the nodes that they have in common."
	if !o.EndTime.IsZero() {
		end = "to " + maintenance.Stamp(o.EndTime)
	}
	if o.SharedNodes > 0 {
		shared = fmt.Sprintf("Nodes in both, which each takes in turn: %d.", o.SharedNodes)
	}
	return fmt.Sprintf("It overlaps windows/%s (from %s %s) in %s. %s", o.Window, maintenance.Stamp(o.StartTime), end,
		maintenance.Some(o.Clusters), shared)
}

// nodesOf lists the window's nodes in a cluster, or none if the cluster did not answer.
func (s *survey) nodesOf(window *maintenance.Window, cluster string) []*inventory.Node {
	inv := s.of(cluster).inventory
	if inv == nil {
		return nil
	}
	var nodes []*inventory.Node
	for _, task := range planner.Resolve(window, cluster, inv) {
		if node := inv.Nodes[task.Node]; node != nil {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// picked keeps the nodes that a rule's selector picks.
func picked(selector string, nodes []*inventory.Node) []*inventory.Node {
	compiled := maintenance.Selector(selector)
	return slices.DeleteFunc(slices.Clone(nodes), func(node *inventory.Node) bool {
		return !compiled.Matches(labels.Set(node.Labels))
	})
}

// restrictions finds the rules that bind all of a window's work in a cluster, and those that bind any.
func (s *survey) restrictions(
	window *maintenance.Window, rules *maintenance.Rules, cluster string,
) (all, some maintenance.Restrictions) {
	spec, nodes := &window.Spec, s.nodesOf(window, cluster)
	some = rules.Restrictions(rules.Clusters[cluster], spec.ChangeType, func(selector string) bool {
		return spec.ChangeType.WorksOnNodes() && (s.of(cluster).inventory == nil || len(picked(selector, nodes)) > 0)
	})
	all = rules.Restrictions(rules.Clusters[cluster], spec.ChangeType, func(selector string) bool {
		bound := len(picked(selector, nodes))
		return selector == spec.NodeSelector || bound > 0 && (spec.Together || bound == len(nodes))
	})
	return all, some
}

// checkTime refuses only what it is sure of: that no cluster has any permitted time before the end.
func (s *survey) checkTime(
	ctx context.Context, w *store.Writer,
	window *maintenance.Window, rules *maintenance.Rules, clusters []string, warnOnly bool,
) ([]string, error) {
	spec, now := &window.Spec, w.Now()
	span := recurrence.Interval{
		Start: slices.MaxFunc([]time.Time{spec.StartTime, now}, time.Time.Compare), End: spec.EndTime,
	}
	if span.Empty() || span.Duration() > searchSpan || window.Override(span.End.Add(-time.Second)) != "" {
		return nil, nil
	}
	table := maintenance.NewTimetable(span)
	var closed, partlyClosed []string
	var causes, partial maintenance.Restrictions
	for _, id := range clusters {
		all, some := s.restrictions(window, rules, id)
		if len(table.Permitted(all)) == 0 {
			closed = append(closed, id)
			causes.Add(all)
		} else if s.of(id).inventory != nil && len(table.Permitted(some)) == 0 {
			partlyClosed = append(partlyClosed, id)
			partial.Add(some)
		}
	}
	var warnings []string
	if len(partlyClosed) > 0 {
		warnings = append(warnings, "Some nodes in "+maintenance.Some(partlyClosed)+
			" may get no permitted time, because of "+nameCauses(table, partial, span)+".")
	}
	if len(closed) == 0 || table.Truncated {
		return warnings, nil
	}
	fleet := &maintenance.Fleet{Rules: rules, Nodes: map[string][]*maintenance.NodeStatus{}}
	s.updateNodes(fleet)
	var err error
	if fleet.Schedules, err = w.Schedules.All(ctx); err != nil {
		return nil, err
	}
	slot, advice := nextSlot(fleet, spec, causes, span)
	problem := fmt.Sprintf("no permitted time in %s from %s to %s, because of %s; %s",
		maintenance.Some(closed), maintenance.Stamp(span.Start), maintenance.Stamp(span.End),
		nameCauses(table, causes, span), advice)
	if warnOnly || len(closed) < len(clusters) {
		return append(warnings, "The window has "+problem+"."), nil
	}
	refusal := maintenance.Refuse(maintenance.WrongState, "NO_PERMITTED_TIME", "the window has %s", problem)
	if !slot.Empty() {
		refusal.Details = map[string]string{
			maintenance.DetailSlotStart: maintenance.Stamp(slot.Start),
			maintenance.DetailSlotEnd:   maintenance.Stamp(slot.End),
		}
	}
	return nil, refusal
}

// nameCauses lists the rules that take time out of the span.
func nameCauses(table *maintenance.Timetable, rules maintenance.Restrictions, span recurrence.Interval) string {
	var causes []string
	for _, exclusion := range rules.Exclusions {
		if period, found := exclusion.PeriodIn(span); found {
			causes = append(causes, maintenance.NameOf(exclusion)+" (until "+maintenance.Stamp(period.End)+")")
		}
	}
	for _, policy := range rules.Policies {
		if table.Open(policy).Total() < span.Duration() {
			causes = append(causes, "the hours of "+maintenance.NameOf(policy))
		}
	}
	return maintenance.Some(causes)
}

// nextSlot prefers a stretch that suits all the window's work and is clear of schedules' occurrences, and settles for
// one that lifts the causes.
func nextSlot(
	fleet *maintenance.Fleet, spec *maintenance.WindowSpec, causes maintenance.Restrictions, span recurrence.Interval,
) (slot recurrence.Interval, advice string) {
	ahead := recurrence.Interval{Start: span.Start, End: span.Start.Add(searchSpan)}
	free, _ := forecast.Free(fleet, *spec, ahead, span.Duration())
	if fitting := maintenance.AtLeast(span.Duration(), free); len(fitting) > 0 {
		slot = recurrence.Interval{Start: fitting[0].Start, End: fitting[0].Start.Add(span.Duration())}
		advice = "the next slot that fits"
	} else if open := maintenance.NewTimetable(ahead).Permitted(causes); len(open) > 0 {
		slot, advice = open[0], "no slot is that long, and the next opening"
	} else {
		return slot, "there is no slot in the next two years"
	}
	return slot, advice + " is from " + maintenance.Stamp(slot.Start) + " to " + maintenance.Stamp(slot.End)
}
