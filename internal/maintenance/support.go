package maintenance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// ChannelSupportEnding is the event that tells of a subscriber on a version whose support ends.
const ChannelSupportEnding EventType = "channel.support_ending"

const maxSupportEnds = 100

// supportLeads are how long before an end of support each notice is due, shortest first.
var supportLeads = []time.Duration{0, day, 7 * day, 30 * day}

// EndOfSupport is the time by which a channel's subscribers have to be off a version.
type EndOfSupport struct {
	Component      Component     `json:"component,omitzero"`
	Version        string        `json:"version,omitzero"`
	Time           time.Time     `json:"time,omitzero"`
	OverrideBefore time.Duration `json:"overrideBefore,omitzero"`
}

func (c *Channel) checkSupport() error {
	if len(c.EndOfSupport) > maxSupportEnds {
		return WrongField("endOfSupport", "has more than 100 entries")
	}
	for i := range c.EndOfSupport {
		end, at := &c.EndOfSupport[i], Item("endOfSupport", i)
		end.Component, end.Version = cmp.Or(end.Component, Kubernetes), strings.TrimSpace(end.Version)
		end.OverrideBefore = cmp.Or(end.OverrideBefore, 7*day)
		switch {
		case end.Version == "" || end.Component == Kubernetes && minorOf(end.Version) < 0:
			return InvalidField(at+".version", end.Version,
				"is not a version of the component "+string(end.Component), "1.33")
		case end.Time.IsZero():
			return WrongField(at+".time", "is required; for example 2027-06-28T00:00:00Z")
		}
		if err := CheckText(at+".version", end.Version, 250); err != nil {
			return err
		}
	}
	return nil
}

func (e *EndOfSupport) covers(versions []string) bool {
	return slices.ContainsFunc(versions, func(have string) bool { return VersionFits(have, e.Version) })
}

// Deadline is what an end of support gives to a window. The zero value is none.
type Deadline struct {
	Time           time.Time     `json:"time"`
	OverrideBefore time.Duration `json:"overrideBefore"`
}

// Compare puts the deadline that lifts hours sooner first, and none last.
func (d Deadline) Compare(other Deadline) int {
	if d.Time.IsZero() || other.Time.IsZero() {
		return other.Time.Compare(d.Time)
	}
	return cmp.Or(d.Time.Add(-d.OverrideBefore).Compare(other.Time.Add(-other.OverrideBefore)),
		d.Time.Compare(other.Time))
}

// DeadlineFor returns the deadline of a window that takes clusters off their versions. That is the
// one of the cluster in least hurry, since it lifts the exclusions of them all.
func (c *Channel) DeadlineFor(release *ReleaseSpec, from map[string][]string) Deadline {
	var all []Deadline
	for _, versions := range from {
		var own Deadline
		for _, end := range c.EndOfSupport {
			leaves := end.Component == release.Component && end.covers(versions) &&
				!VersionFits(release.Version, end.Version)
			if next := (Deadline{end.Time, end.OverrideBefore}); leaves && next.Compare(own) < 0 {
				own = next
			}
		}
		all = append(all, own)
	}
	if len(all) == 0 {
		return Deadline{}
	}
	return slices.MaxFunc(all, Deadline.Compare)
}

// DueNotice identifies the latest notice that has come due, or is empty.
func (e *EndOfSupport) DueNotice(now time.Time) string {
	for _, lead := range supportLeads {
		if !now.Before(e.Time.Add(-lead)) {
			return fmt.Sprint(e.Component, "/", e.Version, "/", Stamp(e.Time), "/", lead)
		}
	}
	return ""
}

// SupportNotice returns the event for a subscriber that runs the version, or that could not be read.
func (c *Channel) SupportNotice(e *EndOfSupport, cluster string, seen *Sighting) []Event {
	var versions []string
	if e.Component == Kubernetes {
		versions = append(versions, seen.Server)
	}
	for _, node := range seen.Nodes {
		versions = append(versions, e.Component.of(node.NodeVersions))
	}
	finding := "still runs it"
	if seen.Error != "" {
		finding = "could not be read, so it may still run it"
	} else if !e.covers(versions) {
		return nil
	}
	message := fmt.Sprintf("The end of support for %s %s is %s, and cluster %s %s. "+
		"From %s, windows that move it to a later release pass hours and exclusions.",
		e.Component.label(), e.Version, Stamp(e.Time), cluster, finding, Stamp(e.Time.Add(-e.OverrideBefore)))
	return []Event{{Type: ChannelSupportEnding, Subject: NameOf(c), Cluster: cluster, Message: message}}
}
