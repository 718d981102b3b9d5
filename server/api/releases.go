package api

import (
	"context"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/scheduler/booking"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
)

type releaseService struct {
	v1.UnimplementedReleaseServiceServer
	store *store.Store
}

func (s *releaseService) CreateRelease(ctx context.Context, req *v1.CreateReleaseRequest) (*v1.Release, error) {
	principal := auth.PrincipalOf(ctx)
	r := &maintenance.Release{
		Channel: maintenance.IDIn("channels", req.GetParent()), ID: req.GetReleaseId(),
		Spec: *valueOf[maintenance.ReleaseSpec](req.GetRelease()),
	}
	r.Spec.Within = principal.ClusterSelector
	if err := maintenance.FirstError(maintenance.CheckID("releaseId", r.ID), r.Spec.Check()); err != nil {
		return nil, err
	}
	return commit(ctx, s.store, func(w *store.Writer) (*v1.Release, error) {
		rules, err := w.LockRules(ctx)
		if err != nil {
			return nil, err
		}
		if rules.Channels[r.Channel] == nil {
			return nil, maintenance.Missing("channels/" + r.Channel)
		}
		if err := maintenance.FirstError(principal.MayRelease(r, rules), rules.CheckRelease(r)); err != nil {
			return nil, err
		}
		r.Spec.Published = maintenance.Decision{By: principal.Name, Time: w.Now()}
		err = booking.Publish(ctx, w, r)
		return releaseToProto(r), err
	})
}

func (s *releaseService) GetRelease(ctx context.Context, req *v1.GetReleaseRequest) (*v1.Release, error) {
	r, err := s.store.Releases.Get(ctx, req.GetName())
	if err != nil {
		return nil, err
	}
	rules, err := s.store.Rules(ctx)
	if err != nil {
		return nil, err
	}
	return releaseView(auth.PrincipalOf(ctx), r, rules), nil
}

func (s *releaseService) ListReleases(
	ctx context.Context, req *v1.ListReleasesRequest,
) (*v1.ListReleasesResponse, error) {
	channel := maintenance.IDIn("channels", req.GetParent())
	if channel == "-" {
		channel = ""
	} else if _, err := store.GetDefinition[maintenance.Channel](ctx, s.store, channel); err != nil {
		return nil, err
	}
	rules, err := s.store.Rules(ctx)
	if err != nil {
		return nil, err
	}
	view := func(r *maintenance.Release) *v1.Release { return releaseView(auth.PrincipalOf(ctx), r, rules) }
	page, err := s.store.Releases.List(ctx, channel, queryOf(req))
	return &v1.ListReleasesResponse{Releases: each(page.Items, view), NextPageToken: page.Next}, err
}

func (s *releaseService) PromoteRelease(ctx context.Context, req *v1.PromoteReleaseRequest) (*v1.Release, error) {
	return s.verb(ctx, req.GetName(), func(w *store.Writer, rules *maintenance.Rules, r *maintenance.Release) error {
		return booking.Promote(ctx, w, rules, r)
	})
}

func (s *releaseService) WithdrawRelease(ctx context.Context, req *v1.WithdrawReleaseRequest) (*v1.Release, error) {
	return s.verb(ctx, req.GetName(), func(w *store.Writer, _ *maintenance.Rules, r *maintenance.Release) error {
		return booking.Withdraw(ctx, w, r)
	})
}

// verb locks the rules, so that no replica books or promotes on what it read before.
func (s *releaseService) verb(
	ctx context.Context, name string, do func(*store.Writer, *maintenance.Rules, *maintenance.Release) error,
) (*v1.Release, error) {
	return commit(ctx, s.store, func(w *store.Writer) (*v1.Release, error) {
		rules, err := w.LockRules(ctx)
		if err != nil {
			return nil, err
		}
		r, err := w.Releases.Get(ctx, name)
		if err != nil {
			return nil, err
		}
		if err := auth.PrincipalOf(ctx).MayRelease(r, rules); err != nil {
			return nil, err
		}
		err = do(w, rules, r)
		return releaseToProto(r), err
	})
}

// releaseView leaves out what could speak of clusters beyond the principal's.
func releaseView(p auth.Principal, r *maintenance.Release, rules *maintenance.Rules) *v1.Release {
	m := releaseToProto(r)
	subscribers := maintenance.Scope{Clusters: rules.Subscribers(r.Channel)}
	if p.ClusterSelector != "" && p.MayBook(&maintenance.WindowSpec{Scope: subscribers}, rules) != nil {
		m.StatusMessage = "The channel has subscribers beyond your clusters, so the details are left out."
		m.Windows = nil
	}
	return m
}

func releasesWith(
	ctx context.Context, w *store.Writer, states []maintenance.ReleaseState, has func(*maintenance.Release) bool,
) (names []string, err error) {
	releases, err := w.Releases.InStates(ctx, states)
	for _, r := range releases {
		if has(r) {
			names = append(names, r.Name())
		}
	}
	return names, err
}

func releaseToProto(r *maintenance.Release) *v1.Release {
	m := messageOf[*v1.Release](r.Spec)
	m.Name, m.State, m.StatusMessage = r.Name(), enumToProto[v1.Release_State](r.State), r.Message
	m.Windows = each(r.Windows, func(w maintenance.ReleaseWindow) string { return w.ID })
	m.PromotedFrom, m.PromotedTo = r.From, r.To
	m.Creator, m.CreateTime = r.Spec.Published.By, timeToProto(r.CreateTime)
	return m
}
