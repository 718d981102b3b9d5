package calendar

import (
	"strconv"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// exclusions gives each period an entry. Those that do not recur come first, so that no rule crowds them out.
func (r *reading) exclusions(exclusions []*maintenance.Exclusion) {
	full := len(r.Entries) + int(r.limit)
	for _, recurring := range []bool{false, true} {
		for _, exclusion := range exclusions {
			if recurring == (exclusion.RRule != "") && !r.periods(exclusion, full) {
				return
			}
		}
	}
}

// periods reports whether there is room for more entries.
func (r *reading) periods(exclusion *maintenance.Exclusion, full int) bool {
	entry, shown := r.entryOf(maintenance.ExclusionEntry, exclusion, exclusion.Title, &exclusion.Scope)
	if !shown {
		return true
	}
	entry.Stops = exclusion.Stops
	share := len(r.Entries) + r.limit.perRule()
	for period := range exclusion.Periods(r.within) {
		switch len(r.Entries) {
		case full:
			r.omit(period.Start, "There are more than %d exclusions, and the rest are left out.", r.limit)
			return false
		case share:
			r.omit(period.Start, "%s repeats more often than can be shown, and is left out from %s on.", entry.Name,
				maintenance.Stamp(period.Start))
			return true
		}
		// The first period keeps its UID when it moves, and when the exclusion comes to recur.
		if entry.UID = "exclusion." + exclusion.ID; !period.Start.Equal(exclusion.StartTime) {
			entry.UID += "." + strconv.FormatInt(period.Start.Unix(), 10)
		}
		entry.StartTime, entry.EndTime = period.Start, period.End
		r.Entries = append(r.Entries, entry)
	}
	return true
}
