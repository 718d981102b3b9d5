package web

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/drydock-k8s/drydock/internal/recurrence"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// The two ways to repeat whose values are not rules as they stand.
const (
	sameWeekday = "monthly"
	ownRule     = "rule"
)

// repeats take their day and their time of day from the form's start.
var repeats = []option{
	{"", "Never"}, {"FREQ=DAILY", "Every day"}, {"FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR", "Monday to Friday"},
	{"FREQ=WEEKLY", "Every week"}, {"FREQ=WEEKLY;INTERVAL=2", "Every two weeks"},
	{sameWeekday, "Every month, on that weekday"}, {ownRule, "By a rule"},
}

// scheduleOf makes a schedule that repeats the window, or returns nil if the form does not ask for one.
func (v *visit) scheduleOf(w *v1.Window) (*v1.Schedule, error) {
	repeat, start := v.value("repeat"), timeOf(w.GetStartTime())
	switch {
	case repeat == "":
		return nil, nil
	case start.IsZero():
		return nil, invalid("startTime", errors.New("work that repeats needs a first start"))
	case !timeOf(w.GetEndTime()).After(start):
		return nil, invalid("endTime", errors.New("work that repeats needs an end after its start, "+
			"which says how long each window lasts"))
	}
	s := &v1.Schedule{
		Title: w.GetTitle(), TimeZone: w.GetTimeZone(), StartTime: w.GetStartTime(),
		Duration: durationpb.New(timeOf(w.GetEndTime()).Sub(start)), Window: proto.CloneOf(w),
	}
	s.Window.StartTime, s.Window.EndTime = nil, nil
	switch rule := v.value("rule"); {
	case repeat == sameWeekday:
		s.Rrule = monthlyOn(start.In(v.zone))
	case repeat != ownRule:
		s.Rrule = repeat
	case strings.Contains(rule, "="):
		s.Rrule = rule
	case rule == "":
		return nil, invalid("rule", errors.New("give five cron fields, or an RRULE"))
	default:
		s.Cron = rule
	}
	return s, nil
}

// monthlyOn takes a fifth Tuesday for the last, which every month has.
func monthlyOn(day time.Time) string {
	nth := (day.Day() + 6) / 7
	if nth == 5 {
		nth = -1
	}
	return fmt.Sprintf("FREQ=MONTHLY;BYDAY=%d%s", nth, strings.ToUpper(day.Weekday().String()[:2]))
}

// firstWindow may be open already, since a new schedule books such an occurrence at once.
func (c clock) firstWindow(s *v1.Schedule) *v1.Window {
	var first time.Time
	length := s.GetDuration().AsDuration()
	if starts, err := recurrence.Parse(recurrence.Rule{
		Cron: s.GetCron(), RRule: s.GetRrule(), TimeZone: s.GetTimeZone(), Anchor: timeOf(s.GetStartTime()),
	}); err == nil {
		first, _ = starts.Next(c.now.Add(-length))
	}
	w := proto.CloneOf(s.GetWindow())
	first = cmp.Or(first, timeOf(s.GetStartTime()))
	w.StartTime, w.EndTime = stampOf(first), stampOf(first.Add(length))
	return w
}

// ofSchedule reviews a schedule by its first window. That one alone may be refused, as it is in a freeze. The
// schedule's warnings then say why, and there is no preflight.
func (r *review) ofSchedule(v *visit, s *v1.Schedule) (err error) {
	r.schedule, err = v.api.schedules.CreateSchedule(v.ctx, &v1.CreateScheduleRequest{
		ScheduleId: v.newID("schedule"), Schedule: s, ValidateOnly: true,
	})
	if err != nil {
		return err
	}
	r.Window = v.firstWindow(s)
	tried, _ := v.api.windows.CreateWindow(v.ctx, &v1.CreateWindowRequest{Window: r.Window, ValidateOnly: true})
	r.Preflight, r.Warnings = tried.GetPreflight(), r.schedule.GetWarnings()
	return nil
}
