package maintenance

import (
	"slices"
	"time"
)

// Footing is how far one cluster's part of a group has come, where the group spans several.
type Footing string

// The footings of a part that goes well, in order. The empty one cannot start.
const (
	// PartWilling may start, or is draining.
	PartWilling Footing = "Willing"
	// PartDrained is empty, with its gates open.
	PartDrained Footing = "Drained"
	// PartReady has had its last live look.
	PartReady  Footing = "Ready"
	PartActing Footing = "Acting"
	// PartActed keeps its nodes until the other parts' actions are over too.
	PartActed Footing = "Acted"
	// PartEmpty has no nodes, and holds nobody up.
	PartEmpty Footing = "Empty"
)

// The footings of a part that has stopped.
const (
	// PartFailed failed before the group's action, and PartHeld after it had begun. Both can be retried.
	PartFailed Footing = "Failed"
	PartHeld   Footing = "Held"
	// PartLeft has nodes that are back at work, or on their way there.
	PartLeft Footing = "Left"
)

var footings = []Footing{PartWilling, PartDrained, PartReady, PartActing, PartActed, PartEmpty}

// AtLeast reports whether a part that goes well has come that far.
func (f Footing) AtLeast(other Footing) bool {
	return slices.Index(footings, f) >= slices.Index(footings, other)
}

// Stopped reports whether the part starts no action, unless a person asks.
func (f Footing) Stopped() bool { return f == PartFailed || f == PartHeld || f == PartLeft }

// Part is what one cluster says of its part of a group.
type Part struct {
	Cluster string  `json:"cluster,omitzero"`
	Footing Footing `json:"footing,omitzero"`
	// Time and RulesRevision say when, and under which rules, it was last found ready.
	Time          time.Time `json:"time,omitzero"`
	RulesRevision int64     `json:"rulesRevision,omitzero"`
}

// Equal reports whether both say the same.
func (p Part) Equal(other Part) bool {
	return p.Cluster == other.Cluster && p.Footing == other.Footing && p.Time.Equal(other.Time) &&
		p.RulesRevision == other.RulesRevision
}

// SpansClusters reports whether the window's nodes go together, and are in more than one cluster.
func (s *WindowSpec) SpansClusters() bool { return s.Together && len(s.Clusters) > 1 }

// parts has one entry for each cluster of a group that spans several. Any change to them gives the window a new
// version, so no cluster can act on what another has taken back.
func (w *Window) parts(shares []*Share) (parts []Part) {
	for _, share := range shares {
		if !w.Spec.SpansClusters() || !slices.Contains(w.Spec.Clusters, share.Cluster) {
			continue
		}
		// Abandoning a cluster, and skipping what has failed in it, change its tasks without a pass.
		part := share.Part
		switch p := share.Progress; {
		case p.Cancelled > 0:
			part = Part{Footing: PartLeft}
		case !share.Open() && part.Footing == PartFailed && p.Failed == p.Excused:
			part = Part{Footing: PartEmpty}
		}
		part.Cluster = share.Cluster
		parts = append(parts, part)
	}
	return parts
}

func (s *WindowSpec) checkGroup() error {
	switch {
	case s.Together && len(s.Clusters) == 0:
		return WrongField("together",
			`works in one cluster or several, named in clusters; for example "clusters": ["east"]`)
	case s.SpansClusters() && len(s.Waves) > 0:
		return WrongField("waves", "would keep apart the clusters whose nodes go together; leave out one of the two")
	case s.SpansClusters() && len(s.StepsIn(PhaseRollback)) > 0:
		return WrongField("steps", "has a ROLLBACK step, but a group that spans clusters cannot be rolled back")
	default:
		return nil
	}
}
