package api

import (
	"cmp"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/store"
)

const shownOccurrences = 5

// scheduleFromProto takes from stored what clients cannot set.
func scheduleFromProto(m *v1.Schedule, stored *maintenance.Schedule) *maintenance.Schedule {
	s := *stored
	s.Title, s.Rule, s.Paused, s.Window = m.GetTitle(), ruleFromProto(m), m.GetPaused(), specFromProto(m.GetWindow())
	s.Duration, s.LeadTime = m.GetDuration().AsDuration(), maintenance.DefaultLeadTime
	if lead := m.GetLeadTime(); lead != nil {
		s.LeadTime = lead.AsDuration()
	}
	s.Normalize(store.Now())
	return &s
}

func scheduleToProto(s *maintenance.Schedule, series *maintenance.Series) *v1.Schedule {
	return &v1.Schedule{
		Name: maintenance.NameOf(s), Title: s.Title, Cron: s.Cron, Rrule: s.RRule,
		TimeZone: s.TimeZone, StartTime: timeToProto(s.Anchor), Duration: durationToProto(s.Duration),
		LeadTime: durationpb.New(s.LeadTime), Window: specToProto(&s.Window), Paused: s.Paused,
		NextTimes:     each(s.Upcoming(store.Now(), shownOccurrences), timeToProto),
		SkippedTimes:  each(s.Skipped, timeToProto),
		Windows:       each(series.Booked, func(o maintenance.Occurrence) string { return "windows/" + o.Window }),
		LastMissTime:  timeToProto(series.LastMiss),
		StatusMessage: cmp.Or(s.Orphaned(), series.Problem), Creator: s.Creator, Editor: s.Editor,
		CreateTime: timeToProto(s.CreateTime), UpdateTime: timeToProto(s.UpdateTime), Etag: s.Etag(),
	}
}
