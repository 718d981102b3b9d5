package remote

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// justNow is how old a start can be that was given as "now".
const justNow = 10 * time.Second

func addYesFlag(cmd *cobra.Command) {
	cmd.Flags().BoolP("yes", "y", false, "do not ask before work that begins at once, or a change that stops work")
}

// announceStart stands before every call, so that no command can begin work at once without saying so. At
// a terminal it also asks, unless the start was given as now.
func (c *call) announceStart(
	ctx context.Context, method string, req, reply any, conn *grpc.ClientConn,
	invoke grpc.UnaryInvoker, opts ...grpc.CallOption,
) error {
	if window := startingNow(ctx, conn, req); window != nil && !c.announced {
		name, why := "The window", "has no start"
		create, _ := req.(*v1.CreateWindowRequest)
		if id := cmp.Or(create.GetWindowId(), resource.Short(window.GetName())); id != "" {
			name = "Window " + render.Line(id)
		}
		if window.GetStartTime() != nil {
			why = "is due already"
		}
		fmt.Fprintf(c.err, "%s %s, so its work begins at once.\n", name, why)
		yes, _ := c.cmd.Flags().GetBool("yes") // A command may lack it.
		if !yes && time.Since(window.GetStartTime().AsTime()) > justNow && isTerminal(c.cmd.InOrStdin()) {
			if err := c.confirm(ctx, "Go on?"); err != nil {
				return err
			}
		}
	}
	return invoke(ctx, method, req, reply, conn, opts...)
}

// startingNow returns the window of a request that would make it due, or nil.
func startingNow(ctx context.Context, conn *grpc.ClientConn, req any) *v1.Window {
	due := func(w *v1.Window) bool { return !w.GetStartTime().AsTime().After(time.Now()) }
	// The service refuses a start that is more than a day past.
	valid := func(w *v1.Window) bool { return time.Since(w.GetStartTime().AsTime()) <= 24*time.Hour }
	switch req := req.(type) {
	case *v1.CreateWindowRequest:
		if w := req.GetWindow(); !req.GetValidateOnly() && due(w) && (w.GetStartTime() == nil || valid(w)) {
			return w
		}
	case *v1.UpdateWindowRequest:
		if w := req.GetWindow(); !req.GetValidateOnly() && due(w) && valid(w) {
			stored, err := v1.NewWindowServiceClient(conn).GetWindow(ctx, &v1.GetWindowRequest{Name: w.GetName()})
			if err != nil || !due(stored) {
				return w
			}
		}
	}
	return nil
}
