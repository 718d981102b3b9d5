package maintenance

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	maxNotices         = 50
	maxHoldAnnotations = 20
	maxSilenceLabels   = 20
)

// NodeSettings say how all the nodes of a cluster are treated.
type NodeSettings struct {
	// ReportAllShutdowns publishes the shutdown condition of nodes without a task too.
	ReportAllShutdowns bool         `json:"reportAllShutdowns,omitzero"`
	Notices            []NoticeRule `json:"notices,omitempty"`
	// HoldAnnotations are on a node for as long as a task holds it.
	HoldAnnotations map[string]string `json:"holdAnnotations,omitempty"`
	Silence         *SilenceRule      `json:"silence,omitempty"`
}

// NoticeRule names a taint or a condition that books a REPAIR window for its node.
type NoticeRule struct {
	Taint      string            `json:"taint,omitzero"`
	Condition  string            `json:"condition,omitzero"`
	Action     string            `json:"action"`
	Parameters map[string]string `json:"parameters,omitempty"`
	Drain      DrainSpec         `json:"drain,omitzero"`
}

// Mark tells the rule from the cluster's others, in words.
func (r *NoticeRule) Mark() string {
	if r.Taint != "" {
		return "taint " + r.Taint
	}
	return "condition " + r.Condition
}

// Window is the window that the rule books for a node.
func (r *NoticeRule) Window(cluster, node string) WindowSpec {
	return WindowSpec{
		Title: "Repair of " + node, Reason: "ProviderNotice", Message: "The node has the " + r.Mark() + ".",
		Labels: map[string]string{"drydock.dev/notice": Shorten(r.Taint+r.Condition, 250)},
		Scope:  Scope{Clusters: []string{cluster}}, Nodes: []string{node},
		ChangeType: Repair, Action: r.Action, Parameters: r.Parameters, Drain: r.Drain,
	}
}

// Notice is one rule's mark on one node. Stamp tells it from an earlier or later one.
type Notice struct {
	Node, Mark, Stamp string
}

// SilenceRule says where and how a node's alerts are silenced during its task.
type SilenceRule struct {
	// Gate is an Alertmanager gate, which has the URL and the credentials.
	Gate      string            `json:"gate"`
	NodeLabel string            `json:"nodeLabel"`
	Labels    map[string]string `json:"labels,omitempty"`
}

// CheckNodeSettings refuses settings that are not valid, or that name what does not exist.
func (r *Rules) CheckNodeSettings(s *NodeSettings) error {
	if len(s.Notices) > maxNotices {
		return WrongField("nodeSettings.notices", "has more than 50 entries")
	}
	for i := range s.Notices {
		if err := r.checkNotice(&s.Notices[i], s.Notices[:i]); err != nil {
			return Under(Item("nodeSettings.notices", i), err)
		}
	}
	return Under("nodeSettings", FirstError(checkHoldAnnotations(s.HoldAnnotations), r.checkSilence(s.Silence)))
}

func (r *Rules) checkNotice(rule *NoticeRule, earlier []NoticeRule) error {
	field, name := "taint", rule.Taint
	if name == "" {
		field, name = "condition", rule.Condition
	}
	// These would answer Drydock's own work, or every healthy node, with a repair.
	own := []string{
		"node.kubernetes.io/unschedulable", "Ready",
		"MaintenancePlanned", "DrainInProgress", "Drained", "MaintenanceInProgress", "GracefulNodeShutdownInProgress",
	}
	switch {
	case (rule.Taint == "") == (rule.Condition == ""):
		return WrongField("taint",
			`or condition is required, and not both; for example {"condition": "VMEventScheduled"}`)
	case len(validation.IsQualifiedName(name)) > 0:
		return InvalidField(field, name, "is not a taint's key or a condition's type", "example.com/host-event")
	case slices.Contains(own, name) || strings.HasPrefix(name, "drydock.dev/"):
		return InvalidField(field, name, "is on nodes that need no repair", "example.com/host-event")
	case slices.ContainsFunc(earlier, func(other NoticeRule) bool { return other.Mark() == rule.Mark() }):
		return InvalidField(field, name, "is listed twice", "one entry for each")
	}
	spec := rule.Window("", "")
	return FirstError(spec.Drain.Check(), r.CheckSteps(&spec))
}

func checkHoldAnnotations(annotations map[string]string) error {
	if len(annotations) > maxHoldAnnotations {
		return WrongField("holdAnnotations", "has more than 20 entries")
	}
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if len(validation.IsQualifiedName(key)) > 0 || strings.HasPrefix(key, "drydock.dev/") {
			return InvalidField("holdAnnotations", key,
				"is not an annotation key outside drydock.dev", "example.com/skip-repair")
		}
		if err := CheckText("holdAnnotations."+key, annotations[key], 1000); err != nil {
			return err
		}
	}
	return nil
}

var alertLabel = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_]{0,127}$`)

// Equal reports whether two rules, either of which may be nil, say the same.
func (s *SilenceRule) Equal(other *SilenceRule) bool {
	return s == other || s != nil && other != nil && len(ChangedFields(s, other)) == 0
}

func (r *Rules) checkSilence(rule *SilenceRule) error {
	if rule == nil {
		return nil
	}
	switch gate := r.Gates[rule.Gate]; {
	case gate == nil:
		return Unknown("silence.gate", "gate", rule.Gate, slices.Collect(maps.Keys(r.Gates)))
	case gate.Alertmanager == nil:
		return InvalidField("silence.gate", rule.Gate, "is not an Alertmanager gate",
			`one with {"alertmanager": {"url": "http://alertmanager:9093"}}`)
	case !alertLabel.MatchString(rule.NodeLabel):
		return InvalidField("silence.nodeLabel", rule.NodeLabel, "is not the name of an alert's label", "node")
	case len(rule.Labels) > maxSilenceLabels:
		return WrongField("silence.labels", "has more than 20 entries")
	}
	for _, name := range slices.Sorted(maps.Keys(rule.Labels)) {
		if !alertLabel.MatchString(name) || name == rule.NodeLabel {
			return InvalidField("silence.labels", name, "is not the name of another label than the node's", "cluster")
		}
		if err := CheckText("silence.labels."+name, rule.Labels[name], 250); err != nil {
			return err
		}
	}
	return nil
}

// ClustersUsing lists the resource names of the clusters whose node settings name an action or a gate.
func (r *Rules) ClustersUsing(d Definition) []string {
	var names []string
	for _, id := range slices.Sorted(maps.Keys(r.Clusters)) {
		s := &r.Clusters[id].NodeSettings
		acts := slices.ContainsFunc(s.Notices, func(rule NoticeRule) bool {
			return "actions/"+rule.Action == NameOf(d)
		})
		if acts || s.Silence != nil && "gates/"+s.Silence.Gate == NameOf(d) {
			names = append(names, r.Clusters[id].Name())
		}
	}
	return names
}
