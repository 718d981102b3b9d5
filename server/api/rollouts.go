package api

import (
	"context"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
)

func (s *windowService) CompleteWindow(ctx context.Context, req *v1.CompleteWindowRequest) (*v1.Window, error) {
	return s.verb(ctx, req, func(edit *store.Edit) ([]maintenance.Event, error) {
		return edit.Window.Complete(auth.PrincipalOf(ctx).Name, edit.Now())
	})
}

func (s *windowService) RollbackWindow(ctx context.Context, req *v1.RollbackWindowRequest) (*v1.Window, error) {
	rules, err := s.store.Rules(ctx)
	if err != nil {
		return nil, err
	}
	return s.verb(ctx, req, func(edit *store.Edit) ([]maintenance.Event, error) {
		if err := rules.CheckSteps(&edit.Window.Spec); err != nil {
			return nil, maintenance.Refuse(maintenance.WrongState, "ROLLBACK_IMPOSSIBLE",
				"%s cannot be rolled back: %v", edit.Window.Name(), err)
		}
		struck, err := edit.StruckTasks(ctx)
		if err != nil {
			return nil, err
		}
		// No scheduler would ever finish the share of a cluster that has been deleted.
		shares := slices.DeleteFunc(slices.Clone(edit.Shares), func(share *maintenance.Share) bool {
			return rules.Clusters[share.Cluster] == nil
		})
		return nil, edit.Window.Rollback(auth.PrincipalOf(ctx).Name, shares, struck, edit.Now())
	})
}

// currentWave counts from 1, and is 0 for a window without waves or past its last.
func currentWave(w *maintenance.Window) int32 {
	if len(w.Spec.Waves) == 0 || w.State.Final() {
		return 0
	}
	return count(w.Status.Rollout.Wave + 1)
}
