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
	s, sent := *stored, valueOf[maintenance.Schedule](m)
	s.Title, s.Rule, s.Paused, s.Window = sent.Title, sent.Rule, sent.Paused, sent.Window
	s.Duration, s.LeadTime = sent.Duration, sent.LeadTime
	if m.GetLeadTime() == nil {
		s.LeadTime = maintenance.DefaultLeadTime
	}
	s.Normalize(store.Now())
	return &s
}

func scheduleToProto(s *maintenance.Schedule, series *maintenance.Series) *v1.Schedule {
	m := definitionToProto[*v1.Schedule](s)
	m.LeadTime, m.NextTimes = durationpb.New(s.LeadTime), each(s.Upcoming(store.Now(), shownOccurrences), timeToProto)
	m.Windows = each(series.Booked, func(o maintenance.Occurrence) string { return "windows/" + o.Window })
	m.LastMissTime, m.StatusMessage = timeToProto(series.LastMiss), cmp.Or(s.Orphaned(), series.Problem)
	return m
}
