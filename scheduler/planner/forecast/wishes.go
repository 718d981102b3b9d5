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
		text := [2]string{of.Annotations[maintenance.PostponeUntil], of.Annotations[maintenance.AvoidHours]}
		number, known := numbers[text]
		if !known {
			number, numbers[text] = len(read), len(read)
			read = append(read, &wishes{Wishes: maintenance.ReadWishes(of.Annotations)})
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
	since  time.Time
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
		h.since = delay.Since
	}
	return h, j.node.wishKey + " " + strconv.FormatInt(h.since.Unix()/60, 10)
}

// wished says that owners keep a queue waiting whose turn has come, and wakes the cluster when that may end.
func (s *share) wished(q *queue) cause {
	w, now := s.window, s.window.run.now
	until := now
	for _, wish := range q.hold.wishes {
		until = recurrence.Later(until, wish.ends(now))
	}
	if until.Equal(now) || w.Override(now) != "" {
		return cause{}
	}
	q.hold.since = cmp.Or(q.hold.since, now)
	for _, lift := range []time.Time{q.hold.since.Add(q.hold.limit), w.spec.OverrideTime()} {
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
