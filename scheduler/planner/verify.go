package planner

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// verify waits for the unit's nodes to pass their checks and for its gates, up to the timeout.
func (p *pass) verify(u unit) {
	spec := u[0].lane.spec
	var passed unit
	healthy := p.all(u, func(it *item) bool {
		ok := p.verified(it)
		if ok {
			passed = append(passed, it)
		}
		return ok
	})
	var since time.Time
	for _, it := range passed {
		since = recurrence.Later(since, it.HealthySince)
	}
	if healthy && p.gatesOpen(u, since) {
		p.moveAll(u, u[0].afterChecking())
		return
	}
	// Only a named cause fails a task, never a reading that is still on its way.
	explained := slices.ContainsFunc(u, func(it *item) bool { return len(it.waits) > 0 })
	timeout := cmp.Or(spec.Verify.Timeout, maintenance.DefaultVerifyTimeout)
	if !p.reached(u[0].StageTime.Add(timeout+spec.Verify.MinReady)) || !explained || p.awaitsLife(u) {
		return
	}
	// The sound nodes of a group go back to work, unless that would pass over a gate or a step.
	spare := !healthy && len(spec.StepsIn(maintenance.PhaseAfterVerify)) == 0
	if spare && len(passed) > 0 {
		spare, _ = p.closedGates(passed, since)
	}
	for _, it := range u {
		if spare && slices.Contains(passed, it) {
			p.end(it, &ending{outcome: maintenance.TaskSucceeded})
			continue
		}
		e := failure("Verification did not pass within %s. %s", timeout, summarize(it.waits))
		e.strike = true
		p.end(it, e)
	}
}

// verified reports whether the node has passed its checks for long enough, as a live look confirms.
func (p *pass) verified(it *item) bool {
	if it.retires() {
		return p.retired(it)
	}
	if p.Inventory == nil {
		it.edit().HealthySince = time.Time{}
		if it.Kind != maintenance.NodeTask {
			it.wait(p.unseen()...)
		}
		return false
	}
	alive := it.Kind != maintenance.NodeTask || it.node != nil && it.node.Ready && p.alive(it)
	if problems := p.problems(it); len(problems) > 0 {
		it.edit().HealthySince = time.Time{}
		it.waits = nil
		it.wait(problems...)
		return false
	}
	if it.HealthySince.IsZero() {
		it.edit().HealthySince = p.now
	}
	if !alive {
		return false
	}
	until := it.HealthySince.Add(it.lane.spec.Verify.MinReady)
	if !p.reached(until) {
		it.wait(p.blocker(maintenance.CheckNotMet, it.Name(), "The checks pass, and have to keep passing until %s.", maintenance.Stamp(until)))
		return false
	}
	// The look's node goes into the cache, so the checks above have seen it by the time that it is here.
	look := p.look(it, recurrence.Later(until, it.Alive.Since))
	return look != nil && p.shows(it) && (it.node == nil || len(p.missingDaemons(it, look.Pods)) == 0)
}

// oldServer says that the API server does not report the version that the window names, or is nil.
func (p *pass) oldServer(it *item) []maintenance.Blocker {
	want := it.lane.window.ServerVersion()
	if want == "" || it.Undoes() {
		return nil
	}
	last := p.Outcomes[p.lookAt(it).Key()].Look
	if last == nil || maintenance.VersionFits(last.ServerVersion, want) || maintenance.Newer(last.ServerVersion, want) {
		return nil
	}
	p.look(it, it.StageTime)
	return []maintenance.Blocker{p.blocker(maintenance.CheckNotMet, p.clusterSubject(),
		"The API server of cluster %s reports %s, not %s. The task succeeds once it does.", p.Cluster.ID, last.ServerVersion, want)}
}

func (p *pass) problems(it *item) []maintenance.Blocker {
	if it.Kind != maintenance.NodeTask {
		return p.oldServer(it)
	}
	subject := nodeSubject(it.Node)
	if it.node == nil {
		return []maintenance.Blocker{p.blocker(maintenance.NodeMissing, subject, "Node %s is not registered. It is adopted if it comes back under its name.", it.Node)}
	}
	if p.untouchable(it.node) {
		return []maintenance.Blocker{*p.contested(it)}
	}
	if !it.node.Ready {
		return []maintenance.Blocker{p.blocker(maintenance.NodeNotReady, subject, "%s", strings.TrimSpace("Node "+it.Node+" is not Ready. "+it.node.NotReadyMessage))}
	}
	var unmet []string
	for _, check := range checks {
		if problem := check(p, it, &it.lane.spec.Verify); problem != "" {
			unmet = append(unmet, problem)
		}
	}
	if len(unmet) == 0 {
		return nil
	}
	return []maintenance.Blocker{p.blocker(maintenance.CheckNotMet, subject, "Node %s does not pass: %s.", it.Node, strings.Join(unmet, "; "))}
}

// summarize joins the messages of the first few blockers.
func summarize(blockers []maintenance.Blocker) string {
	var messages []string
	for _, blocker := range blockers[:min(len(blockers), 3)] {
		messages = append(messages, blocker.Message)
	}
	return strings.Join(messages, " ")
}
