package api

import (
	"context"
	"slices"

	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/scheduler/booking"
	"github.com/drydock-k8s/drydock/scheduler/forecaster"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
	"github.com/drydock-k8s/drydock/store/listing"
)

type windowService struct {
	v1.UnimplementedWindowServiceServer
	store      *store.Store
	booker     *booking.Booker
	forecaster *forecaster.Forecaster
}

func (s *windowService) CreateWindow(ctx context.Context, req *v1.CreateWindowRequest) (*v1.Window, error) {
	id := maintenance.IDIn("windows", req.GetWindowId())
	prepared, err := s.booker.Prepare(ctx, id, specFromProto(req.GetWindow()), bookingOptions(ctx, req))
	if err != nil {
		return nil, err
	}
	return s.book(ctx, prepared)
}

func (s *windowService) UpdateWindow(ctx context.Context, req *v1.UpdateWindowRequest) (*v1.Window, error) {
	sent := req.GetWindow()
	id, err := idOf("windows", sent.GetName())
	if err != nil {
		return nil, err
	}
	change := func(stored *maintenance.Window) (maintenance.WindowSpec, error) {
		merged := windowToProto(stored)
		err := maintenance.FirstError(
			auth.PrincipalOf(ctx).MayChange(stored), applyMask(merged, sent, req.GetUpdateMask()),
			stored.CheckEtag(sent.GetEtag()),
		)
		return specFromProto(merged), err
	}
	prepared, err := s.booker.PrepareRevision(ctx, id, change, bookingOptions(ctx, req))
	if err != nil {
		return nil, err
	}
	return s.book(ctx, prepared)
}

func bookingOptions(ctx context.Context, req ChangeRequest) booking.Options {
	return booking.Options{Preflight: req.GetValidateOnly(), Allow: auth.PrincipalOf(ctx).MayBook}
}

// preparedWindow is a booking or a revision.
type preparedWindow interface {
	Store(context.Context, *store.Writer) (*booking.Result, error)
	Preview(context.Context, *maintenance.Window) *booking.Preview
}

func (s *windowService) book(ctx context.Context, prepared preparedWindow) (*v1.Window, error) {
	var result *booking.Result
	reply, err := commit(ctx, s.store, func(w *store.Writer) (_ *v1.Window, err error) {
		if result, err = prepared.Store(ctx, w); err != nil {
			return nil, err
		}
		return resultToProto(result), nil
	})
	if err == nil && result != nil {
		addPreview(ctx, reply, prepared, result.Window)
	}
	return reply, err
}

func resultToProto(result *booking.Result) *v1.Window {
	window := windowToProto(result.Window)
	window.Warnings = result.Warnings
	return window
}

func (s *windowService) GetWindow(ctx context.Context, req *v1.GetWindowRequest) (*v1.Window, error) {
	id, err := idOf("windows", req.GetName())
	if err != nil {
		return nil, err
	}
	detail, err := s.store.Windows.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	forecasts := forecastsIf(ctx, s.forecaster, isUnfinished(detail.Window))
	reply := addForecast(windowToProto(detail.Window), forecasts.Of(detail.Window), detail.Preflights)
	reply.LateNodes = lateNodesToProto(detail.Shares)
	return reply, nil
}

func (s *windowService) ListWindows(ctx context.Context, req *v1.ListWindowsRequest) (*v1.ListWindowsResponse, error) {
	page, err := s.list(ctx, req)
	if err != nil {
		return nil, err
	}
	forecasts := forecastsIf(ctx, s.forecaster, slices.ContainsFunc(page.Items, isUnfinished))
	return &v1.ListWindowsResponse{NextPageToken: page.Next, Windows: each(page.Items,
		func(w *maintenance.Window) *v1.Window { return addForecast(windowToProto(w), forecasts.Of(w), nil) })}, nil
}

func (s *windowService) list(
	ctx context.Context, req *v1.ListWindowsRequest,
) (listing.Page[*maintenance.Window], error) {
	if !req.GetUnfitOnly() {
		return s.store.Windows.List(ctx, queryOf(req))
	}
	var unfit []string
	for id, f := range s.forecaster.Latest(ctx) {
		if slices.ContainsFunc(f.Unfit, func(u maintenance.Unfit) bool { return store.ReachOf(ctx).Has(u.Cluster) }) {
			unfit = append(unfit, id)
		}
	}
	return s.store.Windows.ListAmong(ctx, unfit, queryOf(req))
}

func (s *windowService) DeleteWindow(ctx context.Context, req *v1.DeleteWindowRequest) (*emptypb.Empty, error) {
	id, err := idOf("windows", req.GetName())
	if err != nil {
		return nil, err
	}
	return commit(ctx, s.store, func(w *store.Writer) (*emptypb.Empty, error) {
		return &emptypb.Empty{}, w.Windows.Delete(ctx, id, func(window *maintenance.Window) error {
			err := maintenance.FirstError(window.CheckEtag(req.GetEtag()), window.Deletable())
			if err != nil || window.Status.BeginTime.IsZero() {
				return err
			}
			return auth.PrincipalOf(ctx).Require(auth.Admin, "deleting the record of work that was done")
		})
	})
}
