package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// Schedules reads the schedules and their series.
type Schedules struct{ source }

// Due lists the schedules whose time has come, or one of whose windows has finished.
func (s Schedules) Due(ctx context.Context) ([]string, error) {
	return s.q.DueSchedules(ctx, Now())
}

// All returns every schedule.
func (s Schedules) All(ctx context.Context) ([]*maintenance.Schedule, error) {
	return allDefinitions[maintenance.Schedule](ctx, s.source)
}

// Series returns how far each of the schedules has got. One that is gone has an empty series.
func (s Schedules) Series(ctx context.Context, ids ...string) (map[string]*maintenance.Series, error) {
	rows, err := s.q.SeriesOf(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("read the progress of schedules: %w", err)
	}
	series := make(map[string]*maintenance.Series, len(ids))
	for _, id := range ids {
		series[id] = &maintenance.Series{}
	}
	for _, row := range rows {
		err = errors.Join(err, json.Unmarshal(row.Data, series[row.ScheduleID]))
	}
	return series, undecodable("a schedule's progress", err)
}

// ScheduleWriter changes schedules' series.
type ScheduleWriter struct {
	Schedules
	tx *Writer
}

// LockSeries returns a schedule and its series, neither of which others can change until the
// transaction ends. It must come before any window is locked.
func (w ScheduleWriter) LockSeries(ctx context.Context, id string) (*maintenance.Schedule, *maintenance.Series, error) {
	if _, err := w.tx.pinRules(ctx); err != nil {
		return nil, nil, err
	}
	schedule, err := getDefinition[maintenance.Schedule](ctx, w.source, id)
	if err != nil {
		return nil, nil, err
	}
	data, err := w.q.LockSeries(ctx, id)
	if err != nil {
		return nil, nil, fmt.Errorf("lock the progress of schedule %s: %w", id, err)
	}
	series := &maintenance.Series{}
	return schedule, series, undecodable("a schedule's progress", json.Unmarshal(data, series))
}

// SaveSeries stores a series. due is when it next has something to do, or zero.
func (w ScheduleWriter) SaveSeries(ctx context.Context, id string, series *maintenance.Series, due time.Time) error {
	data, err := json.Marshal(series)
	if err != nil {
		return err
	}
	windows := make([]string, len(series.Booked))
	for i, booked := range series.Booked {
		windows[i] = booked.Window
	}
	return w.q.PutSeries(ctx, db.PutSeriesParams{
		ScheduleID: id, DueTime: optionalTime(due), WindowIds: windows, Data: data,
	})
}

// DeleteSeries goes with the deletion of its schedule.
func (w ScheduleWriter) DeleteSeries(ctx context.Context, id string) error {
	return w.q.DropSeries(ctx, id)
}
