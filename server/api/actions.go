package api

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/drydock-k8s/drydock/internal/action/kinds"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/scheduler/booking"
	"github.com/drydock-k8s/drydock/store"
)

type actionService struct {
	v1.UnimplementedActionServiceServer
	definitions[maintenance.Action, *maintenance.Action, *v1.Action]
	booker *booking.Booker
}

func newActionService(db *store.Store, booker *booking.Booker) *actionService {
	s := &actionService{booker: booker}
	s.store, s.noun, s.toProto, s.fromProto = db, "action", actionToProto, actionFromProto
	s.generate = func(a *maintenance.Action) func(*v1.Action) {
		if secrets := kinds.Generate(a); secrets != nil {
			return func(reply *v1.Action) { mergeKind(reply, secrets) }
		}
		return nil
	}
	s.checkChange = checkActionChange
	s.usedBy = func(ctx context.Context, w *store.Writer, a *maintenance.Action) ([]string, error) {
		use := map[string]any{"action": a.ID}
		ids, err := w.Windows.With(ctx, use, map[string]any{"steps": []any{use}},
			map[string]any{"strategy": map[string]any{"provision": a.ID}},
			map[string]any{"strategy": map[string]any{"retire": a.ID}})
		if err != nil {
			return nil, err
		}
		releases, err := releasesWith(ctx, w, maintenance.LiveReleases, func(r *maintenance.Release) bool {
			return r.Spec.Uses(a.ID)
		})
		if err != nil {
			return nil, err
		}
		users, err := schedulesUsing(ctx, w, func(spec *maintenance.WindowSpec) bool {
			return slices.ContainsFunc(spec.AllSteps(), func(step maintenance.Step) bool { return step.Action == a.ID })
		})
		return slices.Concat(windowNames(ids), users, releases), err
	}
	return s
}

func (s *actionService) CreateAction(ctx context.Context, req *v1.CreateActionRequest) (*v1.Action, error) {
	if a := builtInAction(req.GetActionId()); a != nil {
		return nil, maintenance.Refuse(maintenance.AlreadyExists, "ALREADY_EXISTS",
			"actions/%s is built in; choose another actionId", a.ID)
	}
	return s.create(ctx, req.GetActionId(), req.GetAction())
}

func (s *actionService) GetAction(ctx context.Context, req *v1.GetActionRequest) (*v1.Action, error) {
	if a := builtInAction(req.GetName()); a != nil {
		return &v1.Action{
			Name: maintenance.NameOf(a), Description: a.Description, Timeout: durationToProto(a.Timeout),
			SafeWithoutDrain: a.SafeWithoutDrain, BuiltIn: true,
		}, nil
	}
	return s.get(ctx, req.GetName())
}

func (s *actionService) ListActions(ctx context.Context, req *v1.ListActionsRequest) (*v1.ListActionsResponse, error) {
	actions, next, err := s.list(ctx, req)
	return &v1.ListActionsResponse{Actions: actions, NextPageToken: next}, err
}

func (s *actionService) UpdateAction(ctx context.Context, req *v1.UpdateActionRequest) (*v1.Action, error) {
	if err := checkNotBuiltIn(req.GetAction().GetName()); err != nil {
		return nil, err
	}
	return s.update(ctx, req.GetAction(), req.GetUpdateMask())
}

func (s *actionService) DeleteAction(ctx context.Context, req *v1.DeleteActionRequest) (*emptypb.Empty, error) {
	if err := checkNotBuiltIn(req.GetName()); err != nil {
		return nil, err
	}
	return s.delete(ctx, req.GetName(), req.GetEtag())
}

func builtInAction(name string) *maintenance.Action {
	for _, a := range maintenance.BuiltInActions() {
		if a.ID == maintenance.IDIn("actions", name) {
			return a
		}
	}
	return nil
}

func checkNotBuiltIn(name string) error {
	if a := builtInAction(name); a != nil {
		return maintenance.Refuse(maintenance.WrongState, "BUILT_IN",
			"actions/%s is built in, and can be neither changed nor deleted", a.ID)
	}
	return nil
}

// checkActionChange keeps a run where it can be found. After a move to another namespace or kind,
// the run would be started a second time, or be waited for in vain.
func checkActionChange(ctx context.Context, w *store.Writer, before, after *maintenance.Action) error {
	moved, fixed := kinds.Moved(before, after)
	if !moved {
		return nil
	}
	tasks, err := w.Windows.TasksRunning(ctx, before.ID)
	if err == nil && len(tasks) > 0 {
		return maintenance.Refuse(maintenance.WrongState, "IN_USE",
			"%s is being run by %s, so its %s cannot change; "+
				"pause the window, and let that run end",
			maintenance.NameOf(before), maintenance.Some(tasks), strings.Join(fixed, " and "))
	}
	return err
}
