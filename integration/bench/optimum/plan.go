package optimum

import (
	"slices"
	"time"
)

// plan is the choices from which a schedule follows.
type plan struct {
	// order is that in which nodes take slots, and are served by the budgets.
	order []int
	// onto has, for each node and each of its pods, where the replacement goes if no node has finished by then.
	onto [][]int
	// patient nodes evict each pod as late as costs them nothing, which leaves its budget to others until then.
	patient []bool
}

// builder turns plans into schedules, and keeps its memory from one to the next.
type builder struct {
	*Roll
	schedule Schedule
	slots    []time.Duration
	// taken has, for each workload and each pod that it can spare, the times of evictions in ascending order.
	taken [][][]time.Duration
}

func newBuilder(r *Roll) *builder {
	b := &builder{Roll: r, schedule: make(Schedule, len(r.Nodes)), slots: make([]time.Duration, r.Slots)}
	for _, w := range r.Workloads {
		b.taken = append(b.taken, make([][]time.Duration, w.Width))
	}
	return b
}

// build returns a schedule that holds until the next call. It may put too many pods on a node.
func (b *builder) build(p *plan) Schedule {
	clear(b.slots)
	for _, lanes := range b.taken {
		for i := range lanes {
			lanes[i] = lanes[i][:0]
		}
	}
	for node, pods := range b.Nodes {
		visit := &b.schedule[node]
		visit.Evictions = visit.Evictions[:0]
		for _, w := range pods {
			visit.Evictions = append(visit.Evictions, Eviction{Workload: w, Onto: Finished})
		}
	}
	for at, node := range p.order {
		if at == b.Slots {
			b.landFirstPods(p)
		}
		b.serve(&b.schedule[node], p.patient[node])
	}
	return b.schedule
}

// landFirstPods places the replacements that are made before any node has finished.
func (b *builder) landFirstPods(p *plan) {
	first, finished := p.order[:b.Slots], slices.Min(b.slots)
	for _, node := range first {
		for i := range b.schedule[node].Evictions {
			e := &b.schedule[node].Evictions[i]
			if e.Time+b.creation(e.Workload) >= finished {
				continue
			}
			if e.Onto = p.onto[node][i]; slices.Contains(first, e.Onto) {
				e.Onto = p.order[len(p.order)-1]
			}
			host := &b.schedule[e.Onto]
			host.Evictions = append(host.Evictions, Eviction{Workload: e.Workload, Onto: Finished})
		}
	}
}

// serve gives a node the first free slot, and each of its pods the first gap in its budget.
func (b *builder) serve(visit *Visit, patient bool) {
	slot := slices.Index(b.slots, slices.Min(b.slots))
	visit.From, visit.To = b.slots[slot], b.slots[slot]+b.Work
	for i := range visit.Evictions {
		e := &visit.Evictions[i]
		e.Time = b.take(e.Workload, visit.From)
		visit.To = max(visit.To, e.Time+b.service())
	}
	b.slots[slot] = visit.To
	if patient {
		for i := len(visit.Evictions) - 1; i >= 0; i-- {
			b.putOff(&visit.Evictions[i], visit.To-b.service())
		}
	}
}

// take books the earliest eviction that a workload allows from a time on.
func (b *builder) take(workload int, from time.Duration) (earliest time.Duration) {
	lanes, recovery := b.taken[workload], b.recovery(workload)
	var best, place int
	for lane, times := range lanes {
		t, at := from, 0
		for ; at < len(times) && times[at] < t+recovery; at++ {
			t = max(t, times[at]+recovery)
		}
		if lane == 0 || t < earliest {
			best, place, earliest = lane, at, t
		}
		if t == from {
			break
		}
	}
	lanes[best] = slices.Insert(lanes[best], place, earliest)
	return earliest
}

// putOff moves a booked eviction towards a limit, as far as the next one allows.
func (b *builder) putOff(e *Eviction, limit time.Duration) {
	for _, times := range b.taken[e.Workload] {
		if at := slices.Index(times, e.Time); at >= 0 {
			if at+1 < len(times) {
				limit = min(limit, times[at+1]-b.recovery(e.Workload))
			}
			times[at], e.Time = limit, limit
			return
		}
	}
}
