package api

import (
	"context"
	"strings"

	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
)

func (s *nodeService) ReportShutdown(ctx context.Context, req *v1.ReportShutdownRequest) (*emptypb.Empty, error) {
	if err := s.checkCallbackNode(ctx, req.GetName()); err != nil {
		return nil, err
	}
	node, err := s.node(ctx, req.GetName())
	if err != nil {
		return nil, err
	}
	if boot := req.GetBootId(); boot != "" && boot != node.BootID {
		return nil, maintenance.Refuse(maintenance.WrongState, "STALE_BOOT",
			"bootId: %q is not the present boot of %s", maintenance.Shorten(boot, 80), node.Name())
	}
	return commit(ctx, s.store, func(w *store.Writer) (*emptypb.Empty, error) {
		if req.GetCancelled() {
			return &emptypb.Empty{}, w.Nodes.CancelShutdown(ctx, node)
		}
		if err := checkShutdownTracked(ctx, w, node); err != nil {
			return nil, err
		}
		return &emptypb.Empty{}, w.Nodes.ReportShutdown(ctx, node)
	})
}

func checkShutdownTracked(ctx context.Context, w *store.Writer, node *maintenance.NodeStatus) error {
	rules, err := w.PinRules(ctx)
	if err != nil {
		return err
	}
	if cluster := rules.Clusters[node.Cluster]; cluster != nil && cluster.NodeSettings.ReportAllShutdowns {
		return nil
	}
	tasked, err := w.Nodes.HasTask(ctx, node)
	if err == nil && !tasked {
		return maintenance.Refuse(maintenance.WrongState, "SHUTDOWN_NOT_TRACKED",
			"%s has no task, so nothing is written to it; "+
				"an admin can set nodeSettings.reportAllShutdowns on its cluster", node.Name())
	}
	return err
}

// checkCallbackNode lets an action's token speak for the nodes of its own run, while that lasts.
func (s *nodeService) checkCallbackNode(ctx context.Context, name string) error {
	callback := auth.PrincipalOf(ctx).Callback
	if callback == nil {
		return nil
	}
	cluster, node, _ := strings.Cut(maintenance.IDIn("clusters", name), "/nodes/")
	detail, err := s.store.Windows.Get(ctx, callback.Window)
	if err != nil {
		return err
	}
	own, _, err := s.store.Tasks.Get(ctx, callback.Window, callback.Task)
	if err != nil {
		return err
	}
	switch {
	case detail.Window.UID != callback.WindowUID || own.Cluster != cluster || own.Run.Number != callback.Run ||
		!own.Run.Pending():
		return auth.ErrCallbackOnly
	case own.Node == node:
		return nil
	case !detail.Window.Spec.Together:
		return auth.ErrCallbackOnly
	}
	if other, _, err := s.store.Tasks.Get(ctx, callback.Window, cluster+"."+node); err != nil || !other.Run.Pending() {
		return auth.ErrCallbackOnly
	}
	return nil
}
