package maintenance

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/drydock-k8s/drydock/internal/timetext"
)

const maxSteps = 50

// Normalize fills in the defaults that are stored, and turns references into plain IDs.
func (s *WindowSpec) Normalize(now time.Time) {
	s.Clusters, s.Nodes, s.Gates = IDsIn("clusters", s.Clusters), normalNodes(s.Nodes), IDsIn("gates", s.Gates)
	s.Ticket, s.TicketURL = strings.TrimSpace(s.Ticket), strings.TrimSpace(s.TicketURL)
	s.TimeZone = strings.TrimSpace(s.TimeZone)
	s.ChangeType = cmp.Or(s.ChangeType, Maintenance)
	s.normalizeRollout()
	if s.Action = IDIn("actions", s.Action); s.Action == "" && !s.Strategy.Replaces() {
		s.Action = ActionManual
	}
	s.Steps = slices.Clone(s.Steps)
	for i := range s.Steps {
		s.Steps[i].Action = IDIn("actions", s.Steps[i].Action)
	}
	if s.StartTime.IsZero() {
		s.StartTime = now
	}
	s.MaxUnavailable = Amount(strings.TrimSpace(string(s.MaxUnavailable)))
	if s.MaxUnavailable == "" && s.Together {
		s.MaxUnavailable = "100%"
	}
	s.MaxUnavailable = cmp.Or(s.MaxUnavailable, "1")
}

// Check refuses a normalized spec that is wrong whatever the time and the rules.
func (s *WindowSpec) Check() error {
	return FirstError(
		s.ChangeType.check("changeType"), s.Scope.Check(), s.checkNodes(), s.checkText(), s.checkTimes(),
		s.checkLimits(), s.checkGroup(), s.checkEffect(), s.Drain.Check(), s.checkWaves(), s.checkStrategy(),
	)
}

// Check refuses a scope that picks its clusters in neither way or in both, or has a bad selector.
func (s *Scope) Check() error {
	switch {
	case len(s.Clusters) == 0 && s.ClusterSelector == "":
		return WrongField("clusters", `or clusterSelector is required, since `+
			`an empty value never means every cluster; for example "clusters": ["east"]`)
	case len(s.Clusters) > 0 && s.ClusterSelector != "":
		return WrongField("clusters", "and clusterSelector exclude each other; leave one out, or clear it")
	}
	return FirstError(
		CheckSelector("clusterSelector", s.ClusterSelector), CheckSelector("nodeSelector", s.NodeSelector),
	)
}

func (s *WindowSpec) checkNodes() error {
	var ways []string
	for field, set := range map[string]bool{
		"nodes": len(s.Nodes) > 0, "nodeSelector": s.NodeSelector != "", "allNodes": s.AllNodes,
	} {
		if set {
			ways = append(ways, field)
		}
	}
	slices.Sort(ways)
	switch onNodes := s.ChangeType.WorksOnNodes(); {
	case !onNodes && len(ways) > 0:
		return s.withoutNodes(ways[0])
	case onNodes && len(ways) == 0:
		return WrongField("nodes", `or nodeSelector or allNodes is required, since `+
			`an empty value never means every node; for example "nodeSelector": "pool=work"`)
	case s.SkipCurrent && !s.Verify.asksForVersion() && !s.Strategy.Provided():
		return WrongField("skipCurrent",
			"would have no effect without verify.kubeletVersion, verify.kernelVersion or verify.osImage")
	case s.SkipCurrent && s.Together:
		return WrongField("skipCurrent", "would leave nodes of the group undrained; leave out either it or together")
	case len(ways) > 1:
		return WrongField(ways[0], "and "+ways[1]+" exclude each other; leave one out, or clear it")
	case s.NodeCondition != "" && len(validation.IsQualifiedName(s.NodeCondition)) > 0:
		return InvalidField("nodeCondition", s.NodeCondition, "is not the type of a condition", "RebootRequired")
	}
	for i, entry := range s.Nodes {
		cluster, node := SplitNode(entry)
		if len(validation.IsDNS1123Subdomain(node)) > 0 || node != entry && !ValidID(cluster) {
			return InvalidField(Item("nodes", i), entry, "is not a node's name", "node-01, or east/node-01")
		}
	}
	return nil
}

func (s *WindowSpec) checkText() error {
	link, err := url.Parse(s.TicketURL)
	if s.TicketURL != "" && (err != nil || link.Host == "" || link.Scheme != "http" && link.Scheme != "https") {
		return InvalidField("ticketUrl", s.TicketURL,
			"is not an http or https URL", "https://tickets.example/CHG0030001")
	}
	return FirstError(
		CheckText("title", s.Title, 1000), CheckText("ticket", s.Ticket, 250),
		CheckText("ticketUrl", s.TicketURL, 2000), CheckText("reason", s.Reason, 4000),
		CheckText("message", s.Message, 16000), CheckText("verify.kubeletVersion", s.Verify.KubeletVersion, 250),
		CheckText("verify.kernelVersion", s.Verify.KernelVersion, 250),
		CheckText("verify.osImage", s.Verify.OSImage, 250),
		checkLabels(s.Labels, func(field, value string) error { return CheckText(field, value, 250) }),
	)
}

func (s *WindowSpec) checkTimes() error {
	if s.TimeZone != "" {
		if _, err := timetext.LoadZone(s.TimeZone); err != nil {
			return InvalidField("timeZone", s.TimeZone, "is not an IANA time zone", "Europe/Berlin")
		}
	}
	switch timeout := cmp.Or(s.Verify.Timeout, DefaultVerifyTimeout); {
	case !s.EndTime.IsZero() && !s.EndTime.After(s.StartTime):
		return InvalidField("endTime", Stamp(s.EndTime),
			"is not after startTime, "+Stamp(s.StartTime), Stamp(s.StartTime.Add(4*time.Hour)))
	case s.OverrideBefore != 0 && s.Deadline.IsZero():
		return WrongField("overrideBefore", "would have no effect without a deadline")
	case s.Verify.MinReady >= timeout:
		return InvalidField("verify.minReady", s.Verify.MinReady.String(),
			"is not shorter than verify.timeout, "+timetext.FormatDuration(timeout), timetext.FormatDuration(timeout/2))
	}
	return nil
}

// CheckStart refuses a start so long past that it is more likely a slip, such as last year's date.
func (s *WindowSpec) CheckStart(now time.Time) error {
	if now.Sub(s.StartTime) > day {
		return InvalidField("startTime", Stamp(s.StartTime),
			"is more than a day in the past, and work would begin at once", Stamp(now.Add(time.Hour)))
	}
	return nil
}

// CheckDeadline refuses the same slip in a deadline.
func (s *WindowSpec) CheckDeadline(now time.Time) error {
	if !s.Deadline.IsZero() && now.Sub(s.Deadline) > day {
		return InvalidField("deadline", Stamp(s.Deadline),
			"is more than a day in the past, and would lift hours and exclusions at once", Stamp(now.Add(day)))
	}
	return nil
}

// CheckEnd refuses an end that has passed.
func (s *WindowSpec) CheckEnd(now time.Time) error {
	if s.Ended(now) {
		return InvalidField("endTime", Stamp(s.EndTime), "is in the past", Stamp(now.Add(4*time.Hour)))
	}
	return nil
}

func (s *WindowSpec) checkLimits() error {
	switch {
	case !s.MaxUnavailable.Valid() && (s.MaxUnavailable != "0" || s.Strategy.Kind != Surge):
		return InvalidField("maxUnavailable", string(s.MaxUnavailable),
			"is neither a count of at least 1 nor a percentage from 1 to 100", `"5" or "10%"`)
	case s.MaxFailures < 0:
		return InvalidField("maxFailures", strconv.Itoa(s.MaxFailures), "is negative", "0")
	case s.ExtraSlots < 0:
		return InvalidField("extraSlots", strconv.Itoa(s.ExtraSlots), "is negative", "1")
	case len(s.Steps) > maxSteps:
		return WrongField("steps", "has more than 50 entries")
	}
	for i, step := range s.Steps {
		if err := CheckText(Item("steps", i)+".name", step.Name, 250); err != nil {
			return err
		}
		if !slices.Contains(StepPhases, step.Phase) {
			return InvalidField(Item("steps", i)+".phase", string(step.Phase),
				"is not the phase of a step",
				"CHECK, BEFORE_DRAIN, AFTER_ACTION, AFTER_VERIFY, CLEANUP, ROLLBACK, BEFORE_NODES or AFTER_NODES")
		}
		ofNodes := step.Phase == PhaseBeforeNodes || step.Phase == PhaseAfterNodes || step.Phase == PhaseCheck
		if ofNodes && !s.ChangeType.WorksOnNodes() {
			return s.withoutNodes(Item("steps", i))
		}
		if err := FirstError(s.checkCheck(i), s.checkWhen(i)); err != nil {
			return err
		}
	}
	return nil
}

// checkEffect refuses an option that this kind of window would ignore.
func (s *WindowSpec) checkEffect() error {
	if s.Verify.CredentialChanged && s.ChangeType != Rotation {
		return WrongField("verify.credentialChanged",
			"would have no effect, since changeType is not ROTATION; leave it out")
	}
	if !s.ChangeType.WorksOnNodes() {
		ofNodes := s.Verify
		ofNodes.Timeout, ofNodes.MinReady = 0, 0
		verify := firstSet(ofNodes)
		unused := map[string]bool{
			"nodeCondition": s.NodeCondition != "", "together": s.Together, "extraSlots": s.ExtraSlots != 0,
			"maxUnavailable": s.MaxUnavailable != "1", "verify." + verify: verify != "",
		}
		for _, field := range slices.Sorted(maps.Keys(unused)) {
			if unused[field] {
				return s.withoutNodes(field)
			}
		}
	}
	if s.Drains() {
		return nil
	}
	because := "would have no effect, since " + string(s.ChangeType) + " drains no node; leave it out"
	if s.Drain.Skip {
		because = "would have no effect with drain.skip; leave one of them out"
	}
	options := s.Drain
	// A node is protected while it is held, drained or not.
	options.Skip, options.ProtectFromAutoscalers = false, nil
	if option := firstSet(options); option != "" {
		return WrongField("drain."+option, because)
	}
	if s.Verify.WorkloadsHealthy {
		return WrongField("verify.workloadsHealthy", because)
	}
	return nil
}

func (s *WindowSpec) withoutNodes(field string) error {
	return WrongField(field,
		"would have no effect, since "+string(s.ChangeType)+" works on each cluster as a whole; leave it out")
}
