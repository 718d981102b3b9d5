package remote

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
)

func newContextCommand() *cobra.Command {
	set := editContexts("set", "Save or change a context; the first becomes the current one", "saved", setContext)
	set.Example = "  drydock context set prod --server https://drydock.example --token-stdin <token.txt"
	addContextFlags(set.Flags())
	set.Flags().Lookup("server").Usage = "the service's `URL`"
	set.Flags().Lookup("token").Usage = "the bearer `token`"
	set.Flags().Lookup("ca-file").Usage = "a PEM `file` of the authorities to trust"
	set.Flags().Bool("token-stdin", false,
		"read the token from standard input, which keeps it out of the shell's history")
	set.MarkFlagsMutuallyExclusive("token", "token-stdin")
	cmd := &cobra.Command{Use: "context", Aliases: []string{"contexts"}, Short: "Save servers and tokens under a name"}
	cmd.AddCommand(set,
		editContexts("use", "Make a context the current one", "is now current",
			func(_ *cobra.Command, config *client.Config, name string) error {
				_, err := config.Find(name)
				config.Current = name
				return err
			}),
		editContexts("delete", "Forget a context", "deleted",
			func(_ *cobra.Command, config *client.Config, name string) error {
				_, err := config.Find(name)
				if delete(config.Contexts, name); config.Current == name {
					config.Current = ""
				}
				return err
			}),
		&cobra.Command{
			Use: "list", Aliases: []string{"ls"}, Short: "List the contexts, without their tokens",
			Args: cobra.NoArgs, RunE: listContexts,
		})
	return cmd
}

func editContexts(verb, short, outcome string, edit func(*cobra.Command, *client.Config, string) error) *cobra.Command {
	return &cobra.Command{
		Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1), ValidArgsFunction: completeContexts,
		RunE: func(cmd *cobra.Command, args []string) error {
			config, err := client.LoadConfig()
			if err == nil {
				err = edit(cmd, config, args[0])
			}
			if err != nil {
				return client.Invalid(err)
			}
			if err := config.Save(); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "context", render.Line(args[0]), outcome)
			return nil
		},
	}
}

func setContext(cmd *cobra.Command, config *client.Config, name string) (err error) {
	changes, saved := contextFromFlags(cmd.Flags()), config.Contexts[name]
	if name == "" || changes.Server == "" && saved.Server == "" {
		return errors.New("a new context needs a name and --server")
	}
	if fromStdin, _ := cmd.Flags().GetBool("token-stdin"); fromStdin {
		input := transform.NewReader(cmd.InOrStdin(), unicode.BOMOverride(transform.Nop))
		token, err := io.ReadAll(io.LimitReader(input, 1<<16))
		if err != nil {
			return err
		}
		if changes.Token = string(token); len(bytes.TrimSpace(token)) == 0 {
			return errors.New("--token-stdin read no token")
		}
	}
	if changes.CAFile != "" {
		if changes.CAFile, err = filepath.Abs(changes.CAFile); err != nil {
			return err
		}
	}
	// A flag that is given as empty or false takes its setting away.
	for flag, setting := range map[string]*string{
		"token": &saved.Token, "ca-file": &saved.CAFile, "tls-server-name": &saved.TLSServerName,
	} {
		if cmd.Flags().Changed(flag) {
			*setting = ""
		}
	}
	saved.SkipTLSVerify = saved.SkipTLSVerify && !cmd.Flags().Changed("insecure-skip-tls-verify")
	if config.Contexts[name] = saved.With(changes); len(config.Contexts) == 1 {
		config.Current = name
	}
	return config.Contexts[name].Check()
}

func listContexts(cmd *cobra.Command, _ []string) error {
	config, err := client.LoadConfig()
	if err != nil {
		return err
	}
	rows := [][]string{{"CURRENT", "NAME", "SERVER"}}
	for _, name := range config.Names() {
		rows = append(rows,
			[]string{map[bool]string{true: "*"}[name == config.Current], name, config.Contexts[name].Server})
	}
	return new(render.Table).Write(cmd.OutOrStdout(), rows)
}

func completeContexts(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	config, err := client.LoadConfig()
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return config.Names(), cobra.ShellCompDirectiveNoFileComp
}
