package limit

import (
	"net/http"
	"regexp"
)

// What a request weighs, by the memory and the time that it can take.
const (
	plainCost = 1
	listCost  = 16
	heavyCost = 64
)

// Requests are weighed before anything is read, so these go by the method and the path: of gRPC, of
// REST, and of the pages.
var (
	heavyRequests = regexp.MustCompile(`Service/(GetCalendar|FindSlots|GetReport|ExportReport|ListRecommendations)$` +
		`|^\w+ /v1/(calendar|calendar\.ics|slots)$|:(report|export)$|/recommendations$` +
		`|[/:][sS]canHostKeys$|^\w+ /$|^\w+ /feeds/|^\w+ /windows/[^/]+/report/`)
	listRequests = regexp.MustCompile(`Service/(List\w+|ResolveNodes)$|/nodes:resolve$` +
		`|^GET /v1/(\w+/[^/]+/)?\w+s$` +
		`|^\w+ /(inbox|fleet|book|freeze|clusters|windows|freezes|schedules|metrics)\b`)
	stopRequests = regexp.MustCompile(`Service/(CancelWindow|PauseWindow|PauseSchedule|WithdrawRelease` +
		`|CreateExclusion|UpdateCluster|RevokeToken|DeleteToken)$` +
		`|^POST /v1/.*:(cancel|pause|withdraw)$|^POST /v1/exclusions$|^PATCH /v1/clusters/|^DELETE /v1/tokens/` +
		`|^\w+ /windows/[^/]+/(cancel|pause)$|^POST /freeze$`)
)

func costOf(r *http.Request) int64 {
	switch line := r.Method + " " + r.URL.Path; {
	case heavyRequests.MatchString(line):
		return heavyCost
	case listRequests.MatchString(line):
		return listCost
	default:
		return plainCost
	}
}

// stopsWork reports whether a request is one of those that people make to stop harm.
func stopsWork(r *http.Request) bool { return stopRequests.MatchString(r.Method + " " + r.URL.Path) }
