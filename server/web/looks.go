package web

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// look is how a state is shown. Within a kind each has its own words and icon, so colour only adds.
type look struct{ label, tone, icon string }

var (
	occurrenceLook    = look{"Recurring", "outline", "repeat"}
	freezeLook        = look{"Freeze", "frozen", "snow"}
	partialFreezeLook = look{"Partial freeze", "frozen partial", "filter"}
	skippedLook       = look{"Skipped", "grey skipped", "skip"}
)

var windowLooks = map[v1.Window_State]look{
	v1.Window_PENDING_APPROVAL: {"Needs approval", "amber", "person"},
	v1.Window_PLANNED:          {"Planned", "blue", "clock"},
	v1.Window_RUNNING:          {"Running", "violet", "play"},
	v1.Window_PAUSED:           {"Paused", "amber", "pause"},
	v1.Window_HALTED:           {"Halted", "red", "warning"},
	v1.Window_CANCELLING:       {"Cancelling", "grey", "stop"},
	v1.Window_ROLLING_BACK:     {"Rolling back", "violet", "rewind"},
	v1.Window_SUCCEEDED:        {"Succeeded", "green", "check"},
	v1.Window_FAILED:           {"Failed", "red", "cross"},
	v1.Window_CANCELLED:        {"Cancelled", "grey", "ban"},
	v1.Window_EXPIRED:          {"Expired", "grey", "hourglass"},
	v1.Window_ROLLED_BACK:      {"Rolled back", "grey", "undo"},
}

// windowStates is the order of legends and menus.
var windowStates = []v1.Window_State{
	v1.Window_PLANNED, v1.Window_PENDING_APPROVAL, v1.Window_RUNNING, v1.Window_PAUSED,
	v1.Window_HALTED, v1.Window_SUCCEEDED, v1.Window_FAILED, v1.Window_CANCELLING,
	v1.Window_CANCELLED, v1.Window_EXPIRED, v1.Window_ROLLING_BACK, v1.Window_ROLLED_BACK,
}

var taskLooks = map[v1.Task_State]look{
	v1.Task_PLANNED:     {"Planned", "grey", "clock"},
	v1.Task_DRAINING:    {"Draining", "amber", "drain"},
	v1.Task_MAINTAINING: {"Maintaining", "violet", "wrench"},
	v1.Task_VERIFYING:   {"Verifying", "blue", "search"},
	v1.Task_SUCCEEDED:   {"Succeeded", "green", "check"},
	v1.Task_FAILED:      {"Failed", "red", "cross"},
	v1.Task_SKIPPED:     {"Skipped", "grey", "skip"},
	v1.Task_CANCELLED:   {"Cancelled", "grey", "ban"},
}

var nodeLooks = map[v1.Node_State]look{
	v1.Node_STATE_UNSPECIFIED: {"Unknown", "grey", "info"},
	v1.Node_HEALTHY:           {"Healthy", "green", "check"},
	v1.Node_PLANNED:           {"Planned", "blue", "clock"},
	v1.Node_DRAINING:          {"Draining", "amber", "drain"},
	v1.Node_DRAINED:           {"Drained", "amber", "stop"},
	v1.Node_IN_MAINTENANCE:    {"In maintenance", "violet", "wrench"},
	v1.Node_SHUTTING_DOWN:     {"Shutting down", "amber", "power"},
	v1.Node_CORDONED:          {"Cordoned", "grey", "ban"},
	v1.Node_UNEXPECTEDLY_DOWN: {"Unexpectedly down", "red", "warning"},
}

var severityLooks = map[v1.Recommendation_Severity]look{
	v1.Recommendation_BLOCKING: {"Blocking", "red", "ban"},
	v1.Recommendation_WARNING:  {"Warning", "amber", "warning"},
	v1.Recommendation_INFO:     {"Note", "blue", "info"},
}

func entryLook(e *v1.CalendarEntry) look {
	switch {
	case skipped(e):
		return skippedLook
	case e.GetKind() == v1.CalendarEntry_OCCURRENCE:
		return occurrenceLook
	case partialFreeze(e):
		return partialFreezeLook
	case fullFreeze(e):
		return freezeLook
	default:
		return windowLooks[e.GetState()]
	}
}

func findingLook(f *v1.Preflight_Finding) look {
	if f.GetBlocking() {
		return severityLooks[v1.Recommendation_BLOCKING]
	}
	return severityLooks[v1.Recommendation_WARNING]
}

func clusterLook(c *v1.Cluster) look {
	switch {
	case c.GetDuplicateOf() != "":
		return look{"Duplicate", "grey", "ban"}
	case !c.GetReachable():
		return look{"Unreachable", "red", "warning"}
	case len(c.GetMissingPermissions()) > 0:
		return look{"Lacks permissions", "red", "ban"}
	case c.GetPaused():
		return look{"Paused", "amber", "pause"}
	default:
		return look{"Reachable", "green", "check"}
	}
}

var camelWord = regexp.MustCompile(`([a-z])([A-Z])`)

// words makes "Patch upgrade" of PATCH_UPGRADE or PatchUpgrade.
func words(code any) string {
	text := strings.ToLower(strings.ReplaceAll(camelWord.ReplaceAllString(fmt.Sprint(code), "$1 $2"), "_", " "))
	text = strings.ReplaceAll(text, " api", " API")
	return capital(text)
}

func counted[N int | int32](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// few lists the first three, and counts the rest.
func few(names []string) string {
	if len(names) <= 4 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:3], ", "), len(names)-3)
}

// joined puts a dot between the parts that are not empty.
func joined(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

func titleOf(w *v1.Window) string { return cmp.Or(w.GetTitle(), idOf(w.GetName())) }

func clustersOf(scope interface {
	GetClusters() []string
	GetClusterSelector() string
}) string {
	return cmp.Or(few(scope.GetClusters()), scope.GetClusterSelector())
}

func nodesOf(w *v1.Window) string {
	if w.GetAllNodes() {
		return "All"
	}
	return cmp.Or(few(w.GetNodes()), w.GetNodeSelector())
}

// subjectOf says what a task works on.
func subjectOf(t *v1.Task) string {
	switch kind := t.GetKind(); {
	case kind == v1.Task_NODE:
		return t.GetNode()
	case kind == v1.Task_CLUSTER:
		return "Control plane"
	case t.GetNode() != "":
		return words(kind) + " of " + t.GetNode()
	default:
		return words(kind)
	}
}
