package recurrence

import (
	"slices"
	"sort"
	"time"
)

// Interval is the time from Start up to, but not including, End.
type Interval struct{ Start, End time.Time }

// Empty reports whether the interval contains no instant.
func (i Interval) Empty() bool { return !i.Start.Before(i.End) }

// Contains reports whether t lies in the interval.
func (i Interval) Contains(t time.Time) bool { return !t.Before(i.Start) && t.Before(i.End) }

// Duration is the interval's length, and zero if it is empty.
func (i Interval) Duration() time.Duration { return max(0, i.End.Sub(i.Start)) }

// Set is a list of intervals in time order, none of which is empty or touches
// another. Build one with NewSet. No method changes its receiver or argument.
type Set []Interval

// NewSet returns the time covered by any of the intervals.
func NewSet(intervals ...Interval) Set {
	sorted := slices.Clone(intervals)
	slices.SortFunc(sorted, func(a, b Interval) int { return a.Start.Compare(b.Start) })
	var out Set
	for _, i := range sorted {
		out = out.extend(i)
	}
	return out
}

// extend adds, in place, an interval that starts no earlier than the last one.
func (s Set) extend(i Interval) Set {
	if i.Empty() {
		return s
	}
	if last := len(s) - 1; last >= 0 && !i.Start.After(s[last].End) {
		s[last].End = Later(s[last].End, i.End)
		return s
	}
	return append(s, i)
}

// Union returns the time that is in either set.
func (s Set) Union(other Set) Set {
	var out Set
	for len(s) > 0 || len(other) > 0 {
		if len(s) == 0 || len(other) > 0 && other[0].Start.Before(s[0].Start) {
			s, other = other, s
		}
		out, s = out.extend(s[0]), s[1:]
	}
	return out
}

// Intersect returns the time that is in both sets.
func (s Set) Intersect(other Set) Set {
	var out Set
	for len(s) > 0 && len(other) > 0 {
		out = out.extend(overlap(s[0], other[0]))
		if s[0].End.Before(other[0].End) {
			s = s[1:]
		} else {
			other = other[1:]
		}
	}
	return out
}

// Subtract returns the time that is in s and not in other.
func (s Set) Subtract(other Set) Set {
	var out Set
	for _, rest := range s {
		for len(other) > 0 && other[0].Start.Before(rest.End) {
			cut := other[0]
			out = out.extend(Interval{rest.Start, cut.Start})
			rest.Start = Later(rest.Start, cut.End)
			if cut.End.After(rest.End) {
				break // The same cut may reach into the next interval.
			}
			other = other[1:]
		}
		out = out.extend(rest)
	}
	return out
}

// Clip returns the part of the set that lies within the interval.
func (s Set) Clip(within Interval) Set {
	return s[s.search(within.Start):].Intersect(NewSet(within))
}

// At returns the interval that contains t.
func (s Set) At(t time.Time) (Interval, bool) {
	if i, ok := s.After(t); ok && i.Contains(t) {
		return i, true
	}
	return Interval{}, false
}

// After returns the first interval that ends after t, which may contain t.
func (s Set) After(t time.Time) (Interval, bool) {
	if n := s.search(t); n < len(s) {
		return s[n], true
	}
	return Interval{}, false
}

// Total is the sum of the intervals' lengths. Like time.Time.Sub, it stops at
// the longest Duration instead of overflowing.
func (s Set) Total() time.Duration {
	const longest = time.Duration(1<<63 - 1)
	var total time.Duration
	for _, i := range s {
		total += min(i.Duration(), longest-total)
	}
	return total
}

func (s Set) search(t time.Time) int {
	return sort.Search(len(s), func(n int) bool { return s[n].End.After(t) })
}

func overlap(a, b Interval) Interval {
	return Interval{Later(a.Start, b.Start), earlier(a.End, b.End)}
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
