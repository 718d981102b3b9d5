package calendar

import (
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// reaching lists the windows whose work is expected to last into the range.
func (r *reading) reaching() (ids []string) {
	for id, f := range r.forecasts {
		if f.StartTime.Before(r.within.Start) && f.EndTime.After(r.within.Start) {
			ids = append(ids, id)
		}
	}
	return ids
}

// addForecast gives a window's entry its forecast and its waves, as far as they concern the entry's clusters.
func (r *reading) addForecast(e *maintenance.Entry) {
	f := r.forecasts[maintenance.IDIn("windows", e.Name)]
	if f == nil || f.Version != e.Version || e.State.Final() {
		return
	}
	hidden := func(cluster string) bool { return cluster != "" && !slices.Contains(e.Clusters, cluster) }
	// A calendar has thousands of entries, so each gives one example of what is not known, and no delays.
	e.Forecast = &maintenance.Forecast{
		StartTime: f.StartTime, EndTime: f.EndTime,
		Unfit: slices.DeleteFunc(slices.Clone(f.Unfit), func(u maintenance.Unfit) bool { return hidden(u.Cluster) }),
	}
	if at := slices.IndexFunc(f.Unknowns, func(b maintenance.Blocker) bool { return !hidden(b.Cluster) }); at >= 0 {
		e.Forecast.Unknowns = f.Unknowns[at : at+1]
	}
	for _, wave := range f.Waves {
		wave.Clusters = slices.DeleteFunc(slices.Clone(wave.Clusters), hidden)
		e.Waves = append(e.Waves, wave)
	}
}
