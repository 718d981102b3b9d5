package effect

import (
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const (
	outcomeLife = time.Minute
	// FirstRetry is the pause after a first failure. It doubles with each further one, up to lastRetry.
	FirstRetry = 250 * time.Millisecond
	lastRetry  = 10 * time.Second
	// RefusedRetry is the pause after RBAC or a webhook has said no.
	RefusedRetry = 5 * time.Second
	// maxRetryAfter bounds the pause that a server can ask for.
	maxRetryAfter = time.Minute
	// A kubelet that stays up renews its Lease every renewalInterval, and with its jitter within renewalSpacing.
	renewalInterval = 10 * time.Second
	renewalSpacing  = 11 * time.Second
)

// Outcome is what became of the effects with one key.
type Outcome struct {
	// Pending is the effect that is under way, and PendingSince when it was planned.
	Pending      Effect
	PendingSince time.Time

	// Effect is the latest one that ended. Start is when it was planned, and End when it ended.
	Effect     Effect
	Start, End time.Time
	Answer
	// Failures counts the answers in a row that were no success.
	Failures int
	// OpenSince is when a gate's unbroken series of open readings began.
	OpenSince time.Time
	// RenewedAfter is when a reading of a Lease was asked for, if the next one found it renewed.
	RenewedAfter time.Time
	// Resumed is when a Lease was found renewed after its kubelet had left out a renewal.
	Resumed time.Time
}

// Answer is the result of one effect. Which fields are set depends on the effect.
type Answer struct {
	// Error is why the effect failed, why a gate is closed, or what an action is waiting for.
	Error string
	// Reason is the kind of obstacle that a login met.
	Reason maintenance.Reason
	// Outdated means that a guarded write found its object changed.
	Outdated bool
	// Declined means that a replacement was refused, for the reason in Error.
	Declined bool

	Eviction  inventory.EvictionAnswer
	Look      *inventory.Look
	Lease     inventory.Lease
	Accepted  bool
	Result    *maintenance.Result
	Replicas  int32
	Obstacles maintenance.Obstacles
}

// Started returns the outcome once an effect has been set going.
func (o Outcome) Started(effect Effect, now time.Time) Outcome {
	o.Pending, o.PendingSince = effect, now
	return o
}

// Ended returns the outcome once the pending effect has ended.
func (o Outcome) Ended(answer Answer, now time.Time) Outcome {
	next := Outcome{Effect: o.Pending, Start: o.PendingSince, End: now, Answer: answer}
	if answer.Error != "" || answer.Outdated || answer.Eviction.Verdict > inventory.EvictionAccepted {
		next.Failures = o.Failures + 1
	} else if read, isGate := o.Pending.(ReadGate); isGate {
		// Readings that lie far apart say nothing about the time between them.
		next.OpenSince = now
		if !o.OpenSince.IsZero() && next.Start.Sub(o.End) <= 2*read.Interval() {
			next.OpenSince = o.OpenSince
		}
	} else if was, is := o.Lease.Renewal, answer.Lease.Renewal; was != 0 && is != 0 {
		if next.RenewedAfter, next.Resumed = o.RenewedAfter, o.Resumed; was != is {
			next.RenewedAfter = o.Start
		}
		longest := time.Duration(int64(now.Sub(o.Start)/renewalInterval+1) * int64(renewalSpacing))
		if step := time.Duration(is-was) * time.Microsecond; step < 0 || step > longest {
			next.Resumed = now
		}
	}
	return next
}

// Spent reports whether the outcome can be forgotten.
func (o Outcome) Spent(now time.Time) bool {
	life := outcomeLife + o.RetryAfter()
	if read, isGate := o.Effect.(ReadGate); isGate {
		life += 2 * read.Interval()
	} else if _, isProbe := o.Effect.(ProbeLogin); isProbe {
		// A failure has to outlast the wait for its next try.
		life *= 10
	}
	return o.Pending == nil && now.Sub(o.End) > life
}

// RetryAfter is the pause that the answer to an eviction asked for.
func (o Outcome) RetryAfter() time.Duration { return min(o.Eviction.RetryAfter, maxRetryAfter) }

// RetryTime is when an effect that failed may be tried again.
func (o Outcome) RetryTime() time.Time {
	if o.Failures == 0 {
		return time.Time{}
	}
	return o.End.Add(min(FirstRetry<<min(o.Failures-1, 10), lastRetry))
}
