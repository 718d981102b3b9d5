package remote

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func newRestoreCommand() *cobra.Command {
	show := newShowCommand("show", "Show whether work is held, and what the nodes say has happened since the backup",
		"restore", func(ctx context.Context, c *call) (proto.Message, error) {
			return v1.NewRestoreServiceClient(c.Conn).GetRestore(ctx, &v1.GetRestoreRequest{})
		})
	resume := newShowCommand("resume", "Let work go on, and end the tasks whose action has run already",
		"restore", func(ctx context.Context, c *call) (proto.Message, error) {
			return v1.NewRestoreServiceClient(c.Conn).ResumeRestore(ctx,
				&v1.ResumeRestoreRequest{ValidateOnly: c.DryRun})
		})
	addDryRunFlag(resume)
	cmd := &cobra.Command{Use: "restore", Short: "Review and resume work after the database has gone back in time"}
	cmd.AddCommand(show, resume)
	return cmd
}

// newShowCommand prints the answer to one call, which is no resource.
func newShowCommand(use, short, noun string, ask func(context.Context, *call) (proto.Message, error)) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs}
	cmd.RunE = connected(func(ctx context.Context, c *call, _ []string) error {
		if c.format == "name" {
			return client.Exit(client.ExitInvalid, "a %s is not a resource; use -o json or -o yaml", noun)
		}
		answer, err := ask(ctx, c)
		if err != nil {
			return err
		}
		if !c.format.ForPeople() {
			return c.printer().Print(answer)
		}
		render.Describe(c.out, answer)
		if restore, is := answer.(*v1.Restore); is && !restore.GetHeld() && !c.DryRun {
			fmt.Fprintln(c.out, "No work is held.")
		}
		return nil
	})
	addOutputFlag(cmd)
	return cmd
}
