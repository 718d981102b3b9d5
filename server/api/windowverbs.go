package api

import (
	"context"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
)

// Pausing and cancelling change the window's state, which is their event.

func (s *windowService) PauseWindow(ctx context.Context, req *v1.PauseWindowRequest) (*v1.Window, error) {
	return s.verb(ctx, req, func(edit *store.Edit) ([]maintenance.Event, error) { return nil, edit.Window.Pause() })
}

func (s *windowService) CancelWindow(ctx context.Context, req *v1.CancelWindowRequest) (*v1.Window, error) {
	return s.verb(ctx, req, func(edit *store.Edit) ([]maintenance.Event, error) {
		if err := auth.PrincipalOf(ctx).MayCancel(edit.Window); err != nil {
			return nil, err
		}
		return nil, edit.Window.Cancel()
	})
}

func (s *windowService) ResumeWindow(ctx context.Context, req *v1.ResumeWindowRequest) (*v1.Window, error) {
	return s.verb(ctx, req, func(edit *store.Edit) ([]maintenance.Event, error) {
		struck, err := edit.StruckTasks(ctx)
		if err != nil {
			return nil, err
		}
		return edit.Window.Resume(struck, edit.Now())
	})
}

func (s *windowService) ApproveWindow(ctx context.Context, req *v1.ApproveWindowRequest) (*v1.Window, error) {
	return s.verb(ctx, req, func(edit *store.Edit) ([]maintenance.Event, error) {
		return edit.Window.Approve(auth.PrincipalOf(ctx).Name, edit.Now())
	})
}

func (s *windowService) StartNowWindow(ctx context.Context, req *v1.StartNowWindowRequest) (*v1.Window, error) {
	return s.verb(ctx, req, func(edit *store.Edit) ([]maintenance.Event, error) {
		return edit.Window.StartNow(auth.PrincipalOf(ctx).Name, edit.Now())
	})
}

type verbRequest interface {
	resource
	GetReason() string
}

func (s *windowService) verb(
	ctx context.Context, req verbRequest, do func(*store.Edit) ([]maintenance.Event, error),
) (*v1.Window, error) {
	id, err := idOf("windows", req.GetName())
	if err != nil {
		return nil, err
	}
	if err := maintenance.CheckText("reason", req.GetReason(), 1000); err != nil {
		return nil, err
	}
	return commit(ctx, s.store, func(w *store.Writer) (*v1.Window, error) {
		w.Explain(req.GetReason())
		edit, err := w.Windows.Edit(ctx, id, func(edit *store.Edit) error {
			if err := edit.Window.CheckEtag(req.GetEtag()); err != nil {
				return err
			}
			events, err := do(edit)
			edit.Record(events...)
			return err
		})
		if err != nil {
			return nil, err
		}
		reply := windowToProto(edit.Window)
		reply.LateNodes = lateNodesToProto(edit.Shares)
		return reply, nil
	})
}
