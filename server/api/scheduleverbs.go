package api

import (
	"context"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/scheduler/booking"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
)

func (s *scheduleService) PauseSchedule(ctx context.Context, req *v1.PauseScheduleRequest) (*v1.Schedule, error) {
	return s.change(ctx, req, nil, func(schedule *maintenance.Schedule) (maintenance.Event, error) {
		schedule.Paused = true
		return schedule.Event("paused", "The schedule was paused."), nil
	})
}

func (s *scheduleService) ResumeSchedule(ctx context.Context, req *v1.ResumeScheduleRequest) (*v1.Schedule, error) {
	return s.change(ctx, req, nil, func(schedule *maintenance.Schedule) (maintenance.Event, error) {
		schedule.Paused = false
		return schedule.Event("resumed", "The schedule was resumed."), nil
	})
}

func (s *scheduleService) SkipSchedule(ctx context.Context, req *v1.SkipScheduleRequest) (*v1.Schedule, error) {
	return s.change(ctx, req, nil, func(schedule *maintenance.Schedule) (maintenance.Event, error) {
		at := timeFromProto(req.GetStartTime())
		if req.GetUndo() {
			return schedule.Event("updated",
				"The occurrence of "+maintenance.Stamp(at)+" is no longer skipped."), schedule.Unskip(at, store.Now())
		}
		at, err := schedule.Skip(at, store.Now())
		return schedule.Event("skipped", "The occurrence of "+maintenance.Stamp(at)+" was skipped."), err
	})
}

// change applies an edit to a copy of the locked schedule. One that changes nothing leaves no event.
func (s *scheduleService) change(
	ctx context.Context, req resource, warnings []string, edit func(*maintenance.Schedule) (maintenance.Event, error),
) (*v1.Schedule, error) {
	return commit(ctx, s.store, func(w *store.Writer) (*v1.Schedule, error) {
		stored, rules, err := lockSchedule(ctx, w, req)
		if err != nil {
			return nil, err
		}
		principal, fresh := auth.PrincipalOf(ctx), *stored
		event, err := edit(&fresh)
		if err := maintenance.FirstError(err, principal.MayBook(&fresh.Window, rules)); err != nil {
			return nil, err
		}
		if fresh.Orphaned() != "" && !fresh.Paused {
			fresh.TakeOver(principal.Name, principal.ClusterSelector)
			event.Message += " " + principal.Name + " has taken it over."
		}
		series, err := booking.ReviseSeries(ctx, w, fresh.ID, &fresh)
		if err != nil {
			return nil, err
		}
		if len(maintenance.ChangedFields(stored, &fresh)) > 0 {
			w.Record(event)
			err = w.Definitions.Update(ctx, &fresh)
		}
		reply := scheduleToProto(&fresh, series)
		reply.Warnings = warnings
		return reply, err
	})
}

// lockSchedule returns a schedule that the caller may change.
func lockSchedule(
	ctx context.Context, w *store.Writer, req resource,
) (*maintenance.Schedule, *maintenance.Rules, error) {
	id, err := idOf("schedules", req.GetName())
	if err != nil {
		return nil, nil, err
	}
	schedule, err := store.LockDefinition[maintenance.Schedule](ctx, w, id)
	if err != nil {
		return nil, nil, err
	}
	rules, err := w.PinRules(ctx)
	if err != nil {
		return nil, nil, err
	}
	principal := auth.PrincipalOf(ctx)
	return schedule, rules, maintenance.FirstError(
		principal.CheckUnrevoked(ctx, w), principal.MayChangeSchedule(schedule, rules),
		schedule.CheckEtag(req.GetEtag()),
	)
}
