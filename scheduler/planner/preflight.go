package planner

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// A preflight is stored and sent whole, so its lists are bounded.
const (
	maxFindings  = 200
	maxNamedPods = 2000
)

// Preflight reports what a window would meet if it started now. It runs the planner's own checks and
// its own choice of order. Snapshot.Work may hold the window itself and any others.
func Preflight(s *Snapshot, w *maintenance.Window, now time.Time) *maintenance.Preflight {
	trial := *s
	trial.Work = slices.DeleteFunc(slices.Clone(s.Work), func(work *maintenance.Work) bool { return work.Window.ID == w.ID })
	tasks := Resolve(w, s.Cluster.ID, s.Inventory)
	trial.Work = append(trial.Work, &maintenance.Work{Window: w, Share: &maintenance.Share{Cluster: s.Cluster.ID}, Tasks: tasks})
	if trial.Inventory == nil && trial.Unseen == "" {
		trial.Unseen = "it did not answer"
		if s.Cluster.Status.Error != "" {
			trial.Unseen = s.Cluster.Status.Error
		}
	}
	p := newPass(&trial, now)
	f := &preflight{pass: p, lane: p.lanes[len(p.lanes)-1], report: &maintenance.Preflight{Cluster: s.Cluster.ID}, seen: map[string]bool{}}
	for _, blocker := range p.standstill(f.lane) {
		f.add(blocker, "", true)
	}
	f.checkDeprecations()
	if p.Inventory != nil && s.Cluster.Status.Version != "" {
		f.checkSkew()
	}
	if p.Inventory != nil && w.Spec.ChangeType.WorksOnNodes() {
		f.walkNodes()
	}
	if f.omitted > 0 {
		f.report.Findings = append(f.report.Findings, maintenance.Finding{Reason: maintenance.MoreFindings, Message: fmt.Sprintf("%d more findings are not shown.", f.omitted)})
	}
	return f.report
}

type preflight struct {
	*pass
	lane *lane
	// report outlives the pass, which a pointer into this struct would keep in memory.
	report *maintenance.Preflight
	// seen has the subjects that have been warned about once, which is enough for a budget.
	seen    map[string]bool
	omitted int
	// harms are listed last, since a cluster can have enough of them to crowd out what would stall the window.
	harms []maintenance.Blocker
}

func (f *preflight) add(blocker maintenance.Blocker, node string, blocking bool) {
	if len(f.report.Findings) == maxFindings {
		f.omitted++
		return
	}
	f.report.Findings = append(f.report.Findings, maintenance.Finding{Blocking: blocking, Reason: blocker.Reason, Message: blocker.Message, Subject: blocker.Subject, Node: node})
}

func (f *preflight) walkNodes() {
	l := f.lane
	var free, blocked []*item
	for _, it := range l.items {
		if it.node == nil {
			continue
		}
		obstacles := f.obstacles(it)
		for _, blocker := range obstacles {
			f.add(blocker, it.Node, true)
		}
		if len(obstacles) > 0 {
			blocked = append(blocked, it)
		} else {
			free = append(free, it)
		}
	}
	if len(free)+len(blocked) == 0 {
		f.add(f.blocker(maintenance.NoNodesMatch, f.clusterSubject(), "No node of cluster %s matches at present.", f.Cluster.ID), "", false)
		return
	}
	q := f.measure(l)
	for rest := free; len(rest) > 0; rest = rest[min(len(rest), horizon):] {
		effort := 0
		if len(rest) == len(free) {
			effort = searchEffort
		}
		_, length := f.arrange(q, rest[:min(len(rest), horizon)], effort)
		f.report.Estimate += length
	}
	if rounds := (len(free) + q.slots - 1) / q.slots; q.slots > horizon && rounds > 0 {
		// The nodes were weighed a horizon at a time, but more than that go at once.
		f.report.Estimate = f.report.Estimate * time.Duration(rounds) / time.Duration((len(free)+horizon-1)/horizon)
	}
	f.report.Estimate = f.report.Estimate.Round(timeGrain)
	for i, it := range slices.Concat(free, blocked) {
		f.describeNode(it, i >= len(free))
	}
	f.checkRoom(free, q.slots)
	f.checkTime()
	for _, harm := range f.harms {
		f.add(harm, harm.Node, false)
	}
}

func (f *preflight) describeNode(it *item, blocked bool) {
	spec := f.drainSpec(it)
	pods := f.movers(it, &spec)
	node := maintenance.PreflightNode{Name: it.Node, PodCount: len(pods), Blocked: blocked}
	for _, pod := range pods {
		if f.report.PodsToMove++; f.report.PodsToMove <= maxNamedPods {
			node.Pods = append(node.Pods, pod.Key())
		}
		f.checkBudget(it, pod, &spec)
		f.checkHarm(it, pod, &spec)
	}
	for _, pod := range f.Inventory.PodsOn(it.Node) {
		if it.drains() && f.fateOf(it, pod, &spec) == awaited {
			f.add(f.blocker(maintenance.WaitingForPod, pod.Subject(), "Pod %s would be left to finish by itself, for up to %s, since %s.", pod.Key(), spec.WaitTimeout, f.whyAwaited(pod, &spec)), it.Node, false)
		}
	}
	f.report.Nodes = append(f.report.Nodes, node)
}

// checkBudget warns of a budget that allows nothing. A dry-run eviction could not tell, since it spends nothing.
func (f *preflight) checkBudget(it *item, pod *inventory.Pod, spec *maintenance.Criteria) {
	budget := f.budgetOf(pod, spec)
	if budget == nil || budget.Allowed > 0 || budget.Stale || f.seen[budget.Subject()] {
		return
	}
	f.seen[budget.Subject()] = true
	blocker := f.overBudget(pod, budget)
	if spec.ReplaceFirst && budget.Unsatisfiable() && pod.Deployment() != "" {
		blocker = f.blocker(maintenance.ReplacementPending, "", "PodDisruptionBudget %s allows no disruption, so pod %s would be replaced first. "+
			"That is declined, and the drain times out, if its Deployment has the strategy Recreate.", budget.Key(), pod.Key())
	}
	blocker.Subject = budget.Subject()
	f.add(blocker, it.Node, false)
}

// checkHarm warns, once for each workload, of an eviction that nothing would hold back and that its owners may mind.
func (f *preflight) checkHarm(it *item, pod *inventory.Pod, spec *maintenance.Criteria) {
	key := pod.Namespace + "/" + cmp.Or(pod.Workload, pod.Name)
	if pod.RunsToEnd || f.seen[key] || spec.ReplaceFirst && f.indispensable(pod) {
		return
	}
	f.seen[key] = true
	if pod.NotSafeToEvict && !spec.IgnoreDoNotDisrupt {
		f.harms = append(f.harms, f.harm(it, maintenance.NotSafeToEvict, pod,
			"is annotated as not safe to evict, but never ends by itself, so it would be evicted. To hold the drain for it, add it to drain.waitFor."))
	}
	if pod.Workload != "" && pod.Ready && f.impliedFor(key).Expected == 1 {
		way := "Run two replicas."
		if pod.Deployment() != "" {
			way = "Run two replicas, or set drain.replaceFirst."
		}
		f.harms = append(f.harms, f.harm(it, maintenance.SingleReplica, pod, "is the only ready one of "+pod.Workload+", which will be down while it moves. "+way))
	}
}

func (f *preflight) harm(it *item, reason maintenance.Reason, pod *inventory.Pod, text string) maintenance.Blocker {
	blocker := f.blocker(reason, pod.Subject(), "Pod %s %s", pod.Key(), text)
	blocker.Node = it.Node
	return blocker
}

// checkRoom tries each batch of nodes that would be out together.
func (f *preflight) checkRoom(items []*item, batch int) {
	for u := range slices.Chunk(items, max(batch, 1)) {
		if len(f.report.Findings) == maxFindings {
			return
		}
		homeless := f.homelessPods(u, nil)
		for _, it := range u {
			// A window that waits for room takes fewer nodes at once, so only a node that does not fit alone is blocked.
			blocking := f.drainSpec(it).WaitForRoom && len(homeless[it]) > 0 && (f.lane.spec.Together || len(f.homelessPods(unit{it}, nil)) > 0)
			for _, blocker := range homeless[it] {
				f.add(blocker, it.Node, blocking)
			}
			if blocking {
				f.report.Nodes[slices.Index(items, it)].Blocked = true
			}
		}
	}
}

func (f *preflight) checkTime() {
	spec := f.lane.spec
	if !spec.EndTime.IsZero() && f.report.Estimate > spec.EndTime.Sub(recurrence.Later(f.now, spec.StartTime)) {
		f.add(f.blocker(maintenance.NotEnoughTime, f.lane.window.Name(), "The drains alone would take about %s, which does not fit before the end at %s. Extend the window, or raise maxUnavailable.",
			f.report.Estimate, maintenance.Stamp(spec.EndTime)), "", false)
	}
}
