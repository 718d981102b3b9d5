package recurrence

import (
	"iter"
	"time"
)

// Occurrences lie in the years 1 to 9999, which is all that the API can show.
const (
	firstSecond = -62135596800
	lastSecond  = 253402300799
)

// Next returns the first occurrence later than after, in UTC. It reports false
// if there is none in the following 100 years.
func (r *Recurrence) Next(after time.Time) (time.Time, bool) {
	next, ok := r.firstFrom(floorSecond(after) + 1)
	if !ok {
		return time.Time{}, false
	}
	return instant(next), true
}

// Between returns, in order and in UTC, up to limit occurrences that lie within
// the interval. It reports whether those are all of them.
func (r *Recurrence) Between(within Interval, limit int) (starts []time.Time, complete bool) {
	for start := range r.runs(ceilSecond(within.Start), ceilSecond(within.End), 0) {
		if len(starts) >= limit {
			return starts, false
		}
		starts = append(starts, instant(start))
	}
	return starts, true
}

// In yields, in order and in UTC, the occurrences that lie within the interval.
func (r *Recurrence) In(within Interval) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		for start := range r.runs(ceilSecond(within.Start), ceilSecond(within.End), 0) {
			if !yield(instant(start)) {
				return
			}
		}
	}
}

// SpansUpTo returns the part of within that is covered by a span of the given elapsed length from each
// occurrence, even from one before within.Start. It stops at limit intervals, and says whether those are all.
func (r *Recurrence) SpansUpTo(length time.Duration, within Interval, limit int) (spans Set, complete bool) {
	if length <= 0 || within.Empty() {
		return nil, true
	}
	within = Interval{within.Start.UTC(), within.End.UTC()}
	from, to := ceilSecond(within.Start.Add(-length)), ceilSecond(within.End)
	for first, last := range r.runs(from, to, int64(length/time.Second)) {
		spans = spans.extend(overlap(Interval{instant(first), instant(last).Add(length)}, within))
		if n := len(spans); n > max(limit, 0) {
			return spans[:n-1], false
		} else if n > 0 && spans[n-1].End.Equal(within.End) {
			break
		}
	}
	return spans, true
}

func (r *Recurrence) firstFrom(from int64) (int64, bool) {
	from = max(from, r.first)
	for start := range r.runs(from, from+lookahead, 0) {
		return start, true
	}
	return 0, false
}

func instant(unix int64) time.Time { return time.Unix(unix, 0).UTC() }

func floorSecond(t time.Time) int64 { return min(max(t.Unix(), firstSecond-1), lastSecond+1) }

func ceilSecond(t time.Time) int64 {
	if t.Nanosecond() > 0 {
		return floorSecond(t) + 1
	}
	return floorSecond(t)
}
