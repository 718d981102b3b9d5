package api

import (
	"context"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
)

// getVisible answers for a definition beyond the caller's clusters as for one that does not exist.
func getVisible[T any, P definition[T]](ctx context.Context, db *store.Store, name string) (P, error) {
	id, err := idOf(P(new(T)).Collection(), name)
	if err != nil {
		return nil, err
	}
	stored, err := store.GetDefinition[T, P](ctx, db, id)
	if err != nil {
		return nil, err
	}
	shown, err := visible(ctx, db, []P{stored})
	if err == nil && len(shown) == 0 {
		return nil, maintenance.Missing(maintenance.NameOf(stored))
	}
	return stored, err
}

func listVisible[T any, P definition[T]](ctx context.Context, db *store.Store, req listRequest) ([]P, string, error) {
	page, err := store.ListDefinitions[T, P](ctx, db, queryOf(req))
	if err != nil {
		return nil, "", err
	}
	shown, err := visible(ctx, db, page.Items)
	return shown, page.Next, err
}

// visible drops the definitions that a caller with a cluster selector is not to see.
func visible[D maintenance.Definition](ctx context.Context, db *store.Store, all []D) ([]D, error) {
	principal := auth.PrincipalOf(ctx)
	if principal.ClusterSelector == "" {
		return all, nil
	}
	rules, err := db.Rules(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all, func(d D) bool {
		switch d := any(d).(type) {
		case *maintenance.Policy:
			return !principal.Sees(ctx, rules, &d.Scope)
		case *maintenance.Exclusion:
			return !principal.Sees(ctx, rules, &d.Scope)
		case *maintenance.Schedule:
			return !principal.Sees(ctx, rules, &d.Window.Scope)
		case *maintenance.Feed:
			return !principal.Contains(d.Within)
		case *maintenance.Token:
			return !principal.Contains(d.ClusterSelector)
		default:
			return false
		}
	}), nil
}
