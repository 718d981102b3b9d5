package auth

import (
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// MayBook refuses a spec that lifts a safeguard above the principal's role, or reaches beyond its clusters.
func (p Principal) MayBook(spec *maintenance.WindowSpec, rules *maintenance.Rules) error {
	for _, guarded := range []struct {
		set   bool
		what  string
		least Role
	}{
		{spec.Drain.DeleteAfterTimeout, "drain.deleteAfterTimeout", Admin},
		{
			len(spec.Drain.Leave) > 0 && rules.NeedsDrain(spec),
			"drain.leave, with an action that needs a drained node,", Admin,
		},
		{spec.ExtraSlots > 0, "extraSlots", Admin},
		{spec.ChangeType.Urgent(), "changeType " + string(spec.ChangeType), Operator},
		{!spec.Deadline.IsZero(), "deadline", Operator},
	} {
		if guarded.set && p.Role < guarded.least {
			return p.Require(guarded.least, guarded.what)
		}
	}
	if p.ClusterSelector == "" {
		return nil
	}
	// A cluster that is added later joins the windows whose selector it matches.
	if spec.ClusterSelector != "" && !p.Contains(spec.ClusterSelector) {
		return maintenance.Refuse(maintenance.Forbidden, "CLUSTER_NOT_ALLOWED",
			"%s is limited to the clusters with %s; include that in clusterSelector, or name the clusters",
			p.Name, p.ClusterSelector)
	}
	own := maintenance.Scope{ClusterSelector: p.ClusterSelector}
	for _, id := range rules.Covered(&spec.Scope) {
		if !own.Covers(rules.Clusters[id]) {
			return maintenance.Refuse(maintenance.Forbidden, "CLUSTER_NOT_ALLOWED",
				"%s is limited to the clusters with %s, and the window targets others", p.Name, p.ClusterSelector)
		}
	}
	return nil
}

// MayChange keeps a requester to the windows that they booked.
func (p Principal) MayChange(window *maintenance.Window) error {
	if p.Role >= Operator || p.Made(window.Control.Creator, window.CreateTime) {
		return nil
	}
	return maintenance.Refuse(maintenance.Forbidden, "NOT_OWNER",
		"%s was booked by %s; another requester can pause it, but only an operator can edit or cancel it",
		window.Name(), p.other(window.Control.Creator))
}

// MayCancel is MayChange, but keeps the cancelling of a rollback to operators.
func (p Principal) MayCancel(window *maintenance.Window) error {
	if err := p.MayChange(window); err != nil || !window.Control.Rollback.Made() {
		return err
	}
	return p.Require(Operator, "cancelling a rollback")
}

// MayChangeSchedule refuses a caller who could not have written the schedule as it stands, and keeps
// a requester to their own.
func (p Principal) MayChangeSchedule(schedule *maintenance.Schedule, rules *maintenance.Rules) error {
	if p.Role < Operator && !p.Made(schedule.Creator, schedule.CreateTime) {
		return maintenance.Refuse(maintenance.Forbidden, "NOT_OWNER",
			"%s was made by %s, and only they or an operator can change it",
			maintenance.NameOf(schedule), p.other(schedule.Creator))
	}
	return p.MayBook(&schedule.Window, rules)
}

// other names the creator of something that the principal did not make.
func (p Principal) other(creator string) string {
	if creator == p.Name {
		return "an earlier token with this ID"
	}
	return creator
}

// MayRelease looks at later channels too, since a release goes on to them by itself. The channel's
// own settings are an admin's, and take no role here.
func (p Principal) MayRelease(r *maintenance.Release, rules *maintenance.Rules) error {
	reach := maintenance.Scope{Clusters: rules.Subscribers(append(rules.Chain(r.Channel), rules.Chain(r.To)...)...)}
	return p.MayBook(&maintenance.WindowSpec{Scope: reach, ChangeType: r.Spec.ChangeType}, rules)
}

// MayMint keeps a token from making one that reaches further or lasts longer than itself.
func (p Principal) MayMint(token *maintenance.Token) error {
	if !p.Contains(token.ClusterSelector) {
		return maintenance.Refuse(maintenance.Forbidden, "CLUSTER_NOT_ALLOWED",
			"%s is limited to %s, so the token's clusterSelector must include that", p.Name, p.ClusterSelector)
	}
	if p.secret != "" && !p.Expiry.IsZero() && (token.ExpireTime.IsZero() || token.ExpireTime.After(p.Expiry)) {
		return maintenance.Refuse(maintenance.Forbidden, "OUTLIVES_CREATOR",
			"%s expires at %s, so the token's expireTime must be no later", p.Name, maintenance.Stamp(p.Expiry))
	}
	return nil
}

// MayCover refuses a scope that picks, or could come to pick, clusters beyond the principal's.
func (p Principal) MayCover(rules *maintenance.Rules, scope *maintenance.Scope) error {
	own := maintenance.Scope{ClusterSelector: p.ClusterSelector}
	couldWiden := scope.ClusterSelector != "" && !p.Contains(scope.ClusterSelector)
	beyond := func(id string) bool { return !own.Covers(rules.Clusters[id]) }
	if own.ClusterSelector != "" && (couldWiden || slices.ContainsFunc(rules.Covered(scope), beyond)) {
		return maintenance.Refuse(maintenance.Forbidden, "CLUSTER_NOT_ALLOWED",
			"%s is limited to the clusters with %s, and this concerns others", p.Name, own.ClusterSelector)
	}
	return nil
}
