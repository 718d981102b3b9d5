package remote

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	"github.com/drydock-k8s/drydock/proto/schema"
)

// harmful is a rule whose change can keep windows from finishing.
type harmful interface {
	proto.Message
	GetUnfitWindows() []string
}

func harms(kind *resource.Kind) bool {
	_, can := schema.New(kind.Message).(harmful)
	return can
}

// confirmHarm stands before every call. At a terminal it tries the change of such a rule first, and asks if that would
// leave a window unable to finish. A script gets the same warnings with the answer.
func (c *call) confirmHarm(
	ctx context.Context, method string, req, reply any, conn *grpc.ClientConn,
	invoke grpc.UnaryInvoker, opts ...grpc.CallOption,
) error {
	rule, can := reply.(harmful)
	request, _ := req.(proto.Message)
	yes, _ := c.cmd.Flags().GetBool("yes") // A command may lack it.
	if can && !yes && !c.DryRun && !isDryRun(request) && isTerminal(c.cmd.InOrStdin()) {
		if trial := proto.Clone(request); schema.Set(trial, "validate_only", true) {
			schema.Set(trial, "request_id", "")
			if err := invoke(ctx, method, trial, rule, conn, opts...); err != nil {
				return err
			}
			if len(rule.GetUnfitWindows()) > 0 {
				c.warn(rule)
				if err := c.confirm(ctx, "Go on?"); err != nil {
					return err
				}
			}
		}
	}
	return invoke(ctx, method, req, reply, conn, opts...)
}

func isDryRun(request proto.Message) bool {
	change, ok := request.(interface{ GetValidateOnly() bool })
	return ok && change.GetValidateOnly()
}
