package planner

import (
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const (
	// shutdownTime is how long a kubelet may go on renewing its Lease after its host was told to stop.
	shutdownTime = 15 * time.Second
	// noticeTime is how long Kubernetes may take to see that a node has died: the node controller's
	// grace period of 50 s, and a margin.
	noticeTime = time.Minute
	// A kubelet that stays up renews its Lease every renewalInterval, and with its jitter within renewalSpacing.
	renewalInterval = 10 * time.Second
	renewalSpacing  = 11 * time.Second
	// startupTime is how long a kubelet that has just booted may renew its Lease before it reports its boot ID.
	startupTime = 15 * time.Second
	// leaseInterval spaces out the readings of a Lease.
	leaseInterval = time.Second
)

// alive reports whether the task's Ready node is known to have outlived its actions. Ready alone does
// not show that, since a dead node keeps its last status until the node controller notices.
func (p *pass) alive(it *item) bool {
	if it.Alive.Since.IsZero() || it.Alive.BootID != it.node.BootID {
		if !p.showsLife(it) {
			return false
		}
		it.edit().Alive = maintenance.Alive{BootID: it.node.BootID, Since: p.now}
	}
	return true
}

func (p *pass) showsLife(it *item) bool {
	mayRestart := slices.ContainsFunc(it.steps(maintenance.PhaseMain, maintenance.PhaseAfterAction), func(step maintenance.Step) bool {
		return p.Rules.Actions[step.Action].Restarts() != maintenance.RestartsNever
	})
	rebooted := it.Run.BootID != "" && it.node.BootID != it.Run.BootID
	return !mayRestart || rebooted || p.leaseShowsLife(it)
}

// leaseShowsLife compares readings of the Lease with each other, and never with a clock: the node's own
// may be wrong, above all just after a boot.
func (p *pass) leaseShowsLife(it *item) bool {
	effect, subject := ReadLease{Node: it.Node}, nodeSubject(it.Node)
	outcome, from := p.Outcomes[effect.Key()], it.StageTime.Add(shutdownTime)
	read := !outcome.Start.Before(it.StageTime)
	switch {
	case read && outcome.Lease.Missing:
		return true
	case read && !outcome.RenewedAfter.Before(from):
		until := outcome.Resumed.Add(startupTime)
		if p.reached(until) {
			return true
		}
		it.wait(p.blocker(maintenance.AwaitingHeartbeat, subject,
			"Node %s renews its Lease again after a break, so its status may be from before a reboot. "+
				"It counts as alive once it has a new boot ID, or at %s.", it.Node, maintenance.Stamp(until)))
		return false
	case read && outcome.Lease.Forbidden:
		until := it.StageTime.Add(noticeTime)
		if p.reached(until) {
			return true
		}
		it.wait(p.blocker(maintenance.AwaitingHeartbeat, subject,
			"Node %s has to stay Ready until %s, by when Kubernetes would have noticed its death. "+
				"The right to get Leases in kube-node-lease shortens this wait.", it.Node, maintenance.Stamp(until)))
		return false
	case read && outcome.Error != "":
		it.wait(p.readFailure(subject, outcome.Error))
		p.askAgain(effect)
		return false
	}
	it.wait(p.blocker(maintenance.AwaitingHeartbeat, subject,
		"Node %s is Ready, but so is a node that has just died. It counts as alive once it has a new boot ID, or renews "+
			"its Lease after %s. An action with restartsNode NEVER skips this wait.", it.Node, maintenance.Stamp(from)))
	if !read || p.reached(from) && p.reached(outcome.End.Add(leaseInterval)) {
		p.ask(effect)
	}
	return false
}

// awaitsLife reports whether the unit lacks only signs of life, and these may still come. However short
// verify.timeout is, it does not cut them off.
func (p *pass) awaitsLife(u unit) bool {
	other := func(b maintenance.Blocker) bool {
		return b.Reason != maintenance.AwaitingHeartbeat && b.Reason != maintenance.WaitingForGroup
	}
	return !slices.ContainsFunc(u, func(it *item) bool { return slices.ContainsFunc(it.waits, other) }) &&
		!p.reached(u[0].StageTime.Add(noticeTime+shutdownTime))
}
