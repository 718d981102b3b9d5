package remote

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	"github.com/drydock-k8s/drydock/proto/schema"
)

// ownCommands are written by hand for a kind, and replace generic ones of the same name.
var ownCommands = map[string]func(*resource.Kind) []*cobra.Command{
	"clusters":   clusterCommands,
	"exclusions": exclusionCommands,
	"tasks":      taskCommands,
	"windows":    windowCommands,
}

// kindCommands returns "drydock window ..." and the like, for each kind that can be changed.
func kindCommands() (commands []*cobra.Command) {
	for _, kind := range resource.Kinds() {
		if kind.Creator == nil && len(kind.Verbs) == 0 {
			continue
		}
		parent := &cobra.Command{Use: commandName(kind)}
		if !hasShortcut(kind) && parent.Use == kind.Singular {
			parent.Aliases = []string{kind.Plural}
		}
		if own := ownCommands[kind.Plural]; own != nil {
			parent.AddCommand(own(kind)...)
		}
		generic := []*cobra.Command{newGetCommand(kind), newDescribeCommand(kind)}
		if kind.Creator != nil {
			generic = append(generic, newCreateCommand(kind))
		}
		if kind.Updater != nil {
			generic = append(generic, newUpdateCommand(kind))
		}
		if kind.Deleter != nil {
			generic = append(generic, newDeleteCommand(kind))
		}
		for _, verb := range kind.Verbs {
			generic = append(generic, newVerbCommand(kind, verb))
		}
		for _, cmd := range generic {
			if !slices.ContainsFunc(parent.Commands(), func(own *cobra.Command) bool {
				return own.Name() == cmd.Name() || own.HasAlias(cmd.Name())
			}) {
				parent.AddCommand(cmd)
			}
		}
		var verbs []string
		for _, cmd := range parent.Commands() {
			verbs = append(verbs, cmd.Name())
		}
		parent.Short = strings.Join(verbs, ", ")
		commands = append(commands, parent)
	}
	return commands
}

// commandName is the singular, except that "drydock release" gives nodes back.
func commandName(kind *resource.Kind) string {
	if kind.Singular == "release" {
		return "channel-release"
	}
	return kind.Singular
}

func newCreateCommand(kind *resource.Kind) *cobra.Command {
	cmd := &cobra.Command{Use: "create " +
		kind.Placeholder(), Short: resource.MethodHelp(kind.Creator), ValidArgsFunction: cobra.NoFileCompletions}
	if harms(kind) {
		addYesFlag(cmd)
	}
	addDryRunFlag(cmd)
	addOutputFlag(cmd)
	flags := addFieldFlags(cmd, kind.Message, nil)
	addRecipeFlag(cmd)
	cmd.RunE = connected(func(ctx context.Context, c *call, args []string) error {
		item := schema.New(kind.Message)
		if _, err := flags.fillNamed(item, kind, args); err != nil {
			return err
		}
		if err := c.useRecipe(ctx, item); err != nil {
			return err
		}
		reply, err := c.Create(ctx, kind, item)
		if err != nil {
			return err
		}
		return c.report(reply, "created")
	})
	return cmd
}

// fillNamed is fill with the name from the arguments, if there are any.
func (all fieldFlags) fillNamed(item proto.Message, kind *resource.Kind, args []string) ([]string, error) {
	paths, err := all.fill(item)
	if err != nil || len(args) == 0 {
		return paths, err
	}
	name, err := parseName(kind, args)
	schema.Set(item, "name", name)
	return paths, err
}

func newUpdateCommand(kind *resource.Kind) *cobra.Command {
	cmd := &cobra.Command{
		Use: "update " + kind.Placeholder(), Short: resource.MethodHelp(kind.Updater),
		Args: cobra.MinimumNArgs(1), ValidArgsFunction: completeTarget(kind),
		Long: resource.MethodHelp(kind.Updater) + "\n\nOnly the fields that flags name are changed. " +
			"A list or a map is replaced whole, and an empty value clears a field.",
	}
	if kind.Plural == "windows" || harms(kind) {
		addYesFlag(cmd)
	}
	addDryRunFlag(cmd)
	addOutputFlag(cmd)
	flags := addFieldFlags(cmd, kind.Message, nil).allowClearing()
	cmd.RunE = connected(func(ctx context.Context, c *call, args []string) error {
		item := schema.New(kind.Message)
		paths, err := flags.fillNamed(item, kind, args)
		if err != nil {
			return err
		}
		if len(paths) == 0 {
			return client.Exit(client.ExitInvalid, "no flag says what to change; see %s --help", cmd.CommandPath())
		}
		reply, err := c.Update(ctx, kind, item, paths)
		if err != nil {
			return err
		}
		return c.report(reply, "updated")
	})
	return cmd
}
