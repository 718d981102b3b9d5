package simulation

import (
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

var drains = feature{
	setUp: func(w *world) {
		for _, c := range w.clusters {
			for _, app := range []workload{
				{name: "web", kind: deployment, replicas: 3, minAvailable: 2},
				{name: "db", kind: statefulSet, replicas: 2, minAvailable: 1},
				{name: "solo", kind: deployment, replicas: 1, minAvailable: pick(w, 0, 1)},
				{name: "cache", kind: deployment, replicas: 1, localData: pick(w, "", "", "data")},
				{name: "dns", kind: deployment, replicas: 2, unwatched: w.chance(0.3)},
				{name: "queue", kind: statefulSet, replicas: 3, unwatched: w.chance(0.3)},
				{name: "agent", kind: daemonSet},
			} {
				if w.chance(0.4) {
					app.startUp, app.stopIn = pick(w, time.Second, 8*time.Second, 8*time.Second, 45*time.Second),
						pick(w, 100*time.Millisecond, 4*time.Second)
					c.addWorkload(&app)
				}
			}
		}
	},
	shape: func(w *world, spec *maintenance.WindowSpec) {
		spec.Drain = maintenance.DrainSpec{
			Timeout: pick(w, 20*time.Second, 3*time.Minute), DeleteEmptyDirData: w.chance(0.7),
			WaitForRoom:              w.chance(0.15),
			ExcludeFromLoadBalancers: w.chance(0.3), ProtectFromAutoscalers: new(w.chance(0.7)),
			DeleteAfterTimeout: w.chance(0.15),
			KeepCordoned:       w.chance(0.2), DisableSteering: w.chance(0.3), IgnoreUnbudgeted: w.chance(0.1),
		}
	},
	attend: func(w *world, r *record) {
		if r.blockedBy(maintenance.LocalData, maintenance.NoRoom) {
			w.revise(r, func(spec *maintenance.WindowSpec) {
				spec.Drain.DeleteEmptyDirData, spec.Drain.WaitForRoom = true, false
			})
		}
	},
}
