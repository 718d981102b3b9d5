package forecast

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// wishes are the times that the owners of some pods rule out. They are taken to stay on their nodes.
type wishes struct {
	*maintenance.Wishes
	// avoided is worked out for a month at a time.
	avoided recurrence.Set
	within  recurrence.Interval
}

// addWishes gives the nodes theirs. Nodes with the same ones get the same wishKey.
func (c *cluster) addWishes(all []maintenance.PodsWishes) {
	numbers, read := map[[2]string]int{}, []*wishes(nil)
	for _, of := range all {
		for _, annotation := range []string{maintenance.PostponeUntil, maintenance.AvoidHours} {
			wish := [2]string{annotation, of.Annotations[annotation]}
			number, known := numbers[wish]
			if !known {
				number, numbers[wish] = len(read), len(read)
				read = append(read, &wishes{Wishes: maintenance.ReadWishes(map[string]string{wish[0]: wish[1]})})
			}
			w := read[number]
			for _, name := range of.Nodes {
				n := c.nodes[name]
				if n != nil && (len(w.Avoid) > 0 || w.Until.After(c.run.origin)) && !slices.Contains(n.wishes, w) {
					n.wishes, n.wishKey = append(n.wishes, w), n.wishKey+" "+strconv.Itoa(number)
				}
			}
		}
	}
}

// ends is when the wishes next allow a move, as far as one span tells. It is t if they do then.
func (w *wishes) ends(t time.Time) time.Time {
	if w.Until.After(t) {
		return w.Until
	}
	if !w.within.Contains(t) {
		w.within = recurrence.Interval{Start: t, End: t.Add(month)}
		w.avoided = w.Avoided(w.within)
	}
	span, _ := w.avoided.At(t)
	return cmp.Or(span.End, t)
}

// hold is the wishes that a queue's nodes have in common, and the clock on which they run out.
type hold struct {
	wishes []*wishes
	clock  maintenance.OwnerDelay
	limit  time.Duration
}

// holdOf is zero for a job that no wish can hold. Clocks that started in one minute count as one.
func (s *share) holdOf(j *job) (h hold, key string) {
	if len(j.node.wishes) == 0 || !s.window.spec.Drains() {
		return h, ""
	}
	var policies []*maintenance.Policy
	for _, budget := range s.cluster.poolOf(j.node).policies {
		policies = append(policies, budget.Policy)
	}
	h = hold{wishes: j.node.wishes, limit: maintenance.MaxOwnerDelay(policies)}
	r := s.window.run
	if delay := r.fleet.OwnerDelays[s.cluster.ID][j.Node]; delay.CountsFor(s.window.Window, h.limit, r.now) {
		h.clock = *delay
	}
	return h, j.node.wishKey + " " + strconv.FormatInt(h.clock.Running(r.now).Since.Unix()/60, 10)
}

// wished says that owners keep a queue waiting whose turn has come, and wakes the cluster when that may end.
func (s *share) wished(q *queue) cause {
	w, now := s.window, s.window.run.now
	until := now
	for _, wish := range q.hold.wishes {
		until = recurrence.Later(until, wish.ends(now))
	}
	if len(q.hold.wishes) == 0 || w.Override(now) != "" {
		return cause{}
	}
	if q.hold.clock = q.hold.clock.Running(now); until.Equal(now) {
		q.hold.clock.Paused = now
		return cause{}
	}
	for _, lift := range []time.Time{q.hold.clock.Since.Add(q.hold.limit), w.spec.OverrideTime()} {
		if !lift.IsZero() && lift.Before(until) {
			until = lift
		}
	}
	if !until.After(now) {
		return cause{}
	}
	s.cluster.wake(until)
	return cause{reason: maintenance.OwnerWish}
}
