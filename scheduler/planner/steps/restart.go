package steps

import (
	"strings"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// CannotRestart says why one of the steps could not restart the node, or not be seen to. It is "" if all can.
func CannotRestart(rules *maintenance.Rules, steps []maintenance.Step, node *inventory.Node) string {
	for _, step := range steps {
		switch action := rules.Actions[step.Action]; {
		case action.Restarts() != maintenance.RestartsAlways:
		case action.Traits().RebootsFromPod && whyPodsCannotReboot(node) != "":
			return "the built-in reboot cannot restart node " + node.Name + ", since " + whyPodsCannotReboot(node)
		case node.BootID == "":
			return "node " + node.Name + " reports no boot ID, so its restart by " + step.Action + " could not be seen"
		}
	}
	return ""
}

// whyPodsCannotReboot knows the systems on which a privileged pod cannot have systemd reboot the host.
func whyPodsCannotReboot(node *inventory.Node) string {
	switch {
	case node.OS != "" && node.OS != "linux":
		return "it runs " + maintenance.Shorten(node.OS, 50) + " and not Linux"
	case strings.HasPrefix(node.OSImage, "Talos"):
		return "Talos has no systemctl and reboots only through its own API"
	case strings.HasPrefix(node.OSImage, "Bottlerocket"):
		return "Bottlerocket keeps privileged pods from commanding systemd and reboots through its own API"
	default:
		return ""
	}
}

// restarts reports whether the run of this action has to end the boot of the task's node.
func restarts(t *pass.Task, action *maintenance.Action) bool {
	return action.Restarts() == maintenance.RestartsAlways && t.OnNode() && t.Stage == maintenance.Acting &&
		!t.Retires()
}

// noteBoots gives a run that began with its nodes out of sight the first boots that it knows of. It reports whether
// all are known and stored, without which a restart could not be told from none.
func noteBoots(u pass.Unit) (known bool) {
	for _, t := range u {
		if t.Sight == pass.Seen && t.Run.BootID == "" {
			t.Edit().Run.BootID = t.Observed.BootID
		}
	}
	return !u.Any(func(t *pass.Task) bool { return t.Stored.Run.BootID == "" })
}

// restarted ends a run whose node has a new boot ID. The restart has ended whatever would have reported, but a kind
// that logs in can still fetch what the run left behind.
func (r *Runner) restarted(u pass.Unit, action *maintenance.Action) *maintenance.Result {
	if !u[0].Observed.Ready {
		return r.await(u, "The node has rebooted and is not Ready yet.")
	}
	if !action.Traits().LogsIn || r.Reached(u[0].Run.Deadline) {
		return &maintenance.Result{}
	}
	// The node may have come back with another address.
	if host := u[0].Observed.Host(); u[0].Run.Host != host {
		u[0].Edit().Run.Host = host
	}
	e := runEffect(u, action)
	e.Restarted = true
	if result := r.Outcome(e).Result; result != nil {
		return result
	}
	r.Result.Running[e.Key()] = true
	r.Ask(e)
	return r.await(u, "The node is back, and the run's output is being fetched.")
}

// goingDown blocks a step that runs on the node, or would take that new boot for its own, while the restart of an
// earlier one is still to come. It does so for as long as that earlier one was allowed to take.
func (r *Runner) goingDown(t *pass.Task, next maintenance.Step) bool {
	action := r.Rules.Actions[next.Action]
	if t.Stage != maintenance.Acting || t.StepsDone == 0 || t.Hold.EndingBoot == "" || action == nil {
		return false
	}
	back := t.Sight == pass.Seen && t.Observed.Ready && t.Observed.BootID != t.Hold.EndingBoot
	if !action.Traits().OnNode && !restarts(t, action) || back || r.Reached(t.Run.Deadline) {
		return false
	}
	t.Blockf(maintenance.ActionPending, "actions/"+next.Action,
		"The action %s runs once node %s is back from its restart, or at %s.",
		next.Action, t.Node, maintenance.Stamp(t.Run.Deadline))
	return true
}
