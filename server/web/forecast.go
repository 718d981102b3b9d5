package web

import (
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/drydock-k8s/drydock/internal/recurrence"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// finish says when a window's work ends or has ended, and how far to trust that.
func (c clock) finish(w *v1.Window) (heading, value, note string) {
	const expected = "Expected finish"
	f := w.GetForecast()
	switch state, at := w.GetState(), timeOf(f.GetEndTime()); {
	case final(state) && w.GetBeginTime() == nil:
		return "Ended", c.moment(timeOf(w.GetFinishTime())), "No work began"
	case final(state):
		return "Finished", c.moment(timeOf(w.GetFinishTime())), "Took " +
			length(timeOf(w.GetFinishTime()).Sub(timeOf(w.GetBeginTime())))
	case state == v1.Window_CANCELLING:
		return expected, "Soon", "Once the nodes at work are given back"
	case len(f.GetUnfit()) > 0:
		return expected, "Will not finish", leftOver(f)
	case at.IsZero():
		return expected, "Not known yet", "The forecast is being made"
	case len(f.GetUnknowns()) > 0 && mainBlocker(w) != "":
		return expected, c.moment(at), "If the wait ended now"
	case len(f.GetUnknowns()) > 0:
		return expected, c.moment(at), "Some of its times are not known"
	default:
		return expected, c.moment(at), capital(c.relative(at))
	}
}

func leftOver(f *v1.Forecast) string {
	var left int32
	for _, unfit := range f.GetUnfit() {
		left += unfit.GetCount()
	}
	return counted(left, "task") + " will be left undone"
}

func unfitNodes(u *v1.Forecast_Unfit) string {
	if len(u.GetNodes()) == 0 || int(u.GetCount()) > len(u.GetNodes()) {
		return counted(u.GetCount(), "task") + " in " + u.GetCluster()
	}
	return few(u.GetNodes()) + " in " + u.GetCluster()
}

// expectedSpan is "" for work that has no forecast, or of which none fits.
func (c clock) expectedSpan(f *v1.Forecast) string {
	if f.GetStartTime() == nil || f.GetEndTime() == nil {
		return ""
	}
	return c.spanOf(f)
}

// toCome is the part of a task's time that lies ahead. It is empty if none is expected.
func toCome(t *v1.Task, now time.Time) recurrence.Interval {
	f := t.GetForecast()
	return recurrence.Interval{Start: recurrence.Later(now, timeOf(f.GetStartTime())), End: timeOf(f.GetEndTime())}
}

// byWave gives each wave of a window an entry of its own, where that touches the range. The clusters that have no time
// in any wave keep the window's.
func (c clock) byWave(entries []*v1.CalendarEntry, within recurrence.Interval) (split []*v1.CalendarEntry) {
	for _, e := range entries {
		rest := e.GetClusters()
		for _, wave := range e.GetWaves() {
			part := proto.CloneOf(e)
			part.Uid, part.Clusters = fmt.Sprintf("%s.%d", e.GetUid(), wave.GetWave()), wave.GetClusters()
			part.Title = joined(e.GetTitle(), fmt.Sprintf("wave %d", wave.GetWave()))
			part.StartTime, part.EndTime = wave.GetStartTime(), wave.GetEndTime()
			part.Overrun = e.GetOverrun() && wave == e.GetWaves()[len(e.GetWaves())-1]
			start := timeOf(wave.GetStartTime())
			if e.GetState() == v1.Window_RUNNING && start.After(c.now) {
				part.State = v1.Window_PLANNED
			}
			if start.Before(within.End) && !c.endOf(part).Before(within.Start) {
				split = append(split, part)
			}
			rest = slices.DeleteFunc(slices.Clone(rest), func(id string) bool {
				return slices.Contains(part.GetClusters(), id)
			})
		}
		if len(e.GetWaves()) == 0 || len(rest) > 0 {
			e.Clusters, split = rest, append(split, e)
		}
	}
	slices.SortStableFunc(split, func(a, b *v1.CalendarEntry) int {
		return timeOf(a.GetStartTime()).Compare(timeOf(b.GetStartTime()))
	})
	return split
}
