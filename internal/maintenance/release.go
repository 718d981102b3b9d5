package maintenance

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

// ReleaseState is where a release stands in its channel.
type ReleaseState string

// The release states.
const (
	ReleaseWaiting    ReleaseState = "WAITING"
	ReleaseRollingOut ReleaseState = "ROLLING_OUT"
	ReleaseSoaking    ReleaseState = "SOAKING"
	ReleaseHalted     ReleaseState = "HALTED"
	ReleasePromoted   ReleaseState = "PROMOTED"
	ReleaseComplete   ReleaseState = "COMPLETE"
	ReleaseSuperseded ReleaseState = "SUPERSEDED"
	ReleaseWithdrawn  ReleaseState = "WITHDRAWN"
)

// Sets of release states. A live release may yet book a window, if only for a new subscriber.
var (
	UnfinishedReleases = []ReleaseState{ReleaseWaiting, ReleaseRollingOut, ReleaseSoaking, ReleaseHalted}
	LiveReleases       = slices.Concat(UnfinishedReleases, []ReleaseState{ReleasePromoted, ReleaseComplete})
	ReleaseStates      = slices.Concat(LiveReleases, []ReleaseState{ReleaseSuperseded, ReleaseWithdrawn})
)

// ReleaseLabel is the label of a release's windows. Its value is "{channel}/{release}".
const ReleaseLabel = "drydock.dev/release"

// ReleaseSpec is what was published. It is the same in every channel.
type ReleaseSpec struct {
	Version            string            `json:"version"`
	Component          Component         `json:"component"`
	ChangeType         ChangeType        `json:"changeType"`
	Action             string            `json:"action"`
	Strategy           Strategy          `json:"strategy,omitzero"`
	ControlPlaneAction string            `json:"controlPlaneAction,omitzero"`
	Parameters         map[string]string `json:"parameters,omitempty"`
	Steps              []Step            `json:"steps,omitempty"`
	Ticket             string            `json:"ticket,omitzero"`
	// Published is who published it and when, and Within the cluster selector of their token.
	Published Decision `json:"published"`
	Within    string   `json:"within,omitzero"`
}

// Release is a published version in one channel.
type Release struct {
	Channel    string       `json:"channel"`
	ID         string       `json:"id"`
	Revision   int64        `json:"-"`
	CreateTime time.Time    `json:"-"`
	Spec       ReleaseSpec  `json:"spec"`
	State      ReleaseState `json:"-"`
	Message    string       `json:"message,omitzero"`
	// From lists the channels that it has come through, and To is the one that it has gone on to.
	From    []string        `json:"from,omitempty"`
	To      string          `json:"to,omitzero"`
	Windows []ReleaseWindow `json:"windows,omitempty"`
	// Served lists the subscribers that need no further window, and Upgraded those whose control plane
	// has had one.
	Served   []string `json:"served,omitempty"`
	Upgraded []string `json:"upgraded,omitempty"`
	// Retry is when the clusters that block it are read again, unless the rules change from RetryRules.
	Retry      time.Time `json:"retry,omitzero"`
	RetryRules int64     `json:"retryRules,omitzero"`
}

// ReleaseWindow is what a release remembers of one of its windows, which may be deleted before it.
type ReleaseWindow struct {
	ID    string      `json:"id"`
	UID   string      `json:"uid"`
	State WindowState `json:"state"`
	// Soaks means that it is for nodes, and ends in the channel's soak.
	Soaks     bool `json:"soaks,omitzero"`
	Succeeded int  `json:"succeeded,omitzero"`
	// From has the versions that each cluster is taken off.
	From     map[string][]string `json:"from"`
	Deadline Deadline            `json:"deadline,omitzero"`
}

// Name is the release's resource name.
func (r *Release) Name() string { return "channels/" + r.Channel + "/releases/" + r.ID }

// Event starts an event about the release.
func (r *Release) Event(what, message string) Event {
	return Event{
		Type: EventType("release." + what), Subject: r.Name(), State: string(r.State),
		Ticket: r.Spec.Ticket, Message: message,
	}
}

// Become sets the state and its explanation, and returns the event if the state is new.
func (r *Release) Become(state ReleaseState, message string) []Event {
	before := r.State
	if r.State, r.Message = state, message; before == state {
		return nil
	}
	return []Event{r.Event(strings.ToLower(string(state)), message)}
}

// Rivals reports whether another release in the same channel is of the same component.
func (r *Release) Rivals(other *Release) bool {
	return other.Channel == r.Channel && other.ID != r.ID && other.Spec.Component == r.Spec.Component
}

// PromotedFrom reports whether the release is a copy of one in an earlier channel.
func (r *Release) PromotedFrom(other *Release) bool {
	return r.ID == other.ID && slices.Contains(r.From, other.Channel) &&
		r.Spec.Published.Time.Equal(other.Spec.Published.Time)
}

// Outlasts reports whether the release has to see to it that a window of another has ended before it
// reads its subscribers. An action that a withdrawal finds under way may still change a version.
func (r *Release) Outlasts(other *Release, booked *ReleaseWindow) bool {
	return r.Rivals(other) && other.State == ReleaseWithdrawn && !booked.State.Final()
}

// Displaced returns the release that is current again once this one is withdrawn, or nil. all is oldest first.
func (r *Release) Displaced(all []*Release) *Release {
	for _, other := range slices.Backward(all) {
		switch {
		case !r.Rivals(other) || other.State == ReleaseWithdrawn:
		case other.State == ReleaseSuperseded:
			return other
		default:
			return nil
		}
	}
	return nil
}

// EndsWithItsRelease reports whether a withdrawal cancels the window. A rollback is on the side of the
// withdrawal, and could not be started again.
func (w *Window) EndsWithItsRelease() bool { return !w.State.Final() && !w.Control.Rollback.Made() }

// Uses reports whether the release runs the action.
func (s *ReleaseSpec) Uses(action string) bool {
	return slices.Contains([]string{s.Action, s.ControlPlaneAction, s.Strategy.Provision, s.Strategy.Retire}, action) ||
		slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Action == action })
}

var wholeVersion = regexp.MustCompile(`^v?1\.(0|[1-9]\d{0,3})\.(0|[1-9]\d{0,3})([-+][\w.+-]+)?$`)

// Check fills in the defaults, and refuses a release that is wrong in any channel.
func (s *ReleaseSpec) Check() error {
	s.Version, s.Component = strings.TrimSpace(s.Version), cmp.Or(s.Component, Kubernetes)
	s.Action, s.ControlPlaneAction = IDIn("actions", s.Action), IDIn("actions", s.ControlPlaneAction)
	s.Strategy.Provision, s.Strategy.Retire = IDIn("actions", s.Strategy.Provision), IDIn("actions", s.Strategy.Retire)
	for i := range s.Steps {
		s.Steps[i].Action = IDIn("actions", s.Steps[i].Action)
	}
	if s.Component == Kubernetes {
		s.ChangeType = cmp.Or(s.ChangeType, PatchUpgrade)
	}
	s.ChangeType = cmp.Or(s.ChangeType, Maintenance)
	switch {
	case s.Version == "":
		return WrongField("version", `is required; for example "1.34.3"`)
	case s.Component == Kubernetes && !wholeVersion.MatchString(s.Version):
		return InvalidField("version", s.Version,
			"is not a whole Kubernetes version, and component is neither KERNEL nor OS_IMAGE", "1.34.3")
	case s.Action == "" && !s.Strategy.Replaces():
		return WrongField("action", "is required: the ID of the action that installs the version on a node, "+
			"unless a strategy replaces the nodes")
	case s.ControlPlaneAction != "" && s.Component != Kubernetes:
		return WrongField("controlPlaneAction", "would have no effect, since component is not KUBERNETES; leave it out")
	case len(s.ChangeType.ClusterTasks()) > 0:
		return InvalidField("changeType", string(s.ChangeType),
			"is not for nodes alone, and a control plane is upgraded by controlPlaneAction", "PATCH_UPGRADE")
	}
	return CheckText("version", s.Version, 250)
}
