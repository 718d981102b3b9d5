package api

import (
	"context"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/apierror"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/server/web"
	"github.com/drydock-k8s/drydock/store"
)

// permissions tells one page what its viewer may do, by the checks that the methods make themselves. A dry
// run would tell as well, but takes locks, and a page has many buttons.
type permissions struct {
	store     *store.Store
	principal auth.Principal
	reach     *store.Reach
	windows   map[string]*store.WindowDetail
}

// Permissions returns the function by which a page learns what the sender of an Authorization header may do.
func Permissions(db *store.Store, a *auth.Authenticator) func(context.Context, string) (web.Permissions, error) {
	return func(ctx context.Context, authorization string) (web.Permissions, error) {
		principal, err := a.Authenticate(ctx, authorization)
		if err != nil {
			return nil, apierror.Status(err).Err()
		}
		reach, err := principal.Reach(ctx, db)
		return &permissions{
			store: db, principal: principal, reach: reach, windows: map[string]*store.WindowDetail{},
		}, err
	}
}

// Allows takes what cannot be read for a refusal.
func (p *permissions) Allows(ctx context.Context, method, name string) bool {
	if p.principal.MayCall(method) != nil {
		return false
	}
	switch collection, id, _ := strings.Cut(name, "/"); {
	case strings.Contains(id, "/tasks/"):
		return p.allowsOnTask(ctx, method, name)
	case collection == "windows":
		return p.allowsOnWindow(ctx, method, name)
	case collection == "schedules":
		return allowsOn(ctx, p.store, id, p.principal.MayChangeSchedule)
	case collection == "exclusions":
		return allowsOn(ctx, p.store, id, func(exclusion *maintenance.Exclusion, rules *maintenance.Rules) error {
			return p.principal.MayCover(rules, &exclusion.Scope)
		})
	default:
		return true
	}
}

// Spans reports whether all of the window is within the viewer's reach.
func (p *permissions) Spans(ctx context.Context, window string) bool {
	if p.reach == nil {
		return true
	}
	detail := p.window(ctx, window)
	return detail != nil && p.reach.Spans(detail.Shares)
}

func (p *permissions) allowsOnWindow(ctx context.Context, method, name string) bool {
	if !p.Spans(ctx, name) {
		return false
	}
	switch method {
	case v1.WindowService_ApproveWindow_FullMethodName:
		detail := p.window(ctx, name)
		return detail != nil && detail.Window.MayApprove(p.principal.Name) == nil
	case v1.WindowService_CancelWindow_FullMethodName:
		detail := p.window(ctx, name)
		return detail != nil && p.principal.MayCancel(detail.Window) == nil
	case v1.WindowService_UpdateWindow_FullMethodName:
		detail := p.window(ctx, name)
		rules, err := p.store.Rules(ctx)
		return detail != nil && err == nil &&
			p.principal.MayChange(detail.Window) == nil && p.principal.MayBook(&detail.Window.Spec, rules) == nil
	default:
		return true
	}
}

func (p *permissions) allowsOnTask(ctx context.Context, method, name string) bool {
	window, id, _ := splitTaskName(name)
	if method != v1.TaskService_SkipTask_FullMethodName || p.Spans(ctx, window) {
		return true
	}
	detail := p.window(ctx, window)
	task, _, err := p.store.Tasks.Get(ctx, window, id)
	return detail != nil && err == nil && !skipSteersWindow(detail.Window, task)
}

func allowsOn[T any, P definition[T]](
	ctx context.Context, s *store.Store, id string, check func(P, *maintenance.Rules) error,
) bool {
	stored, err := store.GetDefinition[T, P](ctx, s, id)
	if err != nil {
		return false
	}
	rules, err := s.Rules(ctx)
	return err == nil && check(stored, rules) == nil
}

// window reads each window once, and returns nil for one that it cannot.
func (p *permissions) window(ctx context.Context, name string) *store.WindowDetail {
	id := maintenance.IDIn("windows", name)
	if _, read := p.windows[id]; !read {
		p.windows[id], _ = p.store.Windows.Get(ctx, id)
	}
	return p.windows[id]
}
