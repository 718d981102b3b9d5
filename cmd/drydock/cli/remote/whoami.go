package remote

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func newWhoAmICommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "whoami", Short: "Show who the service takes you for, with your role and clusters", Args: cobra.NoArgs,
		RunE: connected(func(ctx context.Context, c *call, _ []string) error {
			if c.format == "name" {
				return client.Exit(client.ExitInvalid, "a caller is not a resource; use -o json or -o yaml")
			}
			caller, err := v1.NewTokenServiceClient(c.Conn).WhoAmI(ctx, &v1.WhoAmIRequest{})
			if err != nil {
				return err
			}
			if !c.format.ForPeople() {
				return c.printer().Print(caller)
			}
			render.Describe(c.out, caller)
			return nil
		}),
	}
	addOutputFlag(cmd)
	return cmd
}
