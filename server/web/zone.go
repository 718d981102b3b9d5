package web

import (
	"regexp"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/timetext"
)

// formerZone is the parameter with the zone that stays if the one that was typed is unknown.
const formerZone = "tzBefore"

var (
	regions = []string{
		"", "Europe/", "America/", "Asia/", "Africa/", "Australia/", "Pacific/", "Atlantic/", "Indian/", "Antarctica/",
	}
	wordOfZone = regexp.MustCompile(`[a-z]+`)
)

// readZone takes the zone that the address names, and otherwise the browser's. A page is shown in spite of
// one that is unknown, but a form is not taken, since its times would be misread.
func (v *visit) readZone() error {
	asked := v.value("tz")
	for _, name := range filled([]string{cookieValue(v.r, zoneCookie), v.value(formerZone), asked}) {
		if zone := findZone(name); zone != nil {
			v.zone = zone
		} else if name == asked {
			v.unknownZone = notOneOf("tz", name, "a known zone; try a large city, such as Tokyo")
		}
	}
	if v.posted() {
		return v.unknownZone
	}
	return nil
}

// findZone also takes a zone's city alone, in any case: "new york" is America/New_York.
func findZone(name string) *time.Location {
	name = strings.Join(strings.Fields(name), "_")
	for _, spelling := range []string{name, wordOfZone.ReplaceAllStringFunc(strings.ToLower(name), capital)} {
		for _, region := range regions {
			if zone, err := timetext.LoadZone(region + spelling); err == nil {
				return zone
			}
		}
	}
	return nil
}
