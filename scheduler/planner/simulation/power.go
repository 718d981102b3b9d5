package simulation

import (
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

const (
	// A kubelet renews its Lease every renewInterval, for up to lingering after its host was told to stop.
	renewInterval = 10 * time.Second
	lingering     = 7 * time.Second
	// nodeGrace is how long a silent node stays Ready.
	nodeGrace = 50 * time.Second
	// After a boot a kubelet renews its Lease at once, reports on its node after statusLag, and on its pods bootLag
	// later.
	statusLag = 4 * time.Second
	bootLag   = 3 * time.Second
)

// power is how a machine really is, which its node shows only later.
type power struct {
	// doomedBy is the task whose action has told it to stop. It is empty again at the next boot.
	doomedBy string
	// silent is when its kubelet stopped, or zero while that runs.
	booted, silent time.Time
	// put has what its kubelet would have done meanwhile.
	put []func()
}

// heartbeats answers the readings of Leases, and in the end brings back the machines that died.
var heartbeats = feature{
	setUp: func(w *world) {
		for _, c := range w.clusters {
			c.leasesHidden = w.chance(0.15)
		}
	},
	heal: func(c *cluster) {
		for _, m := range c.machines {
			if m.power.doomedBy != "" {
				// Healing makes the node Ready at once, which a kubelet never reports without its boot ID.
				c.switchOn(m)
				c.reportBoot(m, true)
				m.revived = c.now
			}
			for _, pod := range slices.Clone(c.truth.PodsOn(m.name)) {
				if pod.Owner.Kind == daemonSet && !pod.Ready && !pod.Pending {
					c.startPod(pod)
				}
			}
		}
	},
	request: func(c *cluster, e effect.Effect) func() effect.Answer {
		read, ours := e.(effect.ReadLease)
		if !ours {
			return nil
		}
		return func() effect.Answer { return effect.Answer{Lease: c.lease(c.machine(read.Node))} }
	},
}

func (c *cluster) lease(m *machine) inventory.Lease {
	if c.leasesHidden {
		return inventory.Lease{Forbidden: true}
	}
	last := c.now
	if !m.power.silent.IsZero() {
		last = m.power.silent
	}
	return inventory.Lease{Renewal: m.power.booted.Add(last.Sub(m.power.booted).Truncate(renewInterval)).UnixMicro()}
}

// inThisLife runs something unless the machine has booted again by then.
func (c *cluster) inThisLife(m *machine, delay time.Duration, do func()) {
	life := m.power
	c.after(delay, func() {
		if m.power == life {
			do()
		}
	})
}

// shutDown stops a machine in its own time. Only a graceful shutdown shows before the grace period is over.
func (c *cluster) shutDown(m *machine, task string) {
	m.power.doomedBy = task
	linger, graceful := lingering, false
	if c.trouble > 0 {
		linger, graceful = c.upTo(lingering), c.chance(0.4)
	}
	if graceful {
		c.inThisLife(m, min(linger, time.Second), func() { c.setReady(m.name, false) })
	}
	c.inThisLife(m, linger, func() {
		if m.power.silent.IsZero() {
			c.say("%s/%s: it is off", c.id, m.name)
			m.power.silent = c.now
		}
	})
	c.inThisLife(m, linger+nodeGrace, func() {
		c.setReady(m.name, false)
		c.stopPods(m, func(*inventory.Pod) bool { return true })
	})
}

// stopPods has some of the machine's pods say that they are not ready.
func (c *cluster) stopPods(m *machine, which func(*inventory.Pod) bool) {
	for _, pod := range slices.Clone(c.truth.PodsOn(m.name)) {
		if stopped := *pod; pod.Ready && which(pod) {
			stopped.Ready, c.workloadOf(pod).whole = false, time.Time{}
			c.putPod(stopped)
		}
	}
	c.reconcileSoon()
}

// switchOn begins a new life of the machine, whose kubelet catches up a little later.
func (c *cluster) switchOn(m *machine) {
	var put []func()
	if m.power != nil {
		put = m.power.put
	}
	m.power = &power{booted: c.now}
	for _, do := range put {
		c.byKubelet(m.name, statusLag+bootLag, do)
	}
}

func (c *cluster) boot(m *machine, ready bool) {
	c.say("%s/%s: it boots", c.id, m.name)
	c.switchOn(m)
	c.inThisLife(m, statusLag, func() { c.reportBoot(m, ready) })
}

func (c *cluster) reportBoot(m *machine, ready bool) {
	c.editNode(m.name, func(node *inventory.Node) {
		node.Ready, node.KernelVersion, node.BootID = ready, newKernel, node.BootID+"+"
	})
	c.inThisLife(m, bootLag, func() { c.restartPods(m) })
}

func (c *cluster) restartPods(m *machine) {
	c.stopPods(m, func(*inventory.Pod) bool { return true })
	for _, pod := range slices.Clone(c.truth.PodsOn(m.name)) {
		c.startPod(pod)
	}
}

// byKubelet runs something after a delay, or once the node's kubelet runs again.
func (c *cluster) byKubelet(node string, delay time.Duration, do func()) {
	c.after(delay, func() {
		if power := c.machine(node).power; power.silent.IsZero() {
			do()
		} else {
			power.put = append(power.put, do)
		}
	})
}
