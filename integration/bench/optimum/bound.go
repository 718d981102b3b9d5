package optimum

import (
	"slices"
	"sort"
	"time"
)

// Bound returns a length that no schedule beats.
func (r *Roll) Bound() time.Duration { return max(r.boundBySlots(), r.boundByRounds()) }

// boundBySlots shares out the time that each node would take if it had every budget to itself.
func (r *Roll) boundBySlots() time.Duration {
	var sum, longest time.Duration
	for _, pods := range r.Nodes {
		alone, seen := r.Work, map[int]int{}
		for _, w := range pods {
			alone = max(alone, time.Duration(seen[w]/r.Workloads[w].Width)*r.recovery(w)+r.service())
			seen[w]++
		}
		sum, longest = sum+alone, max(longest, alone)
	}
	return max(sum/time.Duration(r.Slots), longest)
}

// boundByRounds holds where the nodes fill whole rounds of the slots, and each has a pod. In a roll that is less than
// one service longer than those rounds, every slot then serves one node a round. So a round's evictions fall between
// its earliest start and that start plus the roll's excess. The bound has the least excess that lets every pod go.
func (r *Roll) boundByRounds() time.Duration {
	if len(r.Nodes)%r.Slots != 0 || slices.ContainsFunc(r.Nodes, func(pods []int) bool { return len(pods) == 0 }) {
		return 0
	}
	rounds, replicas := len(r.Nodes)/r.Slots, make([]int, len(r.Workloads))
	for _, w := range slices.Concat(r.Nodes...) {
		replicas[w]++
	}
	excess := sort.Search(int(r.service()), func(excess int) bool {
		for w, n := range replicas {
			if r.lastMoves(w, rounds, time.Duration(excess)) < n {
				return false
			}
		}
		return true
	})
	return time.Duration(rounds)*r.service() + time.Duration(excess)
}

// lastMoves is the most pods of a workload that can reach a finished node, which every pod has to do once.
func (r *Roll) lastMoves(workload, rounds int, excess time.Duration) (moves int) {
	// No node is finished before one service has passed.
	next := r.service() - r.creation(workload)
	for round := range rounds {
		opens := time.Duration(round) * r.service()
		for next = max(next, opens); next <= opens+excess; next += r.recovery(workload) {
			moves += r.Workloads[workload].Width
		}
	}
	return moves
}
