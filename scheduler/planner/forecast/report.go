package forecast

import (
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// A forecast is sent whole, so its lists are bounded.
const (
	maxCauses = 20
	maxNamed  = 100
)

func (w *window) report() *maintenance.WindowForecast {
	f := &maintenance.WindowForecast{
		UID: w.UID, Version: w.Version, Tasks: map[string]*maintenance.Forecast{}, Working: map[string]time.Duration{},
	}
	for _, s := range w.shares {
		part := s.report(f.Tasks)
		f.Add(part)
		if f.Working[s.cluster.ID] = s.working; len(w.Spec.Waves) > 0 {
			f.Waves = maintenance.AddToWave(f.Waves, s.stored.Wave, s.cluster.ID, part)
		}
	}
	// The last soak is part of the window, and one that has nothing to do ends as it starts.
	if w.ended && len(f.Unfit) == 0 {
		if f.EndTime = w.end; f.StartTime.IsZero() {
			f.StartTime = w.end
		}
	}
	f.Unknowns, f.Delays = w.unknowns(), maintenance.Distinct(f.Delays, maxCauses)
	return f
}

// report sums the share up, and adds its tasks' forecasts.
func (s *share) report(tasks map[string]*maintenance.Forecast) *maintenance.Forecast {
	f, w := &maintenance.Forecast{}, s.window
	// A task can end before any work begins, as one that is skipped does.
	if !s.begin.IsZero() && !s.end.Before(s.begin) {
		f.StartTime, f.EndTime = s.begin, s.end
	}
	placed := make([]maintenance.Forecast, len(s.jobs))
	for i, j := range s.jobs {
		if !j.end.IsZero() {
			placed[i] = maintenance.Forecast{StartTime: j.start, EndTime: j.end}
			tasks[j.ID] = &placed[i]
		}
	}
	if t := s.stepsTask; t != nil && !t.Stage.Settled() {
		tasks[t.ID] = &maintenance.Forecast{StartTime: f.StartTime, EndTime: f.EndTime}
	}
	for _, q := range s.queues {
		for _, waited := range q.waits.totals {
			if !waited.own() && len(f.Delays) < maxCauses {
				f.Delays = append(f.Delays, waited.blocker(w, s.cluster.ID))
			}
		}
		if len(q.jobs) == 0 {
			continue
		}
		why := q.waits.chief().blocker(w, s.cluster.ID)
		at := slices.IndexFunc(f.Unfit, func(u maintenance.Unfit) bool { return u.Equal(why) })
		if at < 0 {
			at, f.Unfit = len(f.Unfit), append(f.Unfit, maintenance.Unfit{Blocker: why})
		}
		unfit, each := &f.Unfit[at], &maintenance.Forecast{Unfit: []maintenance.Unfit{{Blocker: why, Count: 1}}}
		for _, j := range q.jobs {
			if tasks[j.ID], unfit.Count = each, unfit.Count+1; j.Node != "" {
				unfit.Nodes = append(unfit.Nodes, j.Node)
			}
		}
	}
	for i := range f.Unfit {
		names := f.Unfit[i].Nodes
		slices.Sort(names)
		f.Unfit[i].Nodes = names[:min(len(names), maxNamed)]
	}
	return f
}

// Complete returns a preflight with what only the forecast knows: how long the work takes, and what will not fit.
func Complete(p *maintenance.Preflight, f *maintenance.WindowForecast) *maintenance.Preflight {
	whole := *p
	if whole.Estimate = 0; f == nil {
		return &whole
	}
	whole.Estimate = (f.Working[p.Cluster] + time.Second - 1).Truncate(time.Second)
	whole.Findings = slices.Clip(p.Findings)
	for i := range f.Unfit {
		if unfit := &f.Unfit[i]; unfit.Cluster == p.Cluster {
			whole.Findings = append(whole.Findings, maintenance.Finding{
				Reason: maintenance.NotEnoughTime, Subject: unfit.Subject, Message: unfit.Sentence(),
			})
		}
	}
	return &whole
}
