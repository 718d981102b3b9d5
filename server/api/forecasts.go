package api

import (
	"context"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/scheduler/forecaster"
	"github.com/drydock-k8s/drydock/scheduler/planner/forecast"
	"github.com/drydock-k8s/drydock/store"
)

func forecastToProto(f *maintenance.Forecast) *v1.Forecast {
	if f == nil {
		return nil
	}
	return messageOf[*v1.Forecast](f)
}

// forecastsIf spares the work when nothing that is shown could have one.
func forecastsIf(ctx context.Context, f *forecaster.Forecaster, needed bool) forecaster.Forecasts {
	if !needed {
		return nil
	}
	return f.Latest(ctx)
}

func isUnfinished(w *maintenance.Window) bool { return !w.State.Final() }

// addForecast gives a window its forecast, which may be nil, and its preflights.
func addForecast(m *v1.Window, f *maintenance.WindowForecast, preflights []*maintenance.Preflight) *v1.Window {
	for _, p := range preflights {
		m.Preflight = append(m.Preflight, messageOf[*v1.Preflight](forecast.Complete(p, f)))
	}
	if f == nil {
		return m
	}
	m.Forecast = forecastToProto(&f.Forecast)
	for i, wave := range m.GetWaves() {
		if i < len(f.Waves) && (!f.Waves[i].EndTime.IsZero() || len(f.Waves[i].Unfit) > 0) {
			wave.Forecast = forecastToProto(&f.Waves[i].Forecast)
		}
	}
	for _, p := range m.GetPreflight() {
		for _, node := range p.GetNodes() {
			node.Forecast = forecastToProto(f.Tasks[maintenance.NodeTaskID(p.GetCluster(), node.GetName())])
		}
	}
	return m
}

// addPreview completes the answer to a dry run.
func addPreview(ctx context.Context, m *v1.Window, prepared preparedWindow, stored *maintenance.Window) {
	preview := prepared.Preview(ctx, stored)
	addForecast(m, preview.Forecast, preview.Preflights)
}

func unended(t store.TaskSummary) bool { return !t.Stage.Settled() }

func addTaskForecast(m *v1.Task, t *maintenance.Task, all forecaster.Forecasts) *v1.Task {
	if f := all[t.Window]; f != nil && !t.Stage.Settled() {
		m.Forecast = forecastToProto(f.Tasks[t.ID])
	}
	return m
}
