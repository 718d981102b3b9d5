package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/internal/kubeconfig"
)

// releaseOptions pick the marks to undo. An empty filter picks all.
type releaseOptions struct {
	kubeconfig, installation string
	contexts, nodes          []string
	yes, dryRun              bool
}

func (o *releaseOptions) picks(installation string) bool {
	return o.installation == "" || o.installation == installation
}

func newReleaseNodesCommand() *cobra.Command {
	var o releaseOptions
	cmd := &cobra.Command{
		Use:   "release --kubeconfig FILE",
		Short: "Give nodes back without Drydock's server or database",
		Long: `List what Drydock has left in clusters and, once you confirm, undo it from the marks alone.

Use it when Drydock or its database is gone, or for a claim that no task explains. While Drydock
runs, name such nodes with --node: it does not expect to lose a node that it is working on.`,
		Example: "  drydock release --kubeconfig ~/.kube/config --context prod --node node-07",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "the kubeconfig `file` of the clusters")
	flags.StringSliceVar(&o.contexts, "context", nil, "only the context of this `name`; may be repeated")
	flags.StringSliceVar(&o.nodes, "node", nil, "only the node of this `name`; may be repeated")
	flags.StringVar(&o.installation, "installation", "", "only the marks of the installation with this `ID`")
	flags.BoolVarP(&o.yes, "yes", "y", false, "do not ask")
	flags.BoolVar(&o.dryRun, "dry-run", false, "list, and change nothing")
	return cmd
}

func (o *releaseOptions) run(cmd *cobra.Command) error {
	if o.kubeconfig == "" {
		return client.Exit(client.ExitInvalid,
			"name the clusters with --kubeconfig, since no kubeconfig is read unless it is named")
	}
	// An unset shell variable must not widen the command to everything.
	for _, name := range []string{"context", "node", "installation"} {
		if flag := cmd.Flags().Lookup(name); flag.Changed && strings.Trim(flag.Value.String(), "[]") == "" {
			return client.Exit(client.ExitInvalid, "--%s is empty; leave it out to mean all", name)
		}
	}
	contexts, err := kubeconfig.ReadFile(o.kubeconfig, o.contexts)
	if err != nil {
		return client.Invalid(err)
	}
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	var plan releasePlan
	var problems []error
	for _, entry := range contexts {
		if err := plan.add(ctx, entry, o); err != nil {
			problems = append(problems, fmt.Errorf("context %s could not be read: %w", entry.Name, err))
		}
	}
	plan.joinMachineSteps()
	for _, node := range o.nodes {
		if !slices.Contains(plan.allNodes, node) {
			return errors.Join(append(problems,
				client.Exit(client.ExitInvalid, "--node: no cluster has a node %q; nothing was changed", node))...)
		}
	}
	// A cluster that could not be read may well have claims.
	if len(plan.steps) == 0 && len(problems) == 0 {
		_, _ = fmt.Fprintln(out, "Found nothing to give back.")
	}
	plan.print(out)
	if len(plan.steps) == 0 || o.dryRun {
		return errors.Join(problems...)
	}
	if !o.yes && !agreesToRelease(cmd) {
		if ctx.Err() != nil {
			return client.Exit(client.ExitInterrupted, "nothing was changed")
		}
		return errors.Join(append(problems, errors.New("nothing was changed; answer yes, or pass --yes"))...)
	}
	for _, step := range plan.steps {
		bounded, cancel := context.WithTimeout(ctx, releaseTimeout)
		if err := step.undo(bounded); err != nil {
			problems = append(problems, fmt.Errorf("%s in %s was not given back: %w", step.subject, step.context, err))
		} else {
			_, _ = fmt.Fprintf(out, "Gave back %s in %s.\n", step.subject, step.context)
		}
		cancel()
	}
	return errors.Join(problems...)
}

func agreesToRelease(cmd *cobra.Command) bool {
	_, _ = fmt.Fprint(cmd.OutOrStdout(), "Give all of these back? [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case text := <-answer:
		return text == "y" || text == "yes"
	case <-cmd.Context().Done():
		return false
	}
}
