package remote

import (
	"context"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func newWhoAmICommand() *cobra.Command {
	return newShowCommand("whoami", "Show who the service takes you for, with your role and clusters", "caller",
		func(ctx context.Context, c *call) (proto.Message, error) {
			return v1.NewTokenServiceClient(c.Conn).WhoAmI(ctx, &v1.WhoAmIRequest{})
		})
}
