// Package optimum says how short a roll could be, for a roller that knows everything and answers at once.
// [Roll.Bound] is a length that no schedule beats, and [Roll.Search] finds a schedule that [Roll.Check] accepts, so
// the shortest roll lies between the two. It shares no code with the planner that is held against it.
//
// A node takes a slot, has its pods evicted, and gives the slot back once the last has stopped and the maintenance is
// done. An evicted pod counts against its workload until its replacement is ready. A replacement is placed as soon as
// it exists, on any node that has room and is not out. If that node is still to be maintained, it moves again.
package optimum

import "time"

// Roll is a cluster whose nodes are all to be maintained.
type Roll struct {
	Workloads []Workload
	// Nodes has, for each node, an index into Workloads for each of its pods.
	Nodes [][]int
	// Slots is how many nodes may be out at once, and Room how many pods fit on one.
	Slots, Room int
	// Start and Stop are how long a pod takes, and Work how long a node's maintenance takes.
	Start, Stop, Work time.Duration
}

// Workload is a set of pods that stand in for each other.
type Workload struct {
	// Width is how many of them may be unready at once.
	Width int
	// Stateful means that a replacement is made only once the old pod has gone.
	Stateful bool
}

// Schedule has a visit for each of the roll's nodes.
type Schedule []Visit

// Visit is the time for which a node is out.
type Visit struct {
	From, To  time.Duration
	Evictions []Eviction
}

// Eviction is one pod's move.
type Eviction struct {
	Workload int
	Time     time.Duration
	// Onto is the waiting node that takes the replacement, or [Finished].
	Onto int
}

// Finished stands for any node that has been maintained.
const Finished = -1

// Length is when the last node is given back.
func (s Schedule) Length() (length time.Duration) {
	for _, visit := range s {
		length = max(length, visit.To)
	}
	return length
}

// service is how long a node keeps its slot after its last eviction.
func (r *Roll) service() time.Duration { return r.Stop + r.Work }

// creation is the time from an eviction until the replacement exists.
func (r *Roll) creation(workload int) time.Duration {
	if r.Workloads[workload].Stateful {
		return r.Stop
	}
	return 0
}

// recovery is the time from an eviction until the replacement is ready.
func (r *Roll) recovery(workload int) time.Duration { return r.creation(workload) + r.Start }
