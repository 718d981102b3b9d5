// Package remote has the commands that talk to a running service.
package remote

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/protobuf/proto"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	"github.com/drydock-k8s/drydock/proto/schema"
)

// AddTo adds the commands to the program's root.
func AddTo(root *cobra.Command) {
	root.AddGroup(&cobra.Group{ID: "everyday", Title: "Everyday commands:"},
		&cobra.Group{ID: "kinds", Title: "Commands for one kind of resource:"})
	add := func(group string, commands ...*cobra.Command) {
		for _, cmd := range commands {
			cmd.GroupID = group
			addConnectionFlags(cmd)
			root.AddCommand(cmd)
		}
	}
	add("everyday", newDrainCommand(), newGetCommand(nil),
		newDescribeCommand(nil), newApplyCommand(), newDiffCommand(), newExportCommand(), newDeleteCommand(nil))
	add("everyday", shortcuts()...)
	add("everyday", calendarCommands()...)
	add("everyday", newRecipeCommand(), newHostKeysCommand(), newWhoAmICommand())
	add("kinds", kindCommands()...)
	add("kinds", newRestoreCommand())
	root.AddCommand(newContextCommand(), newLoginCommand(), newLogoutCommand())
}

func addContextFlags(flags *pflag.FlagSet) {
	flags.String("server", "",
		"the service's `URL` (default: DRYDOCK_SERVER, the current context, or http://127.0.0.1:8080)")
	flags.String("token", "", "the bearer `token` (default: DRYDOCK_TOKEN, or the context's)")
	flags.String("ca-file", "", "a PEM `file` of the authorities to trust (default: DRYDOCK_CA_FILE, or the system's)")
	flags.String("tls-server-name", "", "the `name` to expect in the certificate, if it is not the server's host")
	flags.Bool("insecure-skip-tls-verify", false,
		"accept any certificate, which lets others on the network take the token")
}

func addConnectionFlags(cmd *cobra.Command) {
	addContextFlags(cmd.PersistentFlags())
	cmd.PersistentFlags().String("context", "",
		"the `name` of a saved context, which also sets the DRYDOCK_ variables aside")
	cmd.PersistentFlags().Duration("request-timeout", time.Minute, "how long to wait for each answer; 0 sets no limit")
	_ = cmd.RegisterFlagCompletionFunc("context", completeContexts)
}

func contextFromFlags(flags *pflag.FlagSet) client.Context {
	text := func(name string) string { return flags.Lookup(name).Value.String() }
	return client.Context{
		Server: text("server"), Token: text("token"), CAFile: text("ca-file"), TLSServerName: text("tls-server-name"),
		SkipTLSVerify: text("insecure-skip-tls-verify") == "true",
	}
}

// call is one run of a command: its connection, and writers that are safe for users' text.
type call struct {
	resource.API
	cmd      *cobra.Command
	out, err io.Writer
	format   render.Format
	// announced means that the command has itself said that work begins at once.
	announced bool
}

func connect(cmd *cobra.Command) (*call, error) {
	flags := cmd.Flags()
	config, err := client.LoadConfig()
	if err != nil {
		return nil, err
	}
	to, err := config.Resolve(flags.Lookup("context").Value.String(), contextFromFlags(flags))
	if err != nil {
		return nil, err
	}
	c := &call{cmd: cmd, out: render.Safe(cmd.OutOrStdout()), err: render.Safe(cmd.ErrOrStderr())}
	c.Notes = c.err
	// A command may lack either flag, which leaves the zero value.
	c.DryRun, _ = flags.GetBool("dry-run")
	if output := flags.Lookup("output"); output != nil {
		c.format = render.Format(output.Value.String())
	}
	timeout, _ := flags.GetDuration("request-timeout")
	c.Conn, err = client.Dial(to, timeout, c.announceStart, c.confirmHarm)
	return c, err
}

// connected makes a command's RunE.
func connected(run func(context.Context, *call, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := connect(cmd)
		if err != nil {
			return client.Invalid(err)
		}
		defer c.Conn.Close()
		return run(cmd.Context(), c, args)
	}
}

func addOutputFlag(cmd *cobra.Command) {
	cmd.Flags().VarP(new(render.Format), "output", "o", "json, yaml, csv, wide or name")
	_ = cmd.RegisterFlagCompletionFunc("output",
		cobra.FixedCompletions(render.Formats, cobra.ShellCompDirectiveNoFileComp))
}

func addDryRunFlag(cmd *cobra.Command) {
	cmd.Flags().Bool("dry-run", false, "have the service check the change, and store nothing")
}

func (c *call) printer() *render.Printer { return &render.Printer{Out: c.out, Format: c.format} }

// say reports a change in one line, such as "gates/quiet created".
func (c *call) say(name, outcome string) {
	if c.DryRun {
		outcome += " (dry run)"
	}
	fmt.Fprintln(c.out, render.Line(name), outcome)
}

// report writes the answer to a change, with its warnings and any secret that is shown only now.
func (c *call) report(reply proto.Message, outcome string) error {
	c.warn(reply)
	if !c.format.ForPeople() {
		if c.format == "name" {
			showSecrets(c.err, reply)
		}
		return c.printer().Print(reply)
	}
	c.say(schema.Text(reply, "name"), outcome)
	showSecrets(c.out, reply)
	if c.format == "wide" {
		return c.printer().Print(reply)
	}
	return nil
}

func showSecrets(out io.Writer, reply proto.Message) {
	for _, secret := range resource.Secrets(reply) {
		fmt.Fprintf(out, "  %s (shown only once): %s\n", secret.Field, render.Line(secret.Value))
	}
}

func (c *call) warn(reply proto.Message) {
	if warned, ok := reply.(interface{ GetWarnings() []string }); ok {
		for _, warning := range warned.GetWarnings() {
			fmt.Fprintln(c.err, "Warning:", render.Line(warning))
		}
	}
}
