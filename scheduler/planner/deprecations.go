package planner

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// NeedsDeprecations reports whether a window's preflight looks at Inventory.Deprecations.
func NeedsDeprecations(spec *maintenance.WindowSpec) bool {
	return spec.ChangeType == maintenance.MinorUpgrade || spec.ChangeType == maintenance.ControlPlaneMinor
}

// Deprecated turns what an API server has reported into recommendations. An API that the next minor
// release removes is a warning.
func Deprecated(cluster *maintenance.Cluster, found *inventory.Deprecations) []maintenance.Recommendation {
	if found == nil {
		return nil
	}
	if found.Error != "" {
		return []maintenance.Recommendation{{
			Reason: maintenance.DeprecationsUnknown, Severity: maintenance.SeverityInfo, Subject: cluster.Name(),
			Message: "The use of deprecated APIs cannot be checked: " + found.Error + ".",
			Fix:     "Let Drydock's credentials get the non-resource URL /metrics.",
		}}
	}
	current, _ := version.ParseGeneric(cluster.Status.Version)
	var all []maintenance.Recommendation
	for _, api := range found.APIs {
		severity, fate := maintenance.SeverityInfo, "No release is set to remove it."
		if removed, err := version.ParseGeneric(api.Removed); err == nil {
			fate = "Kubernetes " + api.Removed + " no longer serves it."
			if current == nil || removed.Minor() <= current.Minor()+1 {
				severity = maintenance.SeverityWarning
			}
		}
		all = append(all, maintenance.Recommendation{
			Reason: maintenance.DeprecatedAPI, Severity: severity, Subject: api.Subject(),
			Message: fmt.Sprintf("The deprecated %s of %s has been requested since the API server started. %s",
				api.Resource, api.GroupVersion, fate),
			Fix: "Find its callers by the annotation k8s.io/deprecated in the audit log, and move them to its " +
				"successor.",
		})
	}
	return all
}

// checkDeprecations warns a minor upgrade of the APIs that it would remove, or that nobody can tell.
func (f *preflight) checkDeprecations() {
	if !NeedsDeprecations(f.window.Spec) {
		return
	}
	for _, r := range Deprecated(f.Cluster, f.Inventory.Deprecations) {
		if r.Severity != maintenance.SeverityInfo || r.Reason == maintenance.DeprecationsUnknown {
			f.add(false, "", f.Blocker(r.Reason, r.Subject, "%s %s", r.Message, r.Fix))
		}
	}
}
