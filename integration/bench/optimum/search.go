package optimum

import (
	"math/rand/v2"
	"slices"
)

// LongSearch is the number of steps that the benchmarks allow.
const LongSearch = 3_000_000

const (
	// heat is how much worse a plan the search accepts at first, on average, as a part of a pod's start-up.
	heat = 0.35
	// stepsPerAttempt is how long one cooling lasts. A longer search starts afresh more often.
	stepsPerAttempt = 500_000
)

// Search anneals for a number of steps, and returns the shortest schedule that it met and [Roll.Check] accepts, or
// nil. It chooses the order of nodes, who gets a budget first, and where pods land. The result follows from the roll.
func (r *Roll) Search(steps int) (best Schedule) {
	b, random, bound := newBuilder(r), rand.New(rand.NewPCG(1, 1)), r.Bound()
	for ; steps > 0; steps -= stepsPerAttempt {
		p, length := r.anyPlan(random), min(steps, stepsPerAttempt)
		b.build(p)
		cost := b.cost()
		for step := range length {
			undo := p.change(random, r.Slots)
			s := b.build(p)
			if (best == nil || s.Length() < best.Length()) && r.Check(s) == nil {
				if best = s.clone(); best.Length() <= bound {
					return best
				}
			}
			slack := heat * float64(r.Start) * float64(length-step) / float64(length) * random.ExpFloat64()
			if tried := b.cost(); tried <= cost+slack {
				cost = tried
			} else {
				undo()
			}
		}
	}
	return best
}

// cost is that of the last schedule built. The end of every slot counts, which tells apart plans of equal length.
func (b *builder) cost() float64 {
	cost := slices.Max(b.slots)
	for _, end := range b.slots {
		cost += end
	}
	return float64(cost)
}

func (r *Roll) anyPlan(random *rand.Rand) *plan {
	p := &plan{order: random.Perm(len(r.Nodes)), patient: make([]bool, len(r.Nodes))}
	for _, pods := range r.Nodes {
		onto := make([]int, len(pods))
		for i := range onto {
			onto[i] = random.IntN(len(r.Nodes))
		}
		p.onto = append(p.onto, onto)
	}
	return p
}

// change alters one choice, and returns how to take that back.
func (p *plan) change(random *rand.Rand, slots int) (undo func()) {
	n := len(p.order)
	i, j := random.IntN(n), random.IntN(n)
	switch onto, kind := p.onto[p.order[i%slots]], random.IntN(10); {
	case kind < 4 && len(onto) > 0:
		pod := random.IntN(len(onto))
		old := onto[pod]
		onto[pod] = j
		return func() { onto[pod] = old }
	case kind < 5:
		undo = func() { p.patient[i] = !p.patient[i] }
	default:
		undo = func() { p.order[i], p.order[j] = p.order[j], p.order[i] }
	}
	// Either of these is its own inverse.
	undo()
	return undo
}

func (s Schedule) clone() Schedule {
	s = slices.Clone(s)
	for i := range s {
		s[i].Evictions = slices.Clone(s[i].Evictions)
	}
	return s
}
