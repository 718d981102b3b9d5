package simulation

import (
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

var verification = feature{
	shape: func(w *world, spec *maintenance.WindowSpec) {
		if spec.ChangeType.WorksOnNodes() {
			spec.Verify = maintenance.VerifySpec{
				Timeout: time.Minute, MinReady: pick(w, 0, 0, 15*time.Second),
				KernelVersion: pick(w, "", "", newKernel),
				BootIDChanged: w.chance(0.1), DaemonSetsReady: w.chance(0.3), ReadyOnly: w.chance(0.1),
				WorkloadsHealthy: spec.Drains() && w.chance(0.2),
			}
		}
	},
	attend: func(w *world, r *record) {
		if r.blockedBy(maintenance.WorkloadUnhealthy) {
			w.revise(r, func(spec *maintenance.WindowSpec) { spec.Verify.WorkloadsHealthy = false })
		}
	},
}
