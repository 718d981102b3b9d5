package maintenance

// Severity is how much a recommendation matters.
type Severity string

// The severities.
const (
	SeverityBlocking Severity = "BLOCKING"
	SeverityWarning  Severity = "WARNING"
	SeverityInfo     Severity = "INFO"
)

// Severities lists them worst first.
var Severities = []Severity{SeverityBlocking, SeverityWarning, SeverityInfo}

// Recommendation is something in a cluster to put right before maintenance.
type Recommendation struct {
	Reason   Reason
	Severity Severity
	Subject  string
	Message  string
	Fix      string
}

// The reasons of recommendations and findings, besides those that blockers have too.
const (
	SingleReplica       Reason = "SingleReplica"
	NotSafeToEvict      Reason = "NotSafeToEvict"
	NoReadinessProbe    Reason = "NoReadinessProbe"
	LongGracePeriod     Reason = "LongGracePeriod"
	NoPermittedHours    Reason = "NoPermittedHours"
	HoursTooShort       Reason = "HoursTooShort"
	DeprecatedAPI       Reason = "DeprecatedAPI"
	DeprecationsUnknown Reason = "DeprecationsUnknown"
	StaleCondition      Reason = "StaleCondition"
)
