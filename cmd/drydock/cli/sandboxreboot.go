package cli

import (
	"context"
	"fmt"

	"google.golang.org/grpc"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/remote"
	"github.com/drydock-k8s/drydock/internal/sandbox"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

const rebootWindow = "reboot-west"

// rollReboot leaves east to the user, whose own windows would otherwise wait for its nodes.
func (d *demo) rollReboot(ctx context.Context, conn *grpc.ClientConn) error {
	_, err := v1.NewWindowServiceClient(conn).CreateWindow(ctx,
		&v1.CreateWindowRequest{WindowId: rebootWindow, Window: &v1.Window{
			Title: "Rolling reboot", Clusters: []string{"west"},
			NodeSelector: sandbox.NodeSelector, MaxUnavailable: "2",
			Action: "reboot", Verify: &v1.Verify{BootIdChanged: true, DaemonSetsReady: true},
		}})
	if err != nil {
		return fmt.Errorf("book the rolling reboot: %w", err)
	}
	fmt.Fprintln(d.out, "\nNext, a reboot rolls across west. Its kubelets only pretend.")
	return remote.Follow(ctx, conn, d.out, "windows/"+rebootWindow)
}
