package api

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/scheduler/booking"
	"github.com/drydock-k8s/drydock/scheduler/forecaster"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/server/calendar"
	"github.com/drydock-k8s/drydock/store"
)

const (
	defaultSlots = 5
	maxSlots     = 1000
)

type calendarService struct {
	v1.UnimplementedCalendarServiceServer
	store      *store.Store
	booker     *booking.Booker
	forecaster *forecaster.Forecaster
}

func (s *calendarService) GetCalendar(ctx context.Context, req *v1.GetCalendarRequest) (*v1.Calendar, error) {
	c, err := readCalendar(ctx, s.store, s.forecaster, req)
	if err != nil {
		return nil, err
	}
	reply := &v1.Calendar{
		Entries:  make([]*v1.CalendarEntry, len(c.Entries)),
		Warnings: each(c.Omissions, func(o calendar.Omission) string { return o.Message }),
	}
	for i := range c.Entries {
		e := &c.Entries[i]
		reply.Entries[i] = &v1.CalendarEntry{
			Kind: enumToProto[v1.CalendarEntry_Kind](e.Kind), Uid: e.UID, Name: e.Name, Title: e.Title,
			Clusters: e.Clusters, NodeSelector: e.NodeSelector, StartTime: timeToProto(e.StartTime),
			EndTime: timeToProto(e.EndTime), State: enumToProto[v1.Window_State](e.State),
			Ticket: e.Ticket, ChangeType: enumToProto[v1.Window_ChangeType](e.ChangeType),
			Scope:   enumToProto[v1.Exclusion_Scope](e.Stops),
			Overrun: e.Overrun, Forecast: forecastToProto(e.Forecast), Workloads: e.Workloads,
		}
		for number, wave := range e.ShownWaves {
			reply.Entries[i].Waves = append(reply.Entries[i].Waves, &v1.CalendarEntry_WaveSpan{
				Wave: count(number), Clusters: wave.Clusters,
				StartTime: timeToProto(wave.StartTime), EndTime: timeToProto(wave.EndTime),
			})
		}
	}
	return reply, nil
}

func readCalendar(
	ctx context.Context, db *store.Store, f *forecaster.Forecaster, req *v1.GetCalendarRequest,
) (*calendar.Calendar, error) {
	now := store.Now()
	within := defaultRange(now)
	if end := req.GetEndTime(); end != nil && end.AsTime().Before(now) {
		within.Start = end.AsTime().AddDate(0, -1, 0)
	}
	within = overlay(within, req.GetStartTime(), req.GetEndTime())
	view, limit := viewFromProto(req, auth.PrincipalOf(ctx)), cmp.Or(calendar.Limit(req.GetLimit()), calendar.MaxLimit)
	rules, err := db.Rules(ctx)
	if err != nil {
		return nil, err
	}
	if view.Namespaces, err = auth.PrincipalOf(ctx).Among("namespaces", view.Namespaces); err != nil {
		return nil, err
	}
	if err := maintenance.FirstError(calendar.CheckRange(within), limit.Check(), checkView(rules, &view)); err != nil {
		return nil, err
	}
	return calendar.Read(ctx, db, f, &view, within, limit)
}

func defaultRange(now time.Time) recurrence.Interval {
	return recurrence.Interval{Start: now.AddDate(0, -1, 0), End: now.AddDate(1, 0, 0)}
}

// overlay puts the given bounds in place of the defaults. A start alone begins a year.
func overlay(within recurrence.Interval, start, end *timestamppb.Timestamp) recurrence.Interval {
	if start != nil {
		within = recurrence.Interval{Start: start.AsTime(), End: start.AsTime().AddDate(1, 0, 0)}
	}
	within.End = cmp.Or(timeFromProto(end), within.End)
	return within
}

func viewFromProto(m proto.Message, viewer auth.Principal) maintenance.View {
	view := valueOf[maintenance.View](m)
	view.Clusters, view.Within = maintenance.IDsIn("clusters", view.Clusters), viewer.ClusterSelector
	view.Namespaces = each(view.Namespaces, strings.TrimSpace)
	return *view
}

func checkView(rules *maintenance.Rules, view *maintenance.View) error {
	for i, kind := range view.Kinds {
		if kind == "" {
			return maintenance.InvalidField(maintenance.Item("kinds", i), "KIND_UNSPECIFIED",
				"is not a kind of entry", "WINDOW")
		}
		if kind != maintenance.WindowEntry && len(view.Namespaces) > 0 {
			return maintenance.InvalidField(maintenance.Item("kinds", i), string(kind),
				"is not part of a calendar of namespaces", "WINDOW")
		}
	}
	return maintenance.FirstError(
		maintenance.CheckSelector("clusterSelector", view.ClusterSelector),
		rules.CheckClusters(&maintenance.Scope{Clusters: view.Clusters}),
		maintenance.CheckNamespaces("namespaces", view.Namespaces),
	)
}

func (s *calendarService) FindSlots(ctx context.Context, req *v1.FindSlotsRequest) (*v1.FindSlotsResponse, error) {
	now := store.Now().Truncate(time.Second)
	search := booking.Search{
		Scope: *valueOf[maintenance.Scope](req), Nodes: req.GetNodes(),
		ChangeType: cmp.Or(enumFromProto[maintenance.ChangeType](req.GetChangeType()), maintenance.Maintenance),
		Length:     req.GetDuration().AsDuration(), AvoidWindows: req.GetAvoidWindows(),
		Within: overlay(recurrence.Interval{Start: now, End: now.AddDate(1, 0, 0)},
			req.GetStartTime(), req.GetEndTime()),
		Allow: auth.PrincipalOf(ctx).MayCover,
	}
	search.Clusters = maintenance.IDsIn("clusters", search.Clusters)
	if search.Within.Start.Before(now) && search.Within.End.After(now) {
		search.Within.Start = now
	}
	wanted := cmp.Or(int(req.GetCount()), defaultSlots)
	switch {
	case search.Length <= 0:
		return nil, maintenance.WrongField("duration", "is required; for example 4h")
	case wanted < 0 || wanted > maxSlots:
		return nil, maintenance.InvalidField("count", strconv.Itoa(wanted), "is not from 1 to 1,000", "5")
	}
	if err := calendar.CheckRange(search.Within); err != nil {
		return nil, err
	}
	stretches, obstacles, err := s.booker.Slots(ctx, search)
	first := stretches[:min(wanted, len(stretches))]
	slots := each(first, func(open recurrence.Interval) *v1.Slot {
		slot := &v1.Slot{StartTime: timeToProto(open.Start), EndTime: timeToProto(open.Start.Add(search.Length))}
		if open.End.Before(search.Within.End) {
			slot.CloseTime = timeToProto(open.End)
		}
		return slot
	})
	return &v1.FindSlotsResponse{Slots: slots, Obstacles: each(obstacles, blockerToProto)}, err
}
