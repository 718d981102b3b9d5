package calendar

import (
	"context"
	"slices"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/scheduler/forecaster"
	"github.com/drydock-k8s/drydock/store"
)

// moveStates give an entry the state that its move has for the workloads, whatever else its window does.
var moveStates = map[maintenance.MoveState]maintenance.WindowState{
	maintenance.MovePlanned: maintenance.WindowPlanned, maintenance.MoveUnderWay: maintenance.WindowRunning,
	maintenance.MoveDone: maintenance.WindowSucceeded, maintenance.MoveCancelled: maintenance.WindowCancelled,
}

// moves has an entry for each window and cluster in which the namespaces' workloads move. It is made from the workloads
// alone, since a window's own title and ticket can name anyone.
func (r *reading) moves(ctx context.Context, s *store.Store, f *forecaster.Forecaster, namespaces []string) error {
	workloads, err := s.Workloads.Moved(ctx, namespaces)
	if err != nil || len(workloads) == 0 {
		return err
	}
	forecasts, now, byUID := f.Latest(ctx), store.Now(), map[string]*maintenance.Entry{}
	var entries []*maintenance.Entry
	for _, w := range workloads {
		if !slices.ContainsFunc(r.visible, func(c *maintenance.Cluster) bool { return c.ID == w.Cluster }) {
			continue
		}
		for i := range w.Moves {
			m := &w.Moves[i]
			uid := "moves." + m.WindowUID + "." + w.Cluster
			if m.State == maintenance.MoveCancelled && m.PodsMoved == 0 {
				uid += ".cancelled"
			}
			span, state := m.Span(w.Cluster, forecasts), moveStates[m.State]
			e := byUID[uid]
			if e == nil {
				e = &maintenance.Entry{
					Kind: maintenance.WindowEntry, UID: uid, Name: "windows/" + m.Window, Clusters: []string{w.Cluster},
					StartTime: span.Start, State: state, UpdateTime: now,
				}
				byUID[uid], entries = e, append(entries, e)
			}
			if span.Start.Before(e.StartTime) {
				e.StartTime = span.Start
			}
			if over := e.State.Final() && state.Final(); state != e.State && over {
				e.State = maintenance.WindowSucceeded
			} else if state != e.State {
				e.State = maintenance.WindowRunning
			}
			e.EndTime, e.Workloads = recurrence.Later(e.EndTime, span.End), append(e.Workloads, w.Key())
		}
	}
	for _, e := range entries {
		if !e.StartTime.Before(r.within.End) || e.EndTime.Before(r.within.Start) {
			continue
		}
		if len(r.Entries) == int(r.limit) {
			r.omit(e.StartTime, "There are more than %d moves, and the rest are left out.", r.limit)
			break
		}
		names := make([]string, len(e.Workloads))
		for i, key := range e.Workloads {
			_, names[i], _ = strings.Cut(maintenance.DescribeWorkload(key), " ")
		}
		e.Title = "Node maintenance moves " + maintenance.Some(names)
		r.Entries = append(r.Entries, *e)
	}
	return nil
}
