package remote

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func windowCommands(kind *resource.Kind) []*cobra.Command {
	return []*cobra.Command{newBookCommand(kind), newPlanCommand(kind), {
		Use: "follow WINDOW", Short: "Show a window's events and blockers as they come, until it ends or halts",
		Args: cobra.ExactArgs(1), ValidArgsFunction: completeTarget(kind),
		RunE: connected(func(ctx context.Context, c *call, args []string) error {
			name, err := parseName(kind, args)
			if err != nil {
				return err
			}
			return Follow(ctx, c.Conn, c.out, name)
		}),
	}}
}

func newBookCommand(kind *resource.Kind) *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use: "create [WINDOW]", Short: "Book a window",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		Example: `  drydock window create kernel-612 --cluster east --node-selector pool=work \
    --action patch --max-unavailable 5 --start 'in 2h' --end 'in 6h' --follow
  drydock window create rack --nodes-from hosts.txt --together --start 'in 48h'`,
	}
	cmd.Flags().BoolVar(&follow, "follow", false, "then show its progress, as drydock window follow does")
	addYesFlag(cmd)
	addDryRunFlag(cmd)
	addOutputFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("follow", "dry-run")
	cmd.MarkFlagsMutuallyExclusive("follow", "output")
	flags := addFieldFlags(cmd, kind.Message, nil)
	addRecipeFlag(cmd)
	addNodesFromFlag(cmd)
	cmd.RunE = connected(func(ctx context.Context, c *call, args []string) error {
		window := &v1.Window{}
		if _, err := flags.fillNamed(window, kind, args); err != nil {
			return err
		}
		if err := c.useRecipe(ctx, window); err != nil {
			return err
		}
		if err := c.useHostList(ctx, window); err != nil {
			return err
		}
		window, err := c.book(ctx, window, c.DryRun)
		if err != nil {
			return err
		}
		if err := c.report(window, "created"); err != nil || !follow {
			return err
		}
		return Follow(ctx, c.Conn, c.out, window.GetName())
	})
	return cmd
}

func (c *call) book(ctx context.Context, window *v1.Window, dryRun bool) (*v1.Window, error) {
	return v1.NewWindowServiceClient(c.Conn).CreateWindow(ctx,
		&v1.CreateWindowRequest{WindowId: resource.Short(window.GetName()), Window: window, ValidateOnly: dryRun})
}

func newPlanCommand(kind *resource.Kind) *cobra.Command {
	cmd := &cobra.Command{
		Use: "plan [WINDOW]", Short: "Show what a window would meet in the live clusters, and change nothing",
		Long: `Show what a window would meet in the live clusters, and change nothing.

Give the flags of drydock window create, or only the name of a window that is booked and has not begun.
The exit code is 7 if a finding would keep a node from starting.`,
		Example: "  drydock window plan --cluster east --node-selector pool=work",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: completeTarget(kind),
	}
	addOutputFlag(cmd)
	flags := addFieldFlags(cmd, kind.Message, nil)
	addRecipeFlag(cmd)
	addNodesFromFlag(cmd)
	cmd.RunE = connected(func(ctx context.Context, c *call, args []string) error {
		window := &v1.Window{}
		paths, err := flags.fillNamed(window, kind, args)
		if err == nil {
			err = c.useRecipe(ctx, window)
		}
		if err == nil {
			err = c.useHostList(ctx, window)
		}
		if err == nil && len(paths)+len(window.GetNodes()) == 0 && window.GetAction() == "" && len(args) == 1 {
			window, err = v1.NewWindowServiceClient(c.Conn).GetWindow(ctx, &v1.GetWindowRequest{Name: window.GetName()})
		} else if err == nil {
			window, err = c.book(ctx, window, true)
		}
		if err != nil {
			return err
		}
		if c.warn(window); c.format.ForPeople() {
			writePlan(c.out, window)
		} else if err := c.printer().Print(window); err != nil {
			return err
		}
		return planVerdict(window)
	})
	return cmd
}

func writePlan(out io.Writer, window *v1.Window) {
	for _, preflight := range window.GetPreflight() {
		render.Preflight(out, preflight, "")
	}
	if len(window.GetPreflight()) == 0 {
		fmt.Fprintf(out,
			"The window is %s, and has no preflight. "+
				"There is one for each reachable cluster in which work has not begun.\n", window.GetState())
	}
	if render.Forecast(out, window); window.GetState() == v1.Window_PENDING_APPROVAL {
		fmt.Fprintln(out, "The window needs an approval before it starts.")
	}
}

func planVerdict(window *v1.Window) error {
	for _, preflight := range window.GetPreflight() {
		if slices.ContainsFunc(preflight.GetFindings(), (*v1.Preflight_Finding).GetBlocking) {
			return client.Exit(client.ExitUnfinished, "as things stand, work in cluster %s would be held back",
				preflight.GetCluster())
		}
	}
	return nil
}
