package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/drain"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// A preflight is stored and sent whole, so its lists are bounded.
const (
	maxFindings  = 200
	maxNamedPods = 2000
	// maxSampled is the most tasks whose logins a preflight tries.
	maxSampled = 16
)

// Preflight reports what a window would meet if it started now. It runs the planner's own checks and its own choice of
// order. Snapshot.Work may hold the window itself and any others, and Snapshot.Outcomes those of its Logins.
func Preflight(s *Snapshot, w *maintenance.Window, now time.Time) *maintenance.Preflight {
	// A window that has not begun holds nothing, and so makes no difference.
	var others []*maintenance.Work
	for _, work := range s.Work {
		if !work.Share.BeginTime.IsZero() && work.Window.ID != w.ID {
			others = append(others, work)
		}
	}
	trial := withTrial(*s, others, w)
	if trial.Inventory == nil {
		trial.Unseen = cmp.Or(trial.Unseen, s.Cluster.Status.Error, "it did not answer")
	}
	f := &preflight{planning: begin(trial, now), report: &maintenance.Preflight{Cluster: s.Cluster.ID}}
	f.window = f.Windows[len(others)]
	f.add(true, "", f.judge.Standstill(f.window)...)
	f.checkDeprecations()
	if !f.Blind && s.Cluster.Status.Version != "" {
		f.add(true, "", f.judge.BadVersion(f.window))
	}
	f.checkLogins()
	if !f.Blind && w.Spec.ChangeType.WorksOnNodes() {
		f.walkNodes()
	}
	if f.omitted > 0 {
		f.report.Findings = append(f.report.Findings, maintenance.Finding{
			Reason: maintenance.MoreFindings, Message: fmt.Sprintf("%d more findings are not shown.", f.omitted),
		})
	}
	return f.report
}

type preflight struct {
	*planning
	window *pass.Window
	// report outlives the pass, which a pointer into this struct would keep in memory.
	report  *maintenance.Preflight
	omitted int
}

// add makes findings of the blockers that are not nil.
func (f *preflight) add(blocking bool, node string, blockers ...*maintenance.Blocker) {
	for _, b := range blockers {
		switch {
		case b == nil:
		case len(f.report.Findings) == maxFindings:
			f.omitted++
		default:
			f.report.Findings = append(f.report.Findings, maintenance.Finding{
				Blocking: blocking, Reason: b.Reason, Message: b.Message, Subject: b.Subject, Node: node,
			})
		}
	}
}

// Logins lists those that a preflight of the window would like to have tried. Of many nodes it takes a sample that is
// spread over their names, and so over their pools.
func Logins(s *Snapshot, w *maintenance.Window) (logins []effect.ProbeLogin) {
	if !slices.ContainsFunc(w.Spec.AllSteps(), func(step maintenance.Step) bool {
		return s.Rules.Actions[step.Action] != nil && s.Rules.Actions[step.Action].Traits().LogsIn
	}) {
		return nil
	}
	p := begin(withTrial(*s, nil, w), time.Time{})
	tasks := p.Windows[0].Tasks
	for i, n := 0, min(len(tasks), maxSampled); i < n; i++ {
		logins = append(logins, p.judge.Logins.Needed(tasks[i*len(tasks)/n])...)
	}
	return logins
}

// checkLogins says how much is not known. What a node's login met is among that node's blockers.
func (f *preflight) checkLogins() {
	tried := map[string]bool{}
	for _, t := range f.window.Tasks {
		if !t.OnNode() {
			f.add(true, "", f.judge.Logins.Obstacle(t))
		}
		for _, login := range f.judge.Logins.Needed(t) {
			tried[login.Host.Node] = tried[login.Host.Node] || f.Outcome(login).Effect != nil
		}
	}
	all := len(tried)
	if maps.DeleteFunc(tried, func(_ string, was bool) bool { return !was }); len(tried) < all {
		f.add(false, "", f.Blocker(maintenance.LoginsSampled, f.window.Name(),
			"The login was tried on %d of %d nodes. Each is tried before its turn, and is not cordoned if that fails.",
			len(tried), all))
	}
}

func (f *preflight) walkNodes() {
	var free, blocked pass.Unit
	for _, t := range f.window.Tasks {
		if t.Sight != pass.Seen {
			continue
		}
		blockers := f.judge.NodeObstacles(t)
		if f.add(true, t.Node, blockers...); len(blockers) > 0 {
			blocked = append(blocked, t)
		} else {
			free = append(free, t)
		}
	}
	if len(free)+len(blocked) == 0 {
		f.add(false, "", f.Blocker(maintenance.NoNodesMatch, f.Cluster.Name(),
			"No node of cluster %s matches at present.", f.Cluster.ID))
		return
	}
	atOnce := f.rollout.Arrange(f.window, free)
	tasks, preview := slices.Concat(free, blocked), drain.NewPreview(f.drainer.Pods)
	budgets, guarded := f.rollout.Guards(f.window, tasks)
	f.report.Budgets = budgets
	harms := make([][]*maintenance.Blocker, len(tasks))
	for i, t := range tasks {
		pods, stalls, harm := preview.Node(t)
		criteria := t.Criteria()
		node := maintenance.PreflightNode{
			Name: t.Node, PodCount: len(pods), Budgets: guarded[i].Budgets, Blocked: i >= len(free),
		}
		for _, pod := range pods {
			if preview.ReplacesFirst(&criteria, pod) {
				node.Replacing = max(node.Replacing, min(pod.StartUp, drain.MaxStartUp))
			}
			if f.report.PodsToMove++; f.report.PodsToMove <= maxNamedPods {
				node.Pods = append(node.Pods, pod.Key())
			}
		}
		f.add(false, t.Node, stalls...)
		f.report.Nodes, harms[i] = append(f.report.Nodes, node), harm
	}
	f.checkRoom(free, atOnce)
	f.checkCommonHours(tasks)
	// These come last, since a cluster can have enough of them to crowd out what would stall the window.
	for i, t := range tasks {
		f.add(false, t.Node, harms[i]...)
	}
}

// checkRoom tries each batch of nodes that would be out together.
func (f *preflight) checkRoom(tasks pass.Unit, atOnce int) {
	for u := range slices.Chunk(tasks, atOnce) {
		if len(f.report.Findings) == maxFindings {
			return
		}
		homeless := map[string][]*maintenance.Blocker{}
		for _, blocker := range f.drainer.Homeless(u, nil) {
			homeless[blocker.Node] = append(homeless[blocker.Node], blocker)
		}
		for _, t := range u {
			// A window that waits for room takes fewer nodes at once, so only a node that does not fit alone is
			// blocked.
			blocking := len(homeless[t.Node]) > 0 && t.Criteria().WaitForRoom &&
				(f.window.Course.Grouped || len(f.drainer.Homeless(pass.Unit{t}, nil)) > 0)
			if f.add(blocking, t.Node, homeless[t.Node]...); blocking {
				f.report.Nodes[slices.Index(tasks, t)].Blocked = true
			}
		}
	}
}
