package timetext

import (
	"regexp"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Container images often have no zone database.
)

// zoneName leaves out the host's own files in the zone directory (localtime,
// posixrules, right/...) and other spellings of a path, which would grow the cache.
var zoneName = regexp.MustCompile(`^[A-Z][A-Za-z0-9_+-]{0,31}(/[A-Z][A-Za-z0-9_+-]{0,31}){0,2}$`)

// zones caches by name, since time.LoadLocation reads a file on every call.
var zones sync.Map

// LoadZone returns the IANA zone of that name. An empty name is UTC.
func LoadZone(name string) (*time.Location, error) {
	const example = "Europe/Berlin"
	name = strings.TrimSpace(name)
	switch strings.ToLower(name) {
	case "", "utc":
		return time.UTC, nil
	case "local", "localtime":
		return nil, &Error{name, "means a different zone on each machine; name an IANA time zone", example}
	}
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	if zoneName.MatchString(name) {
		if zone, err := time.LoadLocation(name); err == nil {
			zones.Store(name, zone)
			return zone, nil
		}
	}
	return nil, &Error{
		name, "is not an IANA time zone; names are case-sensitive, and are not offsets or abbreviations", example,
	}
}

// Place returns the instant, in UTC, at which clocks in the zone show what wall
// shows in UTC. As in RFC 5545, a time that the clocks skip moves forward by the
// gap, and one that they show twice is the first. time.Date promises neither.
func Place(wall time.Time, zone *time.Location) time.Time {
	wall = wall.UTC()
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := offsetAt(wall.Add(-day)), offsetAt(wall.Add(day))
	if offsetAt(wall.Add(-before)) != before && offsetAt(wall.Add(-after)) == after {
		return wall.Add(-after)
	}
	return wall.Add(-before)
}
