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

func waveFromProto(w *v1.Wave) maintenance.Wave {
	return maintenance.Wave{
		Scope: maintenance.Scope{Clusters: w.GetClusters(), ClusterSelector: w.GetClusterSelector()},
		Soak:  w.GetSoak().AsDuration(), Gates: w.GetGates(), RequireApproval: w.GetRequireApproval(),
		Canary: int(w.GetCanary()), CanarySoak: w.GetCanarySoak().AsDuration(),
	}
}

func waveToProto(w maintenance.Wave) *v1.Wave {
	return &v1.Wave{
		Clusters: w.Clusters, ClusterSelector: w.ClusterSelector, Soak: durationToProto(w.Soak), Gates: w.Gates,
		RequireApproval: w.RequireApproval, Canary: count(w.Canary), CanarySoak: durationToProto(w.CanarySoak),
	}
}

func strategyFromProto(s *v1.Strategy) maintenance.Strategy {
	if surge := s.GetSurge(); surge != nil {
		return maintenance.Strategy{
			Kind: maintenance.Surge, Provision: surge.GetProvision(), Retire: surge.GetRetire(),
			MaxSurge: maintenance.Amount(surge.GetMaxSurge()),
		}
	}
	if pools := s.GetBlueGreen(); pools != nil {
		return maintenance.Strategy{
			Kind: maintenance.BlueGreen, Provision: pools.GetProvision(), Retire: pools.GetRetire(),
			BatchSoak: pools.GetBatchSoak().AsDuration(), PoolSoak: pools.GetPoolSoak().AsDuration(),
		}
	}
	return maintenance.Strategy{}
}

func strategyToProto(s *maintenance.Strategy) *v1.Strategy {
	switch s.Kind {
	case maintenance.Surge:
		return &v1.Strategy{
			Kind: &v1.Strategy_Surge_{
				Surge: &v1.Strategy_Surge{Provision: s.Provision, Retire: s.Retire, MaxSurge: string(s.MaxSurge)},
			},
		}
	case maintenance.BlueGreen:
		return &v1.Strategy{Kind: &v1.Strategy_BlueGreen_{BlueGreen: &v1.Strategy_BlueGreen{
			Provision: s.Provision, Retire: s.Retire, BatchSoak: durationToProto(s.BatchSoak),
			PoolSoak: durationToProto(s.PoolSoak),
		}}}
	default:
		return nil
	}
}

// currentWave counts from 1, and is 0 for a window without waves or past its last.
func currentWave(w *maintenance.Window) int32 {
	if len(w.Spec.Waves) == 0 || w.State.Final() {
		return 0
	}
	return count(w.Status.Rollout.Wave + 1)
}
