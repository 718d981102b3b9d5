package store

import (
	"context"
	"fmt"
	"time"

	"github.com/drydock-k8s/drydock/store/internal/db"
)

// keptRunLogs is how many of a task's latest runs keep their logs.
const keptRunLogs = 10

// RunLog is the end of what one run has printed.
type RunLog struct {
	Run                int64
	Action, Step, Tail string
	UpdateTime         time.Time
}

// RunKey names a task's run. A window that is booked again under the same ID has another UID.
type RunKey struct {
	Window, WindowUID, Task string
	Run                     int64
}

// SaveLog replaces a run's log, unless its task has gone. Nothing is decided by a log, so it pins no lease, and takes
// no lock that a commit would wait for.
func (s Tasks) SaveLog(ctx context.Context, key RunKey, log RunLog) error {
	err := s.q.PutRunLog(ctx, db.PutRunLogParams{
		WindowID: key.Window, WindowUid: key.WindowUID, TaskID: key.Task, Run: key.Run,
		Action: log.Action, Step: log.Step, Tail: log.Tail, DropThrough: key.Run - keptRunLogs,
	})
	if err != nil {
		return fmt.Errorf("store the log of task %s of window %s: %w", key.Task, key.Window, err)
	}
	return nil
}

// Logs returns those of a task's runs from a number on, oldest first.
func (s Tasks) Logs(ctx context.Context, window, id string, fromRun int64) ([]RunLog, error) {
	// This is what keeps a caller to the clusters that it may see.
	if _, _, err := s.Get(ctx, window, id); err != nil {
		return nil, err
	}
	rows, err := s.q.RunLogsOfTask(ctx, window, id, fromRun)
	if err != nil {
		return nil, fmt.Errorf("read the logs of task %s of window %s: %w", id, window, err)
	}
	logs := make([]RunLog, len(rows))
	for i, row := range rows {
		logs[i] = RunLog(row)
	}
	return logs, nil
}
