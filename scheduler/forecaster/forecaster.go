// Package forecaster reads the fleet's work and has it forecast, for those who ask. It stores nothing, and no
// decision waits for it.
package forecaster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/scheduler/planner/forecast"
	"github.com/drydock-k8s/drydock/store"
)

const (
	// A forecast is made again when it is older than life, or an event has been recorded since.
	life = 2 * time.Second
	// Making them takes at most one part in rest of the time, but for a burst after a quiet spell.
	rest  = 20
	burst = 20 * time.Second
	// A reader waits for a new one for patience, or for firstPatience if the last is older than useless.
	patience      = 250 * time.Millisecond
	firstPatience = 3 * time.Second
	useless       = time.Minute
	timeout       = 20 * time.Second
)

// Forecasts are those of the unfinished windows, by ID. They are shared, and never changed.
type Forecasts map[string]*maintenance.WindowForecast

// Of returns the window's forecast, unless it was made before the window's latest change.
func (all Forecasts) Of(w *maintenance.Window) *maintenance.WindowForecast {
	if f := all[w.ID]; f != nil && f.UID == w.UID && f.Version == w.Version {
		return f
	}
	return nil
}

// Forecaster keeps one replica's latest forecast. It is safe for concurrent use.
type Forecaster struct {
	store *store.Store
	log   *slog.Logger
	// turn lets one trial at a time have the fleet in memory.
	turn chan struct{}

	mutex  sync.Mutex
	latest edition
	// making is closed when the one that is being made is there, and nil if none is.
	making chan struct{}
	// rested is when the next may be begun.
	rested time.Time
}

type edition struct {
	forecasts Forecasts
	time      time.Time
	// event is the last that it has seen.
	event int64
}

// New returns a Forecaster that does nothing until it is asked.
func New(s *store.Store, log *slog.Logger) *Forecaster {
	return &Forecaster{store: s, log: log, turn: make(chan struct{}, 1)}
}

// Latest returns the fleet's forecasts. On a large and busy fleet they can be some seconds old. If they cannot be made
// there are none, since no read of a window may fail for the lack of one.
func (f *Forecaster) Latest(ctx context.Context) Forecasts {
	event, err := f.store.Events.LastID(ctx)
	if err != nil {
		return nil
	}
	latest, making := f.renew(event)
	wait := patience
	if time.Since(latest.time) > useless {
		wait, latest.forecasts = firstPatience, nil
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for making != nil {
		select {
		case <-making:
		case <-ctx.Done():
			return latest.forecasts
		}
		// The one that was under way may have begun before the event.
		if latest = f.read(); latest.event >= event {
			break
		}
		latest, making = f.renew(event)
	}
	return latest.forecasts
}

func (f *Forecaster) read() edition {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.latest
}

// renew begins a new edition if one is due. It returns what to wait on, or nil if the latest will have to do.
func (f *Forecaster) renew(event int64) (edition, <-chan struct{}) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	now := time.Now()
	if f.latest.event == event && now.Sub(f.latest.time) < life {
		return f.latest, nil
	}
	if f.making == nil && (!now.Before(f.rested) || now.Sub(f.latest.time) > useless) {
		f.making = make(chan struct{})
		go f.make(event, now)
	}
	return f.latest, f.making
}

// make serves all readers, so it goes on when the one who asked has left.
func (f *Forecaster) make(event int64, began time.Time) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	made := edition{time: began, event: event}
	_ = f.with(ctx, nil, func(fleet *maintenance.Fleet) { made.forecasts = forecast.Run(fleet, store.Now()) })
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.rested = recurrence.Later(f.rested, began.Add(-burst)).Add(min(rest*time.Since(began), useless))
	close(f.making)
	f.latest, f.making = made, nil
}

// Try hands a fresh reading of the fleet to a function, which may change it. also is as for store.Windows.Fleet.
// Its error has been logged.
func (f *Forecaster) Try(ctx context.Context, also *maintenance.WindowSpec, use func(*maintenance.Fleet)) error {
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return f.with(ctx, also, use)
}

// with logs its error. A fault in the forecast must not end the process, whose scheduler has nodes out.
func (f *Forecaster) with(ctx context.Context, also *maintenance.WindowSpec, use func(*maintenance.Fleet)) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the forecast panicked: %v\n%s", cause, debug.Stack())
		}
		if err != nil && !errors.Is(err, context.Canceled) {
			f.log.ErrorContext(ctx, "no forecast was made", "error", err)
		}
	}()
	fleet, err := f.store.Windows.Fleet(ctx, also)
	if err == nil {
		use(fleet)
	}
	return err
}
