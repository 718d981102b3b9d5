package advice

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/internal/timetext"
)

const (
	// hoursHorizon is long enough for quarterly hours to open once.
	hoursHorizon = 100 * 24 * time.Hour
	// nodeTime is taken for one node's drain, action and verification.
	nodeTime = 10 * time.Minute
)

// pool is the nodes that the same hours and exclusions bind.
type pool struct {
	maintenance.Restrictions
	rules []string
	nodes []*inventory.Node
}

func (r *review) pools() []*pool {
	byRules := map[string]*pool{}
	selectors := map[string]labels.Selector{}
	for _, name := range slices.Sorted(maps.Keys(r.Inventory.Nodes)) {
		node := r.Inventory.Nodes[name]
		p := &pool{Restrictions: r.Rules.Restrictions(r.Cluster, maintenance.Maintenance, func(text string) bool {
			if selectors[text] == nil {
				selectors[text] = maintenance.Selector(text)
			}
			return selectors[text].Matches(labels.Set(node.Labels))
		})}
		for _, policy := range p.Policies {
			p.rules = append(p.rules, maintenance.NameOf(policy))
		}
		for _, exclusion := range p.Exclusions {
			if exclusion.MayLast(r.now) {
				p.rules = append(p.rules, maintenance.NameOf(exclusion))
			}
		}
		key := strings.Join(p.rules, " ")
		byRules[key] = cmp.Or(byRules[key], p)
		byRules[key].nodes = append(byRules[key].nodes, node)
	}
	delete(byRules, "")
	return slices.SortedFunc(maps.Values(byRules), func(a, b *pool) int { return slices.Compare(a.rules, b.rules) })
}

func permittedHours(r *review) {
	timetable := maintenance.NewTimetable(recurrence.Interval{Start: r.now, End: r.now.Add(hoursHorizon)})
	for _, p := range r.pools() {
		permitted, rules := timetable.Permitted(p.Restrictions), maintenance.Some(p.rules)
		if len(permitted) == 0 {
			r.add(maintenance.NoPermittedHours, maintenance.SeverityBlocking, p.rules[0],
				"Make the policies' hours overlap, or shorten the exclusions.",
				"Under %s, %d nodes (such as %s) have no time for maintenance in the next %d days.", rules,
				len(p.nodes), p.nodes[0].Name, hoursHorizon/(24*time.Hour))
			continue
		}
		longest := slices.MaxFunc(permitted, func(a, b recurrence.Interval) int {
			return cmp.Compare(a.Duration(), b.Duration())
		}).Duration()
		width := r.width(p)
		if needed := time.Duration((len(p.nodes)+width-1)/width) * nodeTime; len(p.Policies) > 0 && needed > longest {
			r.add(maintenance.HoursTooShort, maintenance.SeverityWarning, p.rules[0],
				"Lengthen the hours, allow more nodes at once with maxUnavailable, or give windows several openings.",
				"Under %s the longest opening is %s. At %s a node and %d at once, its %d nodes need %s.", rules,
				timetext.FormatDuration(longest.Round(time.Minute)), timetext.FormatDuration(nodeTime), width,
				len(p.nodes), timetext.FormatDuration(needed))
		}
	}
}

// width is the tightest cap that a policy puts on the pool, or else a window's default of one.
func (r *review) width(p *pool) int {
	width := 0
	for _, policy := range r.policies() {
		selector := maintenance.Selector(policy.NodeSelector)
		if policy.MaxUnavailable == "" || !selector.Matches(labels.Set(p.nodes[0].Labels)) {
			continue
		}
		size := 0
		for _, node := range r.Inventory.Nodes {
			if selector.Matches(labels.Set(node.Labels)) {
				size++
			}
		}
		limit := policy.MaxUnavailable.Of(size)
		width = min(cmp.Or(width, limit), limit)
	}
	return max(width, 1)
}
