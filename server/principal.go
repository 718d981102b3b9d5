package server

import (
	"context"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Role is what a caller may do. From Viewer on, each role includes those before it.
type Role int

// The roles. Anyone is that of a caller with no token, or with a callback token.
const (
	Anyone Role = iota
	Agent
	Viewer
	Requester
	Operator
	Admin
)

func (r Role) String() string {
	return [...]string{"none", "agent", "viewer", "requester", "operator", "admin"}[r]
}

// roleNamed takes any case, and returns Anyone for what is not a role.
func roleNamed(name string) Role {
	for role := Agent; role <= Admin; role++ {
		if strings.EqualFold(name, role.String()) {
			return role
		}
	}
	return Anyone
}

// Principal is who a call is from.
type Principal struct {
	Name string
	Role Role
	// ClusterSelector, if set, limits the clusters that the principal sees and changes.
	ClusterSelector string
	// Expiry is when the credential stops working, if it does.
	Expiry time.Time
	// Callback is set for an action's own token, which may complete that one run and nothing else.
	Callback *action.Callback

	// secret is set for a named token, which a stream must check again.
	secret string
	// since is when a named token was made.
	since time.Time
}

// made reports whether the principal created something. What is older than a token is the work of
// an earlier one with the same ID.
func (p Principal) made(creator string, created time.Time) bool {
	return creator == p.Name && !created.Before(p.since)
}

type principalKey struct{}

func withPrincipal(ctx context.Context, p Principal) context.Context {
	return context.WithValue(ctx, principalKey{}, p)
}

func principalOf(ctx context.Context) Principal {
	p, _ := ctx.Value(principalKey{}).(Principal)
	return p
}

func (p Principal) require(least Role, what string) error {
	switch {
	case p.Role >= least:
		return nil
	case p.Callback != nil:
		return errCallbackOnly
	default:
		return maintenance.Refuse(maintenance.Forbidden, "ROLE_REQUIRED",
			"%s takes the %s role, and %s has the %s role", what, least, p.Name, p.Role)
	}
}

var errCallbackOnly = maintenance.Refuse(maintenance.Forbidden, "CALLBACK_ONLY", "this token can only complete the action that it was sent to")

// mayBook refuses a spec that lifts a safeguard above the principal's role, or reaches beyond its clusters.
func (p Principal) mayBook(spec *maintenance.WindowSpec, rules *maintenance.Rules) error {
	for _, guarded := range []struct {
		set   bool
		what  string
		least Role
	}{
		{spec.Drain.DeleteAfterTimeout, "drain.deleteAfterTimeout", Admin},
		{len(spec.Drain.Leave) > 0 && rules.NeedsDrain(spec), "drain.leave, with an action that needs a drained node,", Admin},
		{spec.ExtraSlots > 0, "extraSlots", Admin},
		{spec.ChangeType.Urgent(), "changeType " + string(spec.ChangeType), Operator},
		{!spec.Deadline.IsZero(), "deadline", Operator},
	} {
		if guarded.set && p.Role < guarded.least {
			return p.require(guarded.least, guarded.what)
		}
	}
	if p.ClusterSelector == "" {
		return nil
	}
	// A cluster that is added later joins the windows whose selector it matches.
	if spec.ClusterSelector != "" && !p.contains(spec.ClusterSelector) {
		return maintenance.Refuse(maintenance.Forbidden, "CLUSTER_NOT_ALLOWED", "%s is limited to the clusters with %s; include that in clusterSelector, or name the clusters", p.Name, p.ClusterSelector)
	}
	own := maintenance.Scope{ClusterSelector: p.ClusterSelector}
	for _, id := range rules.Covered(&spec.Scope) {
		if !own.Covers(rules.Clusters[id]) {
			return maintenance.Refuse(maintenance.Forbidden, "CLUSTER_NOT_ALLOWED", "%s is limited to the clusters with %s, and the window targets others", p.Name, p.ClusterSelector)
		}
	}
	return nil
}
