package forecaster

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/forecast"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
	"github.com/drydock-k8s/drydock/store"
)

const maxHarmed = 20

// Harm names the windows that can do less of their work after a change to the rules than before it, and has a warning
// for each. It keeps to the clusters within the caller's reach.
func (f *Forecaster) Harm(
	ctx context.Context, before, after *maintenance.Rules,
) (windows, warnings []string, err error) {
	err = f.Try(ctx, nil, func(fleet *maintenance.Fleet) {
		now := store.Now()
		under := func(rules *maintenance.Rules) Forecasts {
			fleet.Rules = rules
			all := forecast.Run(fleet, now)
			for _, one := range all {
				one.Unfit = slices.DeleteFunc(one.Unfit, func(u maintenance.Unfit) bool {
					return !store.ReachOf(ctx).Has(u.Cluster)
				})
			}
			return all
		}
		// Most changes leave nothing unfit, and then how it was before does not matter.
		is, was := under(after), sync.OnceValue(func() Forecasts { return under(before) })
		for _, w := range fleet.Open {
			fresh := is[w.ID]
			if fresh != nil && len(fresh.Unfit) > 0 && fresh.UnfitCount() > was()[w.ID].UnfitCount() {
				windows = append(windows, w.Name())
				warnings = append(warnings, fmt.Sprintf("Window %s can no longer finish. %s",
					pass.Titled(w.ID, w.Spec.Title), fresh.Left()))
			}
		}
	})
	if more := len(warnings) - maxHarmed; more > 0 {
		warnings = append(warnings[:maxHarmed], fmt.Sprintf("%d more windows can no longer finish.", more))
	}
	return windows[:min(len(windows), maxHarmed)], warnings, err
}
