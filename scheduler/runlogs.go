package scheduler

import (
	"context"
	"log/slog"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
	"github.com/drydock-k8s/drydock/store"
)

const (
	// logPause lies between two rounds of writes, so that a run which prints all the time costs two a second.
	logPause   = 500 * time.Millisecond
	logTimeout = 5 * time.Second
)

// runLogs stores what a cluster's runs print, over one connection and apart from the loop. It has only the tails that
// are still to be stored.
type runLogs struct {
	wake chan struct{}

	mutex   sync.Mutex
	pending map[store.RunKey]store.RunLog
}

func newRunLogs() *runLogs {
	return &runLogs{wake: make(chan struct{}, 1), pending: map[store.RunKey]store.RunLog{}}
}

// lineEnds gives each state of a progress bar a line of its own.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (r *runLogs) put(run effect.RunAction, tail string) {
	task := run.Task
	key := store.RunKey{Window: task.Window, WindowUID: run.Window.UID, Task: task.ID, Run: int64(task.Run.Number)}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.pending[key] = store.RunLog{Action: task.Run.Action, Step: task.StepName(), Tail: tail}
	r.ring()
}

func (r *runLogs) ring() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// keep stores tails until ctx ends, and then those that are left.
func (r *runLogs) keep(ctx context.Context, tasks store.Tasks, log *slog.Logger) {
	for ctx.Err() == nil {
		pause(ctx, logPause)
		select {
		case <-r.wake:
		case <-ctx.Done():
		}
		if err := r.flush(ctx, tasks); err != nil {
			log.WarnContext(ctx, "a run's log could not be stored, and is tried again", "error", err)
			r.ring()
			pause(ctx, logTimeout)
		}
	}
}

func (r *runLogs) flush(ctx context.Context, tasks store.Tasks) error {
	// A loop that is stopping is waited for, so its last round is a short one.
	round, cancel := context.WithTimeout(context.WithoutCancel(ctx), logTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(logPause, cancel) })()
	r.mutex.Lock()
	batch := maps.Clone(r.pending)
	r.mutex.Unlock()
	for key, log := range batch {
		stored := log
		stored.Tail = lineEnds.Replace(log.Tail)
		if err := tasks.SaveLog(round, key, stored); err != nil {
			return err
		}
		r.mutex.Lock()
		if r.pending[key] == log {
			delete(r.pending, key)
		}
		r.mutex.Unlock()
	}
	return nil
}
