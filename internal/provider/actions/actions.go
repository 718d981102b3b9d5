// Package actions is the provider that runs the actions which a strategy names as provision and retire.
package actions

import (
	"context"

	"github.com/drydock-k8s/drydock/internal/action"
)

// Provider implements provider.Provider.
type Provider struct{ Runner *action.Runner }

// Provision passes the order on to the action.
func (p Provider) Provision(ctx context.Context, call action.Call, order action.Order, report func(action.Report)) {
	call.Order = &order
	p.Runner.Run(ctx, call, report)
}

// Retire runs the action as any other on the drained node.
func (p Provider) Retire(ctx context.Context, call action.Call, report func(action.Report)) {
	p.Runner.Run(ctx, call, report)
}
