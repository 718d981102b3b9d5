package web

import (
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// occurrencePage shows a schedule at one of its times. Its form skips that one, takes the skip back, or deletes
// the schedule.
func occurrencePage(v *visit) (page, error) {
	name, at := "schedules/"+v.r.PathValue("schedule"), v.instant("at")
	var refusal error
	if deletes := v.value("delete") != ""; v.posted() && (deletes || !at.IsZero()) {
		if deletes {
			_, refusal = v.api.schedules.DeleteSchedule(v.ctx, &v1.DeleteScheduleRequest{
				Name: name, RequestId: v.value("requestId"),
			})
		} else {
			_, refusal = v.api.schedules.SkipSchedule(v.ctx, &v1.SkipScheduleRequest{
				Name: name, StartTime: stampOf(at), Undo: v.value("undo") != "", RequestId: v.value("requestId"),
			})
		}
		if refusal == nil {
			return page{redirect: v.next(v.link("/"))}, nil
		}
	}
	schedule, err := v.api.schedules.GetSchedule(v.ctx, &v1.GetScheduleRequest{Name: name})
	return page{
		title: "Schedule", section: "Calendar", refusal: refusal, body: occurrenceView(form{v, refusal}, schedule, at),
	}, err
}

func skips(s *v1.Schedule, at time.Time) bool {
	return slices.ContainsFunc(s.GetSkippedTimes(), func(t *timestamppb.Timestamp) bool { return timeOf(t).Equal(at) })
}

// moments has a line for each time.
func (c clock) moments(times []*timestamppb.Timestamp) string {
	lines := make([]string, len(times))
	for i, t := range times {
		lines[i] = c.moment(timeOf(t))
	}
	return strings.Join(lines, "\n")
}
