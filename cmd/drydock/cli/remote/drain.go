package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// drainFields are the window's fields that drain takes as flags, beside the drain criteria.
var drainFields = []string{
	"title", "ticket", "reason", "message", "labels", "end-time",
	"change-type", "max-unavailable", "action", "parameters", "gates",
}

func newDrainCommand() *cobra.Command {
	var yes bool
	var id string
	cmd := &cobra.Command{
		Use: "drain CLUSTER NODE...", Short: "Drain nodes now: preflight, question, live progress",
		Long: `Drain nodes now. It shows the preflight, asks, books a window and follows it.

By default the action is manual: all the nodes are drained, as far as budgets allow, and the command
ends with them cordoned and empty. Do the work, then give each back with drydock task complete.
With another --action the nodes go one at a time, and are uncordoned once it has run and they are verified.`,
		Example: "  drydock drain east node-01 node-02\n  drydock drain east node-01 --action reboot --yes",
		Args:    cobra.MinimumNArgs(2), ValidArgsFunction: completeTarget(mustFind("nodes")),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	cmd.Flags().StringVar(&id, "window", "", "the `ID` for the window (default: generated)")
	cmd.Flags().Bool("dry-run", false, "show the preflight, and stop")
	flags := addFieldFlags(cmd, mustFind("windows").Message, func(name string) string {
		if criterion, ok := strings.CutPrefix(name, "drain-"); ok && criterion != "skip" {
			return criterion
		} else if slices.Contains(drainFields, name) {
			return name
		}
		return ""
	})
	cmd.Flags().Lookup("max-unavailable").Usage = `How many nodes may be in flight: "5" or "10%". ` +
		`The default is all for the manual action, and otherwise 1.`
	addRecipeFlag(cmd)
	cmd.RunE = connected(func(ctx context.Context, c *call, args []string) error {
		window := &v1.Window{}
		if _, err := flags.fill(window); err != nil {
			return err
		}
		if err := c.useRecipe(ctx, window); err != nil {
			return err
		}
		if window.GetChangeType() == v1.Window_LIVE_CHANGE {
			return client.Exit(client.ExitInvalid,
				"--change-type: LIVE_CHANGE drains no node; book it with drydock window create")
		}
		window.Name, window.Clusters, window.Nodes = "windows/"+id, args[:1], args[1:]
		if window.GetTitle() == "" {
			window.Title = "Drain of " + render.Count(len(window.GetNodes()), "node") + " in " + args[0]
		}
		// One at a time, the second node would wait for a person who is waiting for this command.
		action := path.Base(window.GetAction())
		if window.GetMaxUnavailable() == "" && (window.GetAction() == "" || maintenance.WaitsForPerson(action)) {
			window.MaxUnavailable = "100%"
		}
		plan, err := c.book(ctx, window, true)
		if err != nil {
			return err
		}
		c.warn(plan)
		writePlan(c.out, plan)
		fmt.Fprintf(c.out, "\n%s\n", whatHappens(plan))
		if c.DryRun {
			return planVerdict(plan)
		}
		if !yes {
			err := c.confirm(ctx, "Drain "+render.Count(len(window.GetNodes()), "node")+" in "+render.Line(args[0])+"?")
			if err != nil {
				return err
			}
		}
		c.announced = true
		if window, err = c.book(ctx, window, false); err != nil {
			return err
		}
		c.say(window.GetName(), "created")
		return c.followDrain(ctx, window)
	})
	return cmd
}

func whatHappens(plan *v1.Window) string {
	pace := "Nodes cordoned at once: up to " + plan.GetMaxUnavailable() + "."
	if plan.GetMaxUnavailable() == "100%" {
		pace = "Every node above is cordoned at once, as far as policies allow."
	}
	pace += " Evictions respect disruption budgets.\n"
	if plan.GetDrain().GetDeleteAfterTimeout() {
		pace += "Pods that are left at the timeout are DELETED, past those budgets.\n"
	}
	if maintenance.WaitsForPerson(plan.GetAction()) {
		return pace + "Once drained, a node stays cordoned until you run drydock task complete for it."
	}
	return pace + "Once drained, a node gets the action " +
		plan.GetAction() + ", and is uncordoned once it is verified."
}

// confirm takes the end of the input for a no, so a script without --yes books nothing.
func (c *call) confirm(ctx context.Context, question string) error {
	fmt.Fprint(c.err, question, " [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(c.cmd.InOrStdin()).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return client.Exit(client.ExitInterrupted, "nothing was changed")
	case answer := <-answers:
		if !isTerminal(c.cmd.InOrStdin()) {
			fmt.Fprintln(c.err)
		}
		if answer != "y" && answer != "yes" {
			return errors.New("nothing was changed; answer y, or pass --yes")
		}
		return nil
	}
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (c *call) followDrain(ctx context.Context, window *v1.Window) error {
	f := &follower{conn: c.Conn, out: c.out, name: window.GetName()}
	if maintenance.WaitsForPerson(window.GetAction()) {
		f.enough = func(w *v1.Window) bool {
			p := w.GetProgress()
			return p.GetMaintaining() > 0 && p.GetPlanned()+p.GetDraining() == 0
		}
	}
	window, err := f.run(ctx)
	if err != nil {
		return err
	}
	if f.enough == nil || window.GetProgress().GetMaintaining() == 0 {
		return f.verdict(window)
	}
	waiting, err := c.List(ctx, mustFind("tasks"), resource.Query{Parent: f.name, Filter: "state=MAINTAINING"})
	if err != nil {
		return err
	}
	fmt.Fprintf(c.out, "\nDrained, cordoned and ready for your work: %s. When it is done, give each back with:\n",
		render.Count(len(waiting), "node"))
	for _, task := range waiting {
		if task, ok := task.(*v1.Task); ok {
			fmt.Fprintln(c.out, " ", completeCommand(task))
		}
	}
	if p := window.GetProgress(); p.GetMaintaining()+p.GetVerifying()+p.GetSucceeded() < p.GetTotal() {
		return client.Exit(client.ExitUnfinished, "not every node was drained; see drydock window show %s",
			resource.Short(f.name))
	}
	return nil
}
