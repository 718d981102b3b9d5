package booking

import (
	"context"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/scheduler/planner/forecast"
	"github.com/drydock-k8s/drydock/store"
)

// Preview is what a dry run says of a window.
type Preview struct {
	Preflights []*maintenance.Preflight
	Forecast   *maintenance.WindowForecast
}

// Preview says what the window would meet in each cluster, and forecasts the fleet with the window in it. It is empty
// unless Options asked for a preflight. It can take a while, so call it after the transaction.
func (r *prepared) Preview(ctx context.Context, window *maintenance.Window) *Preview {
	s := r.survey
	p := &Preview{Preflights: s.preflights(window)}
	if !r.options.Preflight {
		return p
	}
	// The preflights are worth having with a forecast or without.
	_ = r.forecaster.Try(ctx, &window.Spec, func(fleet *maintenance.Fleet) {
		booked := &maintenance.Booked{}
		if at := slices.IndexFunc(fleet.Open, func(b *maintenance.Booked) bool { return b.ID == window.ID }); at >= 0 {
			booked = fleet.Open[at]
		} else {
			fleet.Open = append(fleet.Open, booked)
		}
		if booked.Window = window; s.full && !window.Begun() {
			booked.Shares, booked.Tasks, booked.Preflights = nil, nil, p.Preflights
			for _, preflight := range p.Preflights {
				seen := s.of(preflight.Cluster)
				share := &maintenance.Share{Cluster: seen.cluster.ID, Wave: window.Spec.WaveOf(seen.cluster)}
				booked.Shares = append(booked.Shares, share)
				booked.Tasks = append(booked.Tasks, planner.Resolve(window, share.Cluster, seen.inventory)...)
			}
			s.updateNodes(fleet)
		}
		p.Forecast = forecast.Run(fleet, store.Now())[window.ID]
	})
	return p
}

// updateNodes puts the nodes that were seen in place of the stored ones.
func (s *survey) updateNodes(fleet *maintenance.Fleet) {
	for _, seen := range s.clusters {
		if seen.inventory == nil {
			continue
		}
		var nodes []*maintenance.NodeStatus
		for _, node := range seen.inventory.Nodes {
			nodes = append(nodes, &maintenance.NodeStatus{
				Node: node.Name, Labels: node.Labels, Ready: node.Ready, Unschedulable: node.Unschedulable,
			})
		}
		fleet.Nodes[seen.cluster.ID] = nodes
	}
}
