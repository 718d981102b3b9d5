package auth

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

// RoleNamed takes any case, and returns Anyone for what is not a role.
func RoleNamed(name string) Role {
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
	// Namespaces, if there are any, limit a viewer to their workloads.
	Namespaces []string
	// Expiry is when the credential stops working, if it does.
	Expiry time.Time
	// Callback is set for an action's own token, which may complete that one run and nothing else.
	Callback *action.Callback

	// secret is set for a named token, which a stream must check again.
	secret string
	// since is when a named token was made.
	since time.Time
	// login is the token of someone who has signed in through the issuer, which a stream must check again.
	login string
}

// Made reports whether the principal created something. What is older than a token is the work of
// an earlier one with the same ID.
func (p Principal) Made(creator string, created time.Time) bool {
	return creator == p.Name && !created.Before(p.since)
}

type principalKey struct{}

// WithPrincipal returns a context for a call from p.
func WithPrincipal(ctx context.Context, p Principal) context.Context {
	return context.WithValue(ctx, principalKey{}, p)
}

// PrincipalOf returns who the context's call is from.
func PrincipalOf(ctx context.Context) Principal {
	p, _ := ctx.Value(principalKey{}).(Principal)
	return p
}

// Require refuses a principal below the role that something takes.
func (p Principal) Require(least Role, what string) error {
	switch {
	case p.Role >= least:
		return nil
	case p.Callback != nil:
		return ErrCallbackOnly
	default:
		return maintenance.Refuse(maintenance.Forbidden, "ROLE_REQUIRED",
			"%s takes the %s role, and %s has the %s role", what, least, p.Name, p.Role)
	}
}

// ErrCallbackOnly refuses a callback token anything but its own run.
var ErrCallbackOnly = maintenance.Refuse(maintenance.Forbidden, "CALLBACK_ONLY",
	"this token can only complete the action that it was sent to")
