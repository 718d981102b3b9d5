package order

import (
	"slices"
	"testing"
	"time"
)

// effort is what the planner spends on a free slot.
const effort = 4000

func solver(effort int) chooser {
	return func(problem *Problem) []int {
		sequence, _ := Solve(problem, effort)
		return sequence
	}
}

// compare rolls seeded random clusters, and returns each roll's length as a share of name order's.
func compare(seeds uint64, choose chooser) (shares []float64, mean float64) {
	for seed := range seeds {
		s := randomShape(seed)
		share := roll(s, seed, choose).Seconds() / roll(s, seed, byName).Seconds()
		shares, mean = append(shares, share), mean+share/float64(seeds)
	}
	return shares, mean
}

func TestBeatsNameOrderOnRandomWorkloads(t *testing.T) {
	t.Parallel()
	shares, mean := compare(20, solver(200))
	if mean > 0.93 || slices.Max(shares) > 1.03 {
		t.Errorf("rolls took %.3f of name order's time on average, want at most 0.93, and none over 1.03: %.2f", mean,
			shares)
	}
}

func TestSolve(t *testing.T) {
	t.Parallel()
	const s = time.Second
	one := Budget{Recovery: 10 * s, Width: 1}
	pods := func(budgets ...int) Node { return Node{Budgets: budgets, Pods: len(budgets)} }
	for name, c := range map[string]struct {
		problem Problem
		first   []int
		length  time.Duration
	}{
		"nodes that share a budget go apart": {
			Problem{
				Budgets: []Budget{one, one}, Nodes: []Node{pods(0), pods(0), pods(1), pods(1)}, Free: 2,
				Service: 10 * s,
			}, []int{0, 2}, 20 * s,
		},
		"a budget that is spent is left for later": {
			Problem{
				Budgets: []Budget{
					{Waits: []time.Duration{5 * s}, Recovery: 10 * s, Width: 1}, one,
				}, Nodes: []Node{pods(0), pods(1)}, Free: 1, Service: 5 * s,
			}, []int{1}, 10 * s,
		},
		"a node that has started is served first": {
			Problem{
				Budgets: []Budget{one, one}, Nodes: []Node{pods(0), pods(1)}, Busy: []Busy{{Node: pods(0)}}, Free: 1,
				Service: 10 * s,
			}, []int{1}, 20 * s,
		},
		"a wide budget lets pods go together": {
			Problem{
				Budgets: []Budget{{Recovery: 10 * s, Width: 3}}, Nodes: []Node{pods(0, 0, 0, 0)}, Free: 1, Service: s,
			}, []int{0}, 11 * s,
		},
		"a very wide budget that is spent still waits": {
			Problem{
				Budgets: []Budget{
					{Waits: slices.Repeat([]time.Duration{3 * s}, 50), Recovery: 10 * s, Width: 50},
				}, Nodes: []Node{pods(0)}, Free: 1, Service: s,
			}, []int{0}, 4 * s,
		},
		"the emptiest node goes first while its pods would move twice": {
			Problem{
				Budgets: []Budget{one}, Nodes: []Node{{Budgets: []int{0}, Pods: 9}, {Pods: 2}}, Free: 1, Service: s,
				Refilling: true,
			}, []int{1}, 2 * s,
		},
		"without budgets the order stays": {
			Problem{Nodes: []Node{{Pods: 9}, {Pods: 2}, {}}, Free: 2, Service: s}, []int{0, 1, 2}, 2 * s,
		},
	} {
		sequence, length := Solve(&c.problem, effort)
		if !slices.Equal(sequence[:len(c.first)], c.first) || length != c.length {
			t.Errorf("%s: got %v in %s, want it to start with %v and take %s", name, sequence, length, c.first,
				c.length)
		}
	}
}

// BenchmarkOrder reports lengths in simulated time, so they are the same on any machine.
func BenchmarkOrder(b *testing.B) {
	for b.Loop() {
		shares, mean := compare(100, solver(effort))
		b.ReportMetric(mean, "mean/name-order")
		b.ReportMetric(slices.Min(shares), "best/name-order")
		b.ReportMetric(slices.Max(shares), "worst/name-order")
	}
}
