package steps

import (
	"cmp"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// Hosts lists where an action that logs in would run for the task, in order. It is empty while there is no such place.
//
// Work on the cluster as a whole keeps to the control-plane node of the task's last run, which may have left something
// half done there. Otherwise it takes the first that is Ready.
func Hosts(p *pass.Pass, t *pass.Task, action *maintenance.Action) []maintenance.Host {
	last := t.Run.Host
	switch {
	case t.Sight == pass.Seen:
		return []maintenance.Host{t.Observed.Host()}
	case last.Node != "" && t.Sight != pass.Gone && p.Blind && (t.OnNode() || !action.EachControlPlaneNode):
		return []maintenance.Host{last}
	case t.OnNode():
		return nil
	}
	var hosts []maintenance.Host
	for _, node := range p.Inventory.Nodes {
		if node.ServesAPI() && (node.Ready || node.Name == last.Node || action.EachControlPlaneNode) {
			hosts = append(hosts, node.Host())
		}
	}
	slices.SortFunc(hosts, func(a, b maintenance.Host) int { return cmp.Compare(a.Node, b.Node) })
	if action.EachControlPlaneNode || len(hosts) == 0 {
		return hosts
	}
	at := max(0, slices.IndexFunc(hosts, func(host maintenance.Host) bool { return host.Node == last.Node }))
	return hosts[at : at+1]
}

// place gives a run its host, and those that are to follow. They are stored, so that a run can be followed while the
// cluster cannot be seen.
func place(run *maintenance.Run, hosts []maintenance.Host) {
	if len(hosts) > 0 {
		run.Host, run.Further = hosts[0], hosts[1:]
	}
}

// hostsOf returns the hosts for a step that is about to start: the rest, if it is part of the way through them.
func (r *Runner) hostsOf(t *pass.Task, step maintenance.Step, action *maintenance.Action) []maintenance.Host {
	if last := &t.Run; last.GoesOn() && last.Phase == step.Phase && last.Action == step.Action {
		return last.Further
	}
	return Hosts(r.Pass, t, action)
}

// placed gives a run that began without a host the first that it can have. It reports whether that is stored.
func (r *Runner) placed(t *pass.Task, action *maintenance.Action) bool {
	if t.Run.Host.Node == "" {
		if hosts := Hosts(r.Pass, t, action); len(hosts) > 0 {
			place(&t.Edit().Run, hosts)
		}
	}
	return t.Run.Host.Node != "" && (t.Stored.Run.Number != t.Run.Number || t.Stored.Run.Host.Node != "")
}
