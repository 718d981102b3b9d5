package api

import (
	"context"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
)

// scopeGuard checks the clusters of a policy or an exclusion that someone writes.
type scopeGuard struct {
	principal auth.Principal
	// before is the stored scope, which is empty for a new rule.
	before maintenance.Scope
}

// check leaves an unchanged list of clusters alone, since one of them may be gone by now.
func (g *scopeGuard) check(rules *maintenance.Rules, scope *maintenance.Scope) error {
	err := maintenance.FirstError(g.principal.MayCover(rules, &g.before), g.principal.MayCover(rules, scope))
	if err != nil || slices.Equal(scope.Clusters, g.before.Clusters) {
		return err
	}
	return rules.CheckClusters(scope)
}

func (g *scopeGuard) checkDeletion(ctx context.Context, w *store.Writer, scope *maintenance.Scope) error {
	rules, err := w.PinRules(ctx)
	if err != nil {
		return err
	}
	return g.principal.MayCover(rules, scope)
}
