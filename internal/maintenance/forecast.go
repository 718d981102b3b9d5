package maintenance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// Forecast is when some work is expected to start and to end. The times cover the part that fits, and hold if nothing
// among Unknowns takes any time.
type Forecast struct {
	StartTime time.Time `json:"startTime,omitzero"`
	EndTime   time.Time `json:"endTime,omitzero"`
	Unknowns  []Blocker `json:"unknowns,omitempty"`
	// Delays are the rules and the other windows that the work is expected to wait for.
	Delays []Blocker `json:"delays,omitempty"`
	Unfit  []Unfit   `json:"unfit,omitempty"`
}

// Add widens the forecast to cover a part of its work.
func (f *Forecast) Add(part *Forecast) {
	if f.StartTime.IsZero() || !part.StartTime.IsZero() && part.StartTime.Before(f.StartTime) {
		f.StartTime = part.StartTime
	}
	f.EndTime = recurrence.Later(f.EndTime, part.EndTime)
	f.Delays, f.Unfit = append(f.Delays, part.Delays...), append(f.Unfit, part.Unfit...)
}

// Unfit is tasks of one cluster that will not be done before their window ends, for one cause.
type Unfit struct {
	Blocker
	Count int `json:"count"`
	// Nodes names the first of them.
	Nodes []string `json:"nodes,omitempty"`
}

// Sentence says what will be left, and why.
func (u *Unfit) Sentence() string {
	what := "The work on cluster " + u.Cluster
	switch {
	case u.Count > 1:
		what = fmt.Sprintf("%d nodes of cluster %s (%s)", u.Count, u.Cluster, firstFew(u.Nodes, u.Count))
	case len(u.Nodes) == 1:
		what = "Node " + u.Nodes[0] + " of cluster " + u.Cluster
	}
	return what + " will not be done in time. " + u.Message
}

func firstFew(names []string, of int) string {
	shown := names[:min(len(names), 3)]
	if len(shown) < of {
		return strings.Join(shown, ", ") + " and others"
	}
	return strings.Join(shown, ", ")
}

// UnfitCount is how many tasks will not be done.
func (f *Forecast) UnfitCount() (count int) {
	for i := range f.Unfit {
		count += f.Unfit[i].Count
	}
	return count
}

// Left says what will not be done: for the first cause in full, and how much besides.
func (f *Forecast) Left() string {
	text := f.Unfit[0].Sentence()
	if more := f.UnfitCount() - f.Unfit[0].Count; more > 0 {
		text += fmt.Sprintf(" Other tasks that will not be done either: %d.", more)
	}
	return text
}

// Summary says when the work will be done. It names no cluster, so anyone who may see the window may read it.
func (f *Forecast) Summary() string {
	switch {
	case len(f.Unfit) > 0:
		return fmt.Sprintf("Tasks that will not be done before its end: %d.", f.UnfitCount())
	case f.EndTime.IsZero():
		return "It is not expected to finish."
	case len(f.Unknowns) > 0:
		return "It is expected to end at " + Stamp(f.EndTime) + ", though some of its times are not known."
	default:
		return "It is expected to end at " + Stamp(f.EndTime) + "."
	}
}

// WindowForecast is that of a window, with those of its parts.
type WindowForecast struct {
	Forecast
	// UID and Version are the window's.
	UID     string
	Version int64
	// Waves are by index, and include the one for clusters in no wave. A wave's end leaves out its soak.
	Waves []WaveForecast
	// Tasks has those that have not ended, by ID.
	Tasks map[string]*Forecast
	// Working is, by cluster, for how long the window will have nodes at work.
	Working map[string]time.Duration
}

// WaveForecast is that of one wave.
type WaveForecast struct {
	Forecast
	Clusters []string `json:"clusters,omitempty"`
}

// WavesAsRun gives the times of a finished window's waves, from its shares by cluster.
func WavesAsRun(shares map[string]*Share, finish time.Time) (waves []WaveForecast) {
	for _, cluster := range slices.Sorted(maps.Keys(shares)) {
		share := shares[cluster]
		if share.BeginTime.IsZero() {
			continue
		}
		waves = AddToWave(waves, share.Wave, cluster,
			&Forecast{StartTime: share.BeginTime, EndTime: cmp.Or(share.DoneTime, finish)})
	}
	return waves
}

// AddToWave counts a cluster's work as part of the wave with this index.
func AddToWave(waves []WaveForecast, index int, cluster string, work *Forecast) []WaveForecast {
	for len(waves) <= index {
		waves = append(waves, WaveForecast{})
	}
	waves[index].Clusters = append(waves[index].Clusters, cluster)
	waves[index].Add(work)
	return waves
}

// NotTimed is the reason of an unknown: an action has no history.
const NotTimed Reason = "NotTimed"

// Fleet is all that a forecast goes by.
type Fleet struct {
	Rules *Rules
	// Open are the windows that have work left or hold a node. Past are some finished ones, newest first, with a sample
	// of the tasks that succeeded.
	Open, Past []*Booked
	Schedules  []*Schedule
	// Series is by schedule, and the others are by cluster.
	Series      map[string]*Series
	Nodes       map[string][]*NodeStatus
	Disruptions map[string]map[string]time.Time
	Wishes      map[string][]PodsWishes
	OwnerDelays map[string]OwnerDelays
}

// Booked is a window with its work in all clusters. Of the pods that a task has moved, it needs only the last.
type Booked struct {
	*Window
	Shares     []*Share
	Tasks      []*Task
	Preflights []*Preflight
}
