package simulation

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/forecast"
)

var (
	faultyForecasts = flag.Uint64("faulty-forecasts", 20, "how many histories with faults to forecast all along")
	forecastEvery   = flag.Duration("forecast-every", 17*time.Second, "how often to forecast each of them")
)

func TestTheForecastMakesSenseThroughFaults(t *testing.T) {
	t.Parallel()
	judged := 0
	for seed := uint64(1); seed <= *faultyForecasts; seed++ {
		w := newWorld(seed)
		if *forecastSeed != 0 {
			w, seed = newWorld(*forecastSeed), *faultyForecasts
			w.log = func(_ bool, line string) { fmt.Println(line) }
		}
		var nonsense error
		for at := time.Second; at < storm+rounds; at += *forecastEvery {
			w.after(at, func() {
				if nonsense == nil && slices.ContainsFunc(w.store.records, (*record).open) {
					judged, nonsense = judged+1, w.checkForecasts()
				}
			})
		}
		if err := errors.Join(w.history(), nonsense); err != nil {
			t.Errorf("-forecast-seed %d: %v", seed, err)
		}
	}
	if judged == 0 {
		t.Error("no forecast was judged")
	}
}

func (w *world) checkForecasts() error {
	fleet := w.fleet()
	made := forecast.Run(fleet, w.now)
	for _, b := range fleet.Open {
		if b.State.Final() {
			continue
		}
		if err := w.checkForecast(b, made[b.ID]); err != nil {
			w.say("%s is forecast: %s", b.ID, asJSON{made[b.ID]})
			return fmt.Errorf("%s is %s at %s: %w", b.ID, b.State, w.now.Format(time.TimeOnly), err)
		}
	}
	return nil
}

func (w *world) checkForecast(b *maintenance.Booked, f *maintenance.WindowForecast) error {
	undoing := b.Control.Rollback.Made()
	switch unfit := len(f.Unfit) > 0; {
	case unfit && (b.Spec.EndTime.IsZero() || undoing):
		return fmt.Errorf("nothing ends it, and yet: %s", f.Left())
	case !unfit && (f.StartTime.IsZero() || f.EndTime.Before(w.now)):
		return fmt.Errorf("it is to run from %v to %v", f.StartTime, f.EndTime)
	case f.EndTime.Before(f.StartTime):
		return errors.New("it ends before it starts")
	}
	for i, wave := range f.Waves {
		if wave.EndTime.Before(wave.StartTime) || wave.EndTime.After(f.EndTime) ||
			wave.StartTime.IsZero() != wave.EndTime.IsZero() {
			return fmt.Errorf("wave %d is to run from %v to %v", i+1, wave.StartTime, wave.EndTime)
		}
	}
	for _, t := range b.Tasks {
		calledOff := b.Control.Cancelled || t.SkippedBy != "" || undoing && !t.Undoes()
		switch part := f.Tasks[t.ID]; {
		case t.Stage.Settled() || calledOff && part == nil:
		case part == nil:
			return fmt.Errorf("task %s is %s, and has no forecast", t.ID, t.Stage)
		case len(part.Unfit) > 0:
			if t.Stage.InMaintenance() || t.Outcome == maintenance.TaskSucceeded {
				return fmt.Errorf("task %s is %s, and is called unfit", t.ID, t.Stage)
			}
		case part.StartTime.IsZero() || part.EndTime.Before(part.StartTime) || part.EndTime.Before(w.now) ||
			part.EndTime.After(f.EndTime):
			return fmt.Errorf("task %s is %s, and is to run from %v to %v", t.ID, t.Stage, part.StartTime, part.EndTime)
		}
	}
	return nil
}
