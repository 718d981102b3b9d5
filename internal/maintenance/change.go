package maintenance

import (
	"slices"
	"time"
)

// Work is one window as one cluster's scheduler has it.
type Work struct {
	Window *Window
	Share  *Share
	// Tasks are this cluster's, sorted by ID.
	Tasks []*Task
	// Revision grows with every write to the window, its shares or its tasks.
	Revision int64
}

// Change is all that one planning pass wants stored. It is committed whole or not at all, and only
// if what it was planned from still stands.
type Change struct {
	Windows []WindowChange
	Events  []Event
	// RulesRevision is set when a drain or an action starts, which must not happen under outdated rules.
	RulesRevision int64
	// FleetLimits must have room for this cluster.
	FleetLimits []FleetLimit
	// Disruptions, where not nil, replaces the time of each policy's latest disruption in the cluster.
	Disruptions map[string]time.Time
	// Watermark, where not zero, must start from the stored one.
	Watermark Watermark
	// Headcounts has those that change. A nil one is dropped.
	Headcounts Headcounts
	// OwnerDelays likewise.
	OwnerDelays OwnerDelays
}

// WindowChange is the part of a Change that concerns one window.
type WindowChange struct {
	From  *Work
	Share *Share
	Tasks []TaskChange
}

// FleetLimit lets at most Max of the clusters hold anything at once.
type FleetLimit struct {
	Clusters []string
	Max      int
}

// Others lists the busy clusters, apart from this one, that the limit counts.
func (l FleetLimit) Others(cluster string, busy []string) []string {
	return slices.DeleteFunc(slices.Clone(busy), func(id string) bool {
		return id == cluster || !slices.Contains(l.Clusters, id)
	})
}

// Admits reports whether the cluster may start a task. One that is busy already adds nothing to the count.
func (l FleetLimit) Admits(cluster string, busy []string) bool {
	return slices.Contains(busy, cluster) || len(l.Others(cluster, busy)) < l.Max
}
