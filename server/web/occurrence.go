package web

import (
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// occurrencePage shows a schedule at one of its times, and skips that one when its form is sent.
func occurrencePage(v *visit) (page, error) {
	name, at := "schedules/"+v.r.PathValue("schedule"), v.instant("at")
	var refusal error
	if v.posted() && !at.IsZero() {
		_, refusal = v.api.schedules.SkipSchedule(v.ctx, &v1.SkipScheduleRequest{
			Name: name, StartTime: stampOf(at), RequestId: v.value("requestId"),
		})
		if refusal == nil {
			return page{redirect: v.next(v.link("/"))}, nil
		}
	}
	schedule, err := v.api.schedules.GetSchedule(v.ctx, &v1.GetScheduleRequest{Name: name})
	return page{
		title: "Schedule", section: "Calendar", refusal: refusal, body: occurrenceView(form{v, refusal}, schedule, at),
	}, err
}
