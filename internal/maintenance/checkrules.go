package maintenance

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/internal/timetext"
)

const (
	maxHours = 50
	day      = 24 * time.Hour
)

// Normalize turns references into plain IDs, and anchors each RRULE that has no start. One that the
// policy had before keeps its anchor, or an edit would shift every second week.
func (p *Policy) Normalize(before *Policy, now time.Time) {
	p.Clusters, p.Gates = IDsIn("clusters", p.Clusters), IDsIn("gates", p.Gates)
	p.MaxUnavailable = Amount(strings.TrimSpace(string(p.MaxUnavailable)))
	p.TopologyKey = strings.TrimSpace(p.TopologyKey)
	for i := range p.Hours {
		hours := &p.Hours[i]
		hours.Rule = trimRule(hours.Rule)
		if hours.RRule == "" || !hours.Anchor.IsZero() {
			continue
		}
		hours.Anchor = hours.defaultAnchor(now)
		same := func(old Hours) bool { return old.RRule == hours.RRule && old.TimeZone == hours.TimeZone }
		if at := slices.IndexFunc(before.Hours, same); at >= 0 {
			hours.Anchor = before.Hours[at].Anchor
		}
	}
}

// defaultAnchor is today's midnight. Where going back whole weeks changes nothing else, it does, so
// that a span which opened before today is open.
func (h *Hours) defaultAnchor(now time.Time) time.Time {
	zone, err := timetext.LoadZone(h.TimeZone)
	if err != nil {
		return now
	}
	has := func(part string) bool { return strings.Contains(strings.ToUpper(h.RRule), part) }
	year, month, date := now.In(zone).Date()
	counted := has("COUNT") || has("INTERVAL") && !strings.Contains(strings.ToUpper(h.RRule)+";", "INTERVAL=1;")
	if !counted && (has("DAILY") || has("WEEKLY") || has("MONTHLY") && (has("BYDAY") || has("BYMONTHDAY"))) {
		date -= 7 * int(h.Duration/(7*day)+1)
	}
	return timetext.Place(time.Date(year, month, date, 0, 0, 0, 0, time.UTC), zone).UTC()
}

func trimRule(rule recurrence.Rule) recurrence.Rule {
	rule.Cron, rule.RRule = strings.TrimSpace(rule.Cron), strings.TrimSpace(rule.RRule)
	rule.TimeZone = strings.TrimSpace(rule.TimeZone)
	return rule
}

// Check refuses a normalized policy that is wrong whatever else exists.
func (p *Policy) Check() error {
	switch {
	case len(p.Hours) > maxHours:
		return WrongField("hours", "has more than 50 entries")
	case p.MaxUnavailable != "" && !p.MaxUnavailable.Valid():
		return InvalidField("maxUnavailable", string(p.MaxUnavailable),
			"is neither a count of at least 1 nor a percentage from 1 to 100", `"5" or "10%"`)
	case p.MaxOwnerDelay != nil && (*p.MaxOwnerDelay < 0 || *p.MaxOwnerDelay > 366*day):
		return InvalidField("maxOwnerDelay", timetext.FormatDuration(*p.MaxOwnerDelay), "is not from 0s to 366d", "3d")
	case p.MaxZones < 0:
		return InvalidField("maxZones", strconv.Itoa(p.MaxZones), "is negative", "1")
	case p.MaxClusters < 0:
		return InvalidField("maxClusters", strconv.Itoa(p.MaxClusters), "is negative", "1")
	case p.TopologyKey != "" && len(validation.IsQualifiedName(p.TopologyKey)) > 0:
		return InvalidField("topologyKey", p.TopologyKey, "is not a label key", "example.com/rack")
	case p.TopologyKey != "" && p.MaxZones == 0:
		return WrongField("topologyKey", "would have no effect without maxZones")
	case p.Drain.Skip:
		return WrongField("drain.skip",
			"cannot be set in a policy, since it would take the drain from every window; set it on a window")
	}
	for i, hours := range p.Hours {
		if _, err := parseSpans(Item("hours", i)+".", hours.Rule, hours.Duration); err != nil {
			return err
		}
	}
	return FirstError(p.Scope.Check(), CheckText("title", p.Title, 1000), p.Drain.Check())
}

// parseSpans checks a rule and its duration. prefix is their place in the request.
func parseSpans(prefix string, rule recurrence.Rule, duration time.Duration) (*recurrence.Recurrence, error) {
	starts, err := recurrence.Parse(rule)
	if bad := (*recurrence.RuleError)(nil); errors.As(err, &bad) {
		return nil, InvalidField(prefix+bad.Field, bad.Value, bad.Problem, bad.Example)
	}
	if duration < time.Second {
		return nil, InvalidField(prefix+"duration", duration.String(), "is missing or shorter than a second", "4h")
	}
	return starts, err
}

// Warnings lists the ways in which the hours of a valid policy may not mean what their author thinks.
func (p *Policy) Warnings(now time.Time) []string {
	var warnings []string
	for i, hours := range p.Hours {
		starts, err := recurrence.Parse(hours.Rule)
		if err != nil {
			continue
		}
		for _, warning := range starts.Warnings() {
			warnings = append(warnings, Item("hours", i)+": "+warning)
		}
		if _, found := starts.Next(now.Add(-hours.Duration)); !found {
			warnings = append(warnings, Item("hours", i)+": the span never opens again")
		}
	}
	return warnings
}
