package simulation

import (
	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

var replacements = feature{
	shape: func(w *world, spec *maintenance.WindowSpec) {
		spec.Drain.ReplaceFirst = spec.Drains() && w.chance(0.35)
	},
	request: func(c *cluster, e effect.Effect) func() effect.Answer {
		replace, ours := e.(effect.Replace)
		if !ours {
			return nil
		}
		app := c.workload(replace.Replacement.Deployment)
		read := app.version
		return func() effect.Answer {
			if app.version != read {
				return effect.Answer{Outdated: true}
			}
			return c.replace(app, replace.Replacement)
		}
	},
}

// replace detaches a pod from its ReplicaSet, or puts it back.
func (c *cluster) replace(app *workload, r maintenance.Replacement) effect.Answer {
	// An undo writes in any case, which stops a request that is still on its way.
	app.version = c.next()
	pod := c.current(&inventory.Pod{Name: r.Pod, UID: r.PodUID})
	switch {
	case pod == nil || !pod.Live():
		return effect.Answer{Outdated: !r.Undoing}
	case r.Undoing == (pod.Owner.Kind == ""):
		changed := *pod
		if changed.Owner, changed.Labels = (inventory.Owner{}), pod.Labels[:1]; r.Undoing {
			app.adopt(&changed)
		}
		c.say("%s: pod %s is %s", c.id, pod.Name, map[bool]string{false: "detached", true: "put back"}[r.Undoing])
		c.putPod(changed)
		c.reconcileSoon()
	}
	return effect.Answer{Replicas: int32(app.replicas)}
}
