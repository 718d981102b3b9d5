package api

import (
	"context"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/forecaster"
	"github.com/drydock-k8s/drydock/store"
)

// harmTimeout bounds the wait for an answer whose change has been stored already.
const harmTimeout = 5 * time.Second

// harm warns of the windows that a change to the rules leaves unable to finish. A nil one warns of nothing.
type harm[M proto.Message] struct {
	forecaster *forecaster.Forecaster
	warn       func(reply M, windows, warnings []string)
	// after are the rules as the change has left them, or nil if it changed nothing.
	after *maintenance.Rules
}

func (h *harm[M]) note(after *maintenance.Rules) {
	if h != nil {
		h.after = after
	}
}

// commit is the function of that name, and adds the warnings to the answer.
func (h *harm[M]) commit(
	ctx context.Context, db *store.Store, change func(*store.Writer) (M, error),
) (reply M, err error) {
	if h == nil {
		return commit(ctx, db, change)
	}
	before, err := db.Rules(ctx)
	if err != nil {
		return reply, err
	}
	if reply, err = commit(ctx, db, change); err != nil || h.after == nil {
		return reply, err
	}
	ctx, cancel := context.WithTimeout(ctx, harmTimeout)
	defer cancel()
	windows, warnings, failure := h.forecaster.Harm(ctx, before, h.after)
	if failure != nil {
		warnings = []string{"What this does to booked windows could not be worked out. Their forecasts will say."}
	}
	h.warn(reply, windows, warnings)
	return reply, nil
}
