package order

import (
	"slices"
	"time"
)

// timeline is when each slot and each place in a budget is next free, counted from now.
type timeline struct {
	slots  []time.Duration
	places []time.Duration
	// queues is shared and never changed.
	queues []queue
}

// queue is where a budget's places are in timeline.places.
type queue struct {
	from, to int
	recovery time.Duration
}

// maxWidth keeps a generous budget cheap to weigh. One that is wider has its recovery shortened to match.
const maxWidth = 8

func newTimeline(problem *Problem) *timeline {
	t := &timeline{slots: make([]time.Duration, problem.Free)}
	for _, budget := range problem.Budgets {
		width := min(budget.Width, maxWidth)
		places := make([]time.Duration, width)
		// A wide budget keeps the places that are free soonest.
		waits := slices.Sorted(slices.Values(budget.Waits))
		copy(places, waits[:max(len(waits)-(budget.Width-width), 0)])
		t.queues = append(t.queues, queue{
			len(t.places), len(t.places) + width, budget.Recovery * time.Duration(width) / time.Duration(budget.Width),
		})
		t.places = append(t.places, places...)
	}
	for i := range problem.Busy {
		busy := &problem.Busy[i]
		free := busy.Left
		if busy.Pods > 0 {
			free = t.serve(&busy.Node, 0) + problem.Service
		}
		if busy.Ours {
			t.slots = append(t.slots, free)
		}
	}
	return t
}

func (t *timeline) clone() *timeline {
	return &timeline{slots: slices.Clone(t.slots), places: slices.Clone(t.places), queues: t.queues}
}

func (t *timeline) copyFrom(other *timeline) {
	copy(t.slots, other.slots)
	copy(t.places, other.places)
}

// takeBack undoes the adding of a node to what was a copy of before. It copies only the node's own budgets.
func (t *timeline) takeBack(node *Node, before *timeline) {
	copy(t.slots, before.slots)
	for _, b := range node.Budgets {
		q := &t.queues[b]
		copy(t.places[q.from:q.to], before.places[q.from:q.to])
	}
}

func soonest(times []time.Duration) *time.Duration {
	at, least := 0, times[0]
	for i := 1; i < len(times); i++ {
		if times[i] < least {
			at, least = i, times[i]
		}
	}
	return &times[at]
}

// serve queues a node's pods from a time on, and returns when the last is evicted.
func (t *timeline) serve(node *Node, from time.Duration) time.Duration {
	last := from
	for _, b := range node.Budgets {
		q := &t.queues[b]
		place := soonest(t.places[q.from:q.to])
		evicted := max(from, *place)
		*place, last = evicted+q.recovery, max(last, evicted)
	}
	return last
}

// add puts a node in the first free slot, and returns how long its pods wait.
func (t *timeline) add(node *Node, service time.Duration) time.Duration {
	slot := soonest(t.slots)
	start := *slot
	last := t.serve(node, start)
	*slot = last + service
	return last - start
}

// play runs a sequence, and returns its length and the time that its nodes spend waiting. That tells
// apart the many orders of equal length. Early waits weigh more, because later ones may not come true.
func (t *timeline) play(problem *Problem, sequence []int) (length, waits time.Duration) {
	weight := 2 * len(sequence)
	for at, i := range sequence {
		waits += t.add(&problem.Nodes[i], problem.Service) * time.Duration(weight-at)
	}
	return slices.Max(t.slots), waits / time.Duration(max(weight, 1))
}

// Queues follows the budgets alone, for a caller that knows when each node starts.
type Queues struct{ timeline *timeline }

// NewQueues begins with every place free.
func NewQueues(budgets []Budget) *Queues { return &Queues{newTimeline(&Problem{Budgets: budgets})} }

// Serve queues a node's pods from a time on, and returns when the last is evicted and when all are replaced.
func (q *Queues) Serve(node *Node, from time.Duration) (evicted, replaced time.Duration) {
	t := q.timeline
	evicted = t.serve(node, from)
	for _, b := range node.Budgets {
		replaced = max(replaced, slices.Max(t.places[t.queues[b].from:t.queues[b].to]))
	}
	return evicted, max(evicted, replaced)
}
