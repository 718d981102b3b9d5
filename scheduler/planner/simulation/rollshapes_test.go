package simulation

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"
)

// rollShape is a cluster whose nodes are all to be maintained.
type rollShape struct {
	// slots is how many nodes may be out at once, and room how many pods fit on one.
	nodes, slots, room int
	work               time.Duration
	workloads          func(*rand.Rand) []*workload
}

// fleetShape is the cluster that integration/bench rolls.
func fleetShape(start, stop, work time.Duration) rollShape {
	return rollShape{nodes: 30, slots: 5, room: 15, work: work, workloads: func(*rand.Rand) (apps []*workload) {
		for _, like := range []struct {
			count int
			workload
		}{
			{12, workload{name: "web", kind: deployment, replicas: 6, minAvailable: 5}},
			{12, workload{name: "api", kind: deployment, replicas: 3, minAvailable: 2}},
			{6, workload{name: "db", kind: statefulSet, replicas: 3, minAvailable: 2}},
			{6, workload{name: "batch", kind: deployment, replicas: 9}},
		} {
			for i := range like.count {
				app := like.workload
				app.name, app.startUp, app.stopIn = fmt.Sprintf("%s%02d", app.name, i), start, stop
				apps = append(apps, &app)
			}
		}
		return apps
	}}
}

// productionShape has ten pods a node, of workloads that differ in size, pace and protection.
func productionShape(nodes, slots int) rollShape {
	draw := func(random *rand.Rand) (apps []*workload) {
		// Each doubling is as likely as the next.
		between := func(least, most time.Duration) time.Duration {
			scale := math.Pow(float64(most)/float64(least), random.Float64())
			return time.Duration(float64(least) * scale).Round(time.Second)
		}
		sizes := []int{1, 2, 2, 2, 3, 3, 3, 5, 8, 20}
		for pods := 10 * nodes; pods > 0; {
			app := &workload{
				name: fmt.Sprintf("app%03d", len(apps)), kind: deployment,
				replicas: min(sizes[random.IntN(len(sizes))], pods),
				startUp:  between(5*time.Second, 5*time.Minute), stopIn: between(time.Second, podGrace),
			}
			if random.IntN(6) == 0 {
				app.kind = statefulSet
			}
			if random.IntN(4) > 0 {
				app.minAvailable = app.replicas - max(app.replicas/4, 1)
			}
			apps, pods = append(apps, app), pods-app.replicas
		}
		return apps
	}
	return rollShape{nodes: nodes, slots: slots, room: 30, work: 5 * time.Minute, workloads: draw}
}

// rollDay is how long before the epoch a roll begins. The loop sets no alarm beyond the horizon, which a long roll
// would pass.
const rollDay = 48 * time.Hour

// build returns the cluster with all its pods ready. A seed gives every roller the same workloads and placement.
func (s rollShape) build(seed uint64) *cluster {
	w := newWorld(seed)
	w.now, w.checker.checks = epoch.Add(-rollDay), nil
	c := w.addCluster("east")
	c.loop = nil
	for i := range s.nodes {
		c.addMachine(fmt.Sprintf("n%03d", i), s.room, nil)
	}
	c.addWorkload(&workload{name: "agent", kind: daemonSet, startUp: time.Second})
	for _, app := range s.workloads(w.rand) {
		// A pod goes to the first of the emptiest nodes, so without this siblings would be neighbours by name.
		w.rand.Shuffle(s.nodes, func(i, j int) { c.machines[i], c.machines[j] = c.machines[j], c.machines[i] })
		c.addWorkload(app)
	}
	w.runUntil(time.Hour - rollDay)
	return c
}
