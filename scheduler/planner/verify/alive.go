package verify

import (
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

const (
	// shutdownTime is how long a kubelet may go on renewing its Lease after its host was told to stop.
	shutdownTime = 15 * time.Second
	// noticeTime is how long Kubernetes may take to see that a node has died: the node controller's grace period of
	// 50 s, and a margin.
	noticeTime = time.Minute
	// startupTime is how long a kubelet that has just booted may renew its Lease before it reports its boot ID.
	startupTime = 15 * time.Second
	// leaseInterval spaces out the readings of a Lease.
	leaseInterval = time.Second
)

// alive reports whether the task's Ready node is known to have outlived its actions. Ready alone does not show that,
// since a dead node keeps its last status until the node controller notices.
func (v *Verifier) alive(t *pass.Task) bool {
	boot := t.Observed.BootID
	if !t.Alive.Since.IsZero() && t.Alive.BootID == boot {
		return true
	}
	mayRestart := false
	for i, step := range t.Steps(maintenance.PhaseMain, maintenance.PhaseAfterAction) {
		mayRestart = mayRestart ||
			!slices.Contains(t.LeftOut, i) && v.Rules.Actions[step.Action].Restarts() != maintenance.RestartsNever
	}
	if rebooted := t.Run.BootID != "" && boot != t.Run.BootID; mayRestart && !rebooted && !v.leaseShowsLife(t) {
		return false
	}
	t.Edit().Alive = maintenance.Alive{BootID: boot, Since: v.Now}
	return true
}

// leaseShowsLife compares readings of the Lease with each other, and never with a clock: the node's own may be wrong,
// above all just after a boot.
func (v *Verifier) leaseShowsLife(t *pass.Task) bool {
	reading, from := effect.ReadLease{Node: t.Node}, t.StageTime.Add(shutdownTime)
	block := func(format string, at time.Time) {
		t.Blockf(maintenance.AwaitingHeartbeat, t.Subject(), format, t.Node, maintenance.Stamp(at))
	}
	outwait := func(until time.Time, format string) bool {
		if !v.Reached(until) {
			block(format, until)
		}
		return v.Reached(until)
	}
	outcome := v.Outcome(reading)
	read := !outcome.Start.Before(t.StageTime)
	switch {
	case !read:
	case outcome.Lease.Missing:
		return true
	case !outcome.RenewedAfter.Before(from):
		return outwait(outcome.Resumed.Add(startupTime), "Node %s renews its Lease again after a break, so its status "+
			"may be from before a reboot. It counts as alive once it has a new boot ID, or at %s.")
	case outcome.Lease.Forbidden:
		return outwait(t.StageTime.Add(noticeTime),
			"Node %s has to stay Ready until %s, by when Kubernetes would have noticed its death. "+
				"The right to get Leases in kube-node-lease shortens this wait.")
	case outcome.Error != "":
		t.Read(reading)
		return false
	}
	block("Node %s is Ready, but so is a node that has just died. It counts as alive once it has a new boot ID, or "+
		"renews its Lease after %s. An action with restartsNode NEVER skips this wait.", from)
	if !read || v.Reached(from) && v.Reached(outcome.End.Add(leaseInterval)) {
		v.Ask(reading)
	}
	return false
}

// AwaitsLife reports whether the unit lacks only signs of life, and these may still come. However short verify.timeout
// is, it does not cut them off.
func (v *Verifier) AwaitsLife(u pass.Unit) bool {
	other := func(b maintenance.Blocker) bool {
		return b.Reason != maintenance.AwaitingHeartbeat && b.Reason != maintenance.WaitingForGroup
	}
	return !u.Any(func(t *pass.Task) bool { return slices.ContainsFunc(t.Blocked, other) }) &&
		!v.Reached(u[0].StageTime.Add(noticeTime+shutdownTime))
}
