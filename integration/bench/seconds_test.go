package bench

import "time"

// reportSeconds says where a roll's time went. Each part is the mean over the slots, so they add up to its length.
func (r *record) reportSeconds(c *column) {
	var toFirst, budgets, stopping, toWork, working, toUncordon, held, tail time.Duration
	for _, node := range r.fleet.nodes {
		from, to, work := r.on(node, "Cordoned")[0].Time, r.on(node, "Uncordoned")[0].Time, r.works[node]
		first, last, empty := from, from, from
		if evicted, gone := r.on(node, "PodEvicted"), r.on(node, "PodGone"); len(evicted) > 0 {
			first, last, empty = evicted[0].Time, evicted[len(evicted)-1].Time, gone[len(gone)-1].Time
		}
		toFirst += first.Sub(from)
		budgets += last.Sub(first)
		stopping += empty.Sub(last)
		toWork += work.start.Sub(empty)
		working += work.end.Sub(work.start)
		toUncordon += to.Sub(work.end)
		held += to.Sub(from)
	}
	uncordons := r.history.Changes().Matching("Uncordoned")
	for _, last := range uncordons[len(uncordons)-fleetSlots:] {
		tail += r.length() - last.Time.Sub(r.began)
	}
	part := func(name string, d time.Duration) { c.add("- "+name, "%.2f s", d.Seconds()/fleetSlots, "") }
	part("slot free, to cordon", fleetSlots*r.length()-held-tail)
	part("cordon to first eviction", toFirst)
	part("first to last eviction", budgets)
	part("last eviction, to pod gone", stopping)
	part("pod gone, to maintenance", toWork)
	part("maintenance", working)
	part("maintenance done, to uncordon", toUncordon)
	part("slot idle, with no node left", tail)
}
