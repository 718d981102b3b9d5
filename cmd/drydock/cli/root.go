// Package cli has the commands of the drydock program.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/remote"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
)

// commands lists the top-level commands.
func commands() []*cobra.Command {
	return []*cobra.Command{
		newServeCommand(),
		newSandboxCommand(),
		newVersionCommand(),
		newReleaseNodesCommand(),
		newRotateKeyCommand(),
	}
}

// exitCoder is an error that asks for an exit code other than 1.
type exitCoder interface {
	error
	ExitCode() int
}

// Main runs the program and returns its exit code. The first SIGINT or SIGTERM cancels the command's
// context, and a second ends the process at once.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	root := newRootCommand()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return client.ExitInterrupted
	}
	fmt.Fprintln(render.Safe(os.Stderr), "drydock:", err)
	if coded := exitCoder(nil); errors.As(err, &coded) && coded.ExitCode() > 0 {
		return coded.ExitCode()
	}
	return client.ExitFailed
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "drydock",
		Short:         "Book maintenance on Kubernetes nodes, and carry it out",
		Version:       Version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(commands()...)
	remote.AddTo(root)
	root.InitDefaultCompletionCmd()
	checkUsage(root)
	return root
}
