package forecast

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/timetext"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// cause is why jobs wait. about is the exclusion, the policy or the *window behind it, if there is one.
type cause struct {
	reason maintenance.Reason
	about  any
}

func (c cause) none() bool { return c.reason == "" }

// own reports whether the wait is part of the window's own course.
func (c cause) own() bool {
	return c.reason == maintenance.WindowBudgetFull || c.reason == maintenance.WaitingForWave ||
		c.reason == maintenance.WaitingForCanary
}

// budget reports whether the wait is for one that the cluster's windows have in common.
func (c cause) budget() bool {
	return c.reason == maintenance.ClusterBudgetFull || c.reason == maintenance.PolicyBudgetFull ||
		c.reason == maintenance.ZoneBudgetFull || c.reason == maintenance.MinIntervalPending
}

// waits adds up for how long each cause has kept a queue waiting.
type waits struct {
	current cause
	since   time.Time
	totals  []wait
}

type wait struct {
	cause
	length time.Duration
}

// note says what the queue waits for from now on.
func (w *waits) note(why cause, now time.Time) {
	if why == w.current {
		return
	}
	if length := now.Sub(w.since); !w.current.none() && length > 0 {
		if at := slices.IndexFunc(w.totals, func(t wait) bool { return t.cause == w.current }); at >= 0 {
			w.totals[at].length += length
		} else {
			w.totals = append(w.totals, wait{w.current, length})
		}
	}
	w.current, w.since = why, now
}

// chief is the cause that has cost the most time. One that never ends has cost more than any other.
func (w *waits) chief() cause {
	if !w.current.none() || len(w.totals) == 0 {
		return cmp.Or(w.current, cause{reason: maintenance.WindowBudgetFull})
	}
	return slices.MaxFunc(w.totals, func(a, b wait) int { return cmp.Compare(a.length, b.length) }).cause
}

// blocker words a cause for a window's work in one cluster.
func (c cause) blocker(w *window, cluster string) maintenance.Blocker {
	b := maintenance.Blocker{Reason: c.reason, Cluster: cluster, Subject: w.Name()}
	switch about := c.about.(type) {
	case freeze:
		b.Subject = maintenance.NameOf(about.Exclusion)
		b.Message = fmt.Sprintf("Exclusion %s stops this work from %s until %s.", pass.Titled(about.ID, about.Title),
			maintenance.Stamp(about.period.Start), maintenance.Stamp(about.period.End))
	case *maintenance.Policy:
		b.Subject = maintenance.NameOf(about)
		b.Message = "Policy " + pass.Titled(about.ID, about.Title) + " " + limitOf(about, c.reason) + "."
	case *window:
		b.Subject, b.Message = about.Name(), "Window "+pass.Titled(about.ID, about.Spec.Title)
		if about.occurrence {
			b.Subject = "schedules/" + about.Control.Origin.Schedule
			b.Message = "The occurrence of " + b.Subject + " at " + maintenance.Stamp(about.Spec.StartTime)
		}
		if c.reason == maintenance.NodeBusy {
			b.Message += " has the same nodes."
		} else {
			b.Message += " needs the cluster to itself."
		}
	default:
		if b.Message = ownMessages[c.reason]; c.reason == maintenance.WindowBudgetFull {
			b.Reason, b.Message = maintenance.NotEnoughTime, "The work does not fit before the end at "+
				maintenance.Stamp(w.Spec.EndTime)+". Extend the window, or raise maxUnavailable."
		}
	}
	return b
}

var ownMessages = map[maintenance.Reason]string{
	maintenance.WaitingForWave:    "The earlier waves and their soaks take up the window's time.",
	maintenance.WaitingForCanary:  "The canary and its soak take up the window's time.",
	maintenance.ClusterBudgetFull: "Other windows hold as many of the cluster's nodes as may be out at once.",
	maintenance.OwnerWish:         "The owners of some workloads have asked for other times.",
	maintenance.ControlPlaneBusy:  "Work on a control plane goes one task at a time.",
}

func limitOf(policy *maintenance.Policy, reason maintenance.Reason) string {
	switch reason {
	case maintenance.PolicyBudgetFull:
		return "limits the nodes that are out at once to " + string(policy.MaxUnavailable)
	case maintenance.ZoneBudgetFull:
		return fmt.Sprintf("limits the zones that have work at once to %d", policy.MaxZones)
	case maintenance.FleetBudgetFull:
		return fmt.Sprintf("limits the clusters that have work at once to %d", policy.MaxClusters)
	case maintenance.MinIntervalPending:
		return fmt.Sprintf("keeps %s between disruptions", timetext.FormatDuration(policy.MinInterval))
	default:
		return "lets work start only in its permitted hours"
	}
}
