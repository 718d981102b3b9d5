// Package advice finds what would block a cluster's maintenance or make it hurt. It does no I/O.
//
// A new kind of recommendation is a function in a file of its own, and a line in checks.
package advice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
)

var checks = []func(*review){
	budgetsAllowingNothing,
	overlappingBudgets,
	singleReplicas,
	localData,
	missingProbes,
	longGracePeriods,
	noRoom,
	permittedHours,
	versionSkew,
	deprecatedAPIs,
	staleConditions,
}

// review is what the checks read, and what they have found.
type review struct {
	*planner.Snapshot
	now       time.Time
	workloads []*workload
	found     []maintenance.Recommendation
}

// Recommend runs every check on a snapshot that has an inventory. The worst comes first.
func Recommend(s *planner.Snapshot, now time.Time) []maintenance.Recommendation {
	r := &review{Snapshot: s, now: now, workloads: workloadsOf(s.Inventory)}
	for _, check := range checks {
		check(r)
	}
	slices.SortStableFunc(r.found, func(a, b maintenance.Recommendation) int { return cmp.Compare(Key(&a), Key(&b)) })
	return slices.CompactFunc(r.found, func(a, b maintenance.Recommendation) bool { return Key(&a) == Key(&b) })
}

// Key is what recommendations are sorted by. No two of one cluster share it.
func Key(r *maintenance.Recommendation) string {
	return fmt.Sprint(slices.Index(maintenance.Severities, r.Severity), " ", r.Reason, " ", r.Subject)
}

func (r *review) add(
	reason maintenance.Reason, severity maintenance.Severity, subject, fix, format string, args ...any,
) {
	r.found = append(r.found, maintenance.Recommendation{
		Reason: reason, Severity: severity, Subject: subject, Fix: fix,
		Message: maintenance.Shorten(fmt.Sprintf(format, args...), 1000),
	})
}

// policies lists those that cover the cluster.
func (r *review) policies() []*maintenance.Policy {
	return slices.DeleteFunc(slices.Clone(r.Rules.Policies), func(p *maintenance.Policy) bool {
		return !p.Covers(r.Cluster)
	})
}

// ofWorkloads are the reasons whose subject is "{kind}/{namespace}/{name}", and which name no other namespace.
var ofWorkloads = []maintenance.Reason{
	maintenance.UnsatisfiableBudget, maintenance.DisruptionBudget, maintenance.UnhealthyPod,
	maintenance.WaitingForOperator, maintenance.OverlappingBudgets, maintenance.SingleReplica, maintenance.LocalData,
	maintenance.NoReadinessProbe, maintenance.LongGracePeriod,
}

// About keeps the recommendations for the workloads of some namespaces, or all if none is named.
func About(all []maintenance.Recommendation, namespaces []string) []maintenance.Recommendation {
	if len(namespaces) == 0 {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(r maintenance.Recommendation) bool {
		_, key, _ := strings.Cut(r.Subject, "/")
		return !slices.Contains(ofWorkloads, r.Reason) || len(maintenance.InNamespaces([]string{key}, namespaces)) == 0
	})
}
