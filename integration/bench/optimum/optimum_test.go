package optimum

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

const s = time.Second

func small(slots int, workloads []Workload, nodes ...[]int) *Roll {
	return &Roll{Workloads: workloads, Nodes: nodes, Slots: slots, Room: 9, Start: 2 * s, Stop: s, Work: 2 * s}
}

func TestRollsWhoseShortestLengthIsKnown(t *testing.T) {
	t.Parallel()
	one, wide := Workload{Width: 1}, Workload{Width: 2}
	for name, c := range map[string]struct {
		roll          *Roll
		bound, length time.Duration
	}{
		"nothing waits":            {small(1, []Workload{one, one}, []int{0}, []int{1}), 6 * s, 6 * s},
		"an empty node goes first": {small(1, []Workload{one}, []int{0}, nil), 5 * s, 5 * s},
		// Both pods leave in the second round, wherever they began.
		"the first round moves no pod for good": {small(1, []Workload{one}, []int{0}, []int{0}), 8 * s, 8 * s},
		"a wide budget lets both go together":   {small(1, []Workload{wide}, []int{0}, []int{0}), 6 * s, 6 * s},
		"a stateful pod waits for its predecessor": {
			small(1, []Workload{{Width: 1, Stateful: true}}, []int{0}, []int{0}), 8 * s, 9 * s,
		},
	} {
		if bound, best := c.roll.Bound(), c.roll.Search(200).Length(); bound != c.bound || best != c.length {
			t.Errorf("%s: the bound is %s and the best takes %s, want %s and %s", name, bound, best, c.bound, c.length)
		}
	}
}

func TestNoScheduleBeatsTheBound(t *testing.T) {
	t.Parallel()
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		r := small(1+random.IntN(3), nil)
		r.Start, r.Room = time.Duration(1+random.IntN(5))*s, 99
		r.Nodes = make([][]int, r.Slots*(2+random.IntN(3)))
		for w := range 2 + random.IntN(5) {
			r.Workloads = append(r.Workloads, Workload{Width: 1 + random.IntN(2), Stateful: random.IntN(3) == 0})
			for _, node := range random.Perm(len(r.Nodes))[random.IntN(len(r.Nodes)):] {
				r.Nodes[node] = append(r.Nodes[node], w)
			}
		}
		best := r.Search(300)
		if best == nil || best.Length() < r.Bound() {
			t.Errorf("seed %d: the bound is %s, and the best schedule %v", seed, r.Bound(), best)
		}
	}
}

func TestCheckFindsEachBrokenRule(t *testing.T) {
	t.Parallel()
	for want, breakIt := range map[string]func(*Roll, Schedule){
		"evicted before the node is out": func(_ *Roll, v Schedule) { v[1].From += s },
		"too many pods":                  func(r *Roll, _ Schedule) { r.Room = 1 },
		"not its pods":                   func(_ *Roll, v Schedule) { v[1].Evictions = v[1].Evictions[:1] },
		"too soon":                       func(_ *Roll, v Schedule) { v[1].To -= s },
		"no slot":                        func(_ *Roll, v Schedule) { v[0].To += s },
		"breaks the budget":              func(_ *Roll, v Schedule) { v[1].Evictions[1].Time -= s },
		"no finished node has room": func(_ *Roll, v Schedule) {
			v[0].Evictions[0].Onto, v[1].Evictions = Finished, v[1].Evictions[:1]
		},
		"no longer waits": func(_ *Roll, v Schedule) {
			v[0] = Visit{From: 0, To: 9 * s, Evictions: []Eviction{{0, 2 * s, 0}, {0, 4 * s, 1}}}
			v[1] = Visit{From: 9 * s, To: 14 * s, Evictions: []Eviction{{0, 9 * s, Finished}, {0, 11 * s, Finished}}}
		},
	} {
		r := small(1, []Workload{{Width: 1}}, []int{0}, []int{0})
		schedule := Schedule{
			{From: 0, To: 3 * s, Evictions: []Eviction{{0, 0, 1}}},
			{From: 3 * s, To: 8 * s, Evictions: []Eviction{{0, 3 * s, Finished}, {0, 5 * s, Finished}}},
		}
		if err := r.Check(schedule); err != nil {
			t.Fatal(err)
		}
		breakIt(r, schedule)
		if err := r.Check(schedule); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
