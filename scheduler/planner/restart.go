package planner

import (
	"strings"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// CannotRestart says why one of the steps could not restart the node, or not be seen to. It is "" if all can.
func CannotRestart(rules *maintenance.Rules, steps []maintenance.Step, node *inventory.Node) string {
	for _, step := range steps {
		switch {
		case rules.Actions[step.Action].Restarts() != maintenance.RestartsAlways:
		case step.Action == maintenance.ActionReboot && rebootObstacle(node) != "":
			return "the built-in reboot cannot restart node " + node.Name + ", since " + rebootObstacle(node)
		case node.BootID == "":
			return "node " + node.Name + " reports no boot ID, so its restart by " + step.Action + " could not be seen"
		}
	}
	return ""
}

// rebootObstacle knows the systems on which a privileged pod cannot have systemd reboot the host.
func rebootObstacle(node *inventory.Node) string {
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

// unrestartable keeps a node from being drained for an action that is bound to fail on it.
func (p *pass) unrestartable(it *item) *maintenance.Blocker {
	if it.retires() {
		return nil
	}
	why := CannotRestart(p.Rules, it.steps(maintenance.PhaseMain, maintenance.PhaseAfterAction), it.node)
	if why == "" {
		return nil
	}
	return new(p.blocker(maintenance.CannotRestart, nodeSubject(it.Node),
		"The node is not drained: %s. Use :skip on its task, and book it with a webhook or a Job that suits it.", why))
}

// restarts reports whether the run of this action has to end the boot of the task's node.
func (it *item) restarts(action *maintenance.Action) bool {
	return action.Restarts() == maintenance.RestartsAlways && it.Kind == maintenance.NodeTask &&
		it.Stage == maintenance.Acting && !it.retires()
}

// noteBoots gives a run that began with its nodes out of sight the first boots that it knows of. It reports
// whether all are known and stored, without which a restart could not be told from none.
func (u unit) noteBoots() (known bool) {
	known = true
	for _, it := range u {
		if it.node != nil && it.Run.BootID == "" {
			it.edit().Run.BootID = it.node.BootID
		}
		known = known && it.stored.Run.BootID != ""
	}
	return known
}

// goingDown holds back a step that runs on the node while the restart of an earlier one is still to come,
// for as long as that earlier one was allowed to take.
func (p *pass) goingDown(it *item, next maintenance.Step) bool {
	action := p.Rules.Actions[next.Action]
	if it.Stage != maintenance.Acting || it.StepsDone == 0 || it.Hold.EndingBoot == "" || action == nil || !runsOnNode(action) {
		return false
	}
	if it.node != nil && it.node.Ready && it.node.BootID != it.Hold.EndingBoot || p.reached(it.Run.Deadline) {
		return false
	}
	it.wait(p.blocker(maintenance.ActionPending, "actions/"+next.Action,
		"The action %s runs once node %s is back from its restart, or at %s.", next.Action, it.Node, maintenance.Stamp(it.Run.Deadline)))
	return true
}
