package api

import (
	"context"
	"slices"

	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/scheduler/booking"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
)

type scheduleService struct {
	v1.UnimplementedScheduleServiceServer
	store  *store.Store
	booker *booking.Booker
}

func (s *scheduleService) CreateSchedule(ctx context.Context, req *v1.CreateScheduleRequest) (*v1.Schedule, error) {
	principal, id := auth.PrincipalOf(ctx), maintenance.IDIn("schedules", req.GetScheduleId())
	if err := maintenance.CheckID("scheduleId", id); err != nil {
		return nil, err
	}
	schedule := scheduleFromProto(req.GetSchedule(), &maintenance.Schedule{
		Meta: maintenance.Meta{ID: id}, Creator: principal.Name, Within: principal.ClusterSelector,
	})
	warnings, err := s.booker.CheckSchedule(ctx, schedule, booking.Options{Allow: principal.MayBook})
	if err != nil {
		return nil, err
	}
	return commit(ctx, s.store, func(w *store.Writer) (*v1.Schedule, error) {
		if err := principal.CheckUnrevoked(ctx, w); err != nil {
			return nil, err
		}
		if err := w.Definitions.Create(ctx, schedule); err != nil {
			return nil, err
		}
		w.Record(schedule.Event("created", "The schedule was created."))
		series, err := booking.StartSeries(ctx, w, schedule)
		reply := scheduleToProto(schedule, series)
		reply.Warnings = warnings
		return reply, err
	})
}

func (s *scheduleService) GetSchedule(ctx context.Context, req *v1.GetScheduleRequest) (*v1.Schedule, error) {
	schedule, err := getVisible[maintenance.Schedule](ctx, s.store, req.GetName())
	if err != nil {
		return nil, err
	}
	series, err := s.store.Schedules.Series(ctx, schedule.ID)
	if err != nil {
		return nil, err
	}
	return scheduleToProto(schedule, series[schedule.ID]), nil
}

func (s *scheduleService) ListSchedules(
	ctx context.Context, req *v1.ListSchedulesRequest,
) (*v1.ListSchedulesResponse, error) {
	shown, next, err := listVisible[maintenance.Schedule](ctx, s.store, req)
	if err != nil {
		return nil, err
	}
	series, err := s.store.Schedules.Series(ctx,
		each(shown, func(one *maintenance.Schedule) string { return one.ID })...)
	if err != nil {
		return nil, err
	}
	schedules := each(shown, func(one *maintenance.Schedule) *v1.Schedule {
		return scheduleToProto(one, series[one.ID])
	})
	return &v1.ListSchedulesResponse{Schedules: schedules, NextPageToken: next}, nil
}

// UpdateSchedule merges twice: first to ask the clusters, and then on the locked schedule.
func (s *scheduleService) UpdateSchedule(ctx context.Context, req *v1.UpdateScheduleRequest) (*v1.Schedule, error) {
	principal, sent := auth.PrincipalOf(ctx), req.GetSchedule()
	merge := func(stored *maintenance.Schedule) (fresh *maintenance.Schedule, changed []string, err error) {
		merged := scheduleToProto(stored, &maintenance.Series{})
		err = applyMask(merged, sent, req.GetUpdateMask())
		fresh = scheduleFromProto(merged, stored)
		return fresh, maintenance.ChangedFields(stored, fresh), maintenance.FirstError(err, fresh.Check())
	}
	stored, err := getVisible[maintenance.Schedule](ctx, s.store, sent.GetName())
	if err != nil {
		return nil, err
	}
	fresh, changed, err := merge(stored)
	var warnings []string
	if err == nil && changesWork(changed) {
		warnings, err = s.booker.CheckSchedule(ctx, fresh, booking.Options{Allow: principal.MayBook})
	}
	if err != nil {
		return nil, err
	}
	return s.change(ctx, sent, warnings, func(schedule *maintenance.Schedule) (maintenance.Event, error) {
		fresh, changed, err := merge(schedule)
		event := fresh.Event("updated", "The schedule was updated.").Edited(maintenance.FieldChanges(schedule, fresh))
		if *schedule = *fresh; changesWork(changed) {
			schedule.Editor, schedule.Within = principal.Name, principal.ClusterSelector
		}
		return event, err
	})
}

// changesWork lets a schedule be paused or renamed even when its window can no longer be booked.
func changesWork(fields []string) bool {
	return slices.ContainsFunc(fields, func(field string) bool { return field != "paused" && field != "title" })
}

func (s *scheduleService) DeleteSchedule(ctx context.Context, req *v1.DeleteScheduleRequest) (*emptypb.Empty, error) {
	return commit(ctx, s.store, func(w *store.Writer) (*emptypb.Empty, error) {
		schedule, _, err := lockSchedule(ctx, w, req)
		if err == nil {
			_, err = booking.ReviseSeries(ctx, w, schedule.ID, nil)
		}
		if err != nil {
			return nil, err
		}
		w.Record(schedule.Event("deleted", "The schedule was deleted."))
		return &emptypb.Empty{}, w.Definitions.Delete(ctx, schedule)
	})
}

// schedulesUsing names the schedules whose window would lose something that it refers to.
func schedulesUsing(ctx context.Context, w *store.Writer, uses func(*maintenance.WindowSpec) bool) ([]string, error) {
	schedules, err := w.Schedules.All(ctx)
	var names []string
	for _, schedule := range schedules {
		if uses(&schedule.Window) {
			names = append(names, maintenance.NameOf(schedule))
		}
	}
	return names, err
}
