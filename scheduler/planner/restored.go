package planner

import (
	"maps"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/rules"
)

// afterRestore is the whole plan once the database has gone back in time. No task moves and nothing is written to the
// cluster, since what is stored may be long out of date, and the nodes' conditions are the evidence.
func (p *planning) afterRestore() *Result {
	blocker, result := rules.Restored(), &Result{}
	blocker.Since = p.Now
	for _, w := range p.Windows {
		if !slices.ContainsFunc(w.Share.Blockers, func(b maintenance.Blocker) bool {
			return b.Reason == blocker.Reason
		}) {
			w.Share.Blockers, w.Share.TaskBlockers = []maintenance.Blocker{*blocker}, nil
			p.Change.Windows = append(p.Change.Windows, maintenance.WindowChange{From: w.Stored, Share: new(w.Share)})
			result.Change = p.Change
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Inventory.Nodes)) {
		if p.marks.Unexplained(p.Inventory.Nodes[name]) {
			result.UnexplainedClaims = append(result.UnexplainedClaims, name)
		}
	}
	return result
}
