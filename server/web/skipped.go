package web

import (
	"cmp"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func skipped(e *v1.CalendarEntry) bool {
	return e.GetKind() == v1.CalendarEntry_OCCURRENCE && e.GetState() == v1.Window_CANCELLED
}

// addSkipped puts back, as cancelled, the occurrences that the API's calendar leaves out since they will not run.
func (c *calendar) addSkipped(schedules []*v1.Schedule) {
	before := len(c.entries)
	for _, s := range schedules {
		for _, at := range s.GetSkippedTimes() {
			start, w := timeOf(at), s.GetWindow()
			end := start.Add(s.GetDuration().AsDuration())
			if !start.Before(c.End) || !end.After(c.Start) {
				continue
			}
			e := &v1.CalendarEntry{
				Kind: v1.CalendarEntry_OCCURRENCE, State: v1.Window_CANCELLED, Name: s.GetName(),
				Uid: "skipped." + idOf(s.GetName()) + "." + unix(start), Clusters: c.clustersIn(w),
				Title: cmp.Or(w.GetTitle(), s.GetTitle(), idOf(s.GetName())), Ticket: w.GetTicket(),
				NodeSelector: w.GetNodeSelector(), StartTime: at, EndTime: stampOf(end),
			}
			if len(e.GetClusters()) > 0 && c.keeps(e) {
				c.entries = append(c.entries, e)
			}
		}
	}
	if len(c.entries) > before {
		slices.SortStableFunc(c.entries, func(a, b *v1.CalendarEntry) int {
			return timeOf(a.GetStartTime()).Compare(timeOf(b.GetStartTime()))
		})
	}
}

// clustersIn lists the window's clusters among those that the filters leave.
func (c *calendar) clustersIn(w *v1.Window) (ids []string) {
	scope := maintenance.Scope{Clusters: w.GetClusters(), ClusterSelector: w.GetClusterSelector()}
	for _, cluster := range c.clusters {
		id := idOf(cluster.GetName())
		if scope.Covers(&maintenance.Cluster{Meta: maintenance.Meta{ID: id}, Labels: cluster.GetLabels()}) &&
			c.admits(cluster) {
			ids = append(ids, id)
		}
	}
	return ids
}
