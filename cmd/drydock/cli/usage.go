package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
)

// checkUsage gives every mistake in a command line the same exit code. Left alone, cobra answers a
// misspelt subcommand with help and success.
func checkUsage(cmd *cobra.Command) {
	if !cmd.Runnable() {
		cmd.SuggestionsMinimumDistance = 2
		cmd.Args = unknownCommand
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	checkArgs := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		var err error
		if checkArgs != nil {
			// Cobra's own words count the arguments, and do not say what they are.
			if err = checkArgs(cmd, args); err != nil && cmd.Use != cmd.Name() {
				err = fmt.Errorf("expected %s %s", cmd.Parent().CommandPath(), cmd.Use)
			}
		}
		for _, check := range []func() error{cmd.ValidateRequiredFlags, cmd.ValidateFlagGroups} {
			if err == nil {
				err = check()
			}
		}
		return usageError(cmd, err)
	}
	for _, child := range cmd.Commands() {
		checkUsage(child)
	}
}

func unknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %q (did you mean %s?)", args[0], strings.Join(near, " or "))
	}
	return fmt.Errorf("unknown command %q", args[0])
}

func usageError(cmd *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	return client.Exit(client.ExitInvalid, "%w; see %s --help", err, cmd.CommandPath())
}
