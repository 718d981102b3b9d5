package remote

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/protobuf/proto"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/recipe"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func newRecipeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "recipe", Aliases: []string{"recipes"}, Short: "Ready-made maintenance over SSH: list, show, install",
	}
	cmd.AddCommand(&cobra.Command{
		Use: "list", Short: "List the recipes", Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			for _, r := range recipe.All {
				fmt.Fprintf(cmd.OutOrStdout(), "%-16s %s\n", r.Name, r.Summary)
			}
		},
	}, newShowRecipeCommand(), newInstallRecipeCommand())
	return cmd
}

func newShowRecipeCommand() *cobra.Command {
	var actions bool
	cmd := &cobra.Command{
		Use: "show RECIPE", Short: "Print a recipe's script, or its actions",
		Args: cobra.ExactArgs(1), ValidArgs: recipe.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := recipe.Find(args[0])
			if err != nil {
				return client.Invalid(err)
			}
			if !actions {
				_, err = fmt.Fprint(cmd.OutOrStdout(), r.Script())
				return err
			}
			var all []proto.Message
			for _, action := range r.Actions(r.Script(), &v1.Action_Ssh{}) {
				all = append(all, action)
			}
			return (&render.Printer{Out: cmd.OutOrStdout(), Format: "yaml"}).List(all)
		},
	}
	cmd.Flags().BoolVar(&actions, "actions", false, "print its actions for drydock apply, which lack only the login")
	return cmd
}

func newInstallRecipeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "install RECIPE", Short: "Create a recipe's actions, or make them match",
		Long: `Create a recipe's actions, or make them match. Confirm the nodes' keys with drydock host-keys, or give
--known-hosts. Then book it with --recipe, on drydock window create, drain, schedule create or channel-release create.`,
		Example: "  drydock recipe install os-patch --user ops --sudo --key id_ed25519",
		Args:    cobra.ExactArgs(1), ValidArgs: recipe.Names(),
	}
	login := &v1.Action_Ssh{}
	files := []struct {
		flag, help string
		text       *string
	}{
		{"key", "the private key's `file`, which is needed only the first time", &login.PrivateKey},
		{"known-hosts", "a known_hosts `file`, which replaces the host keys that are stored", &login.KnownHosts},
		{"certificate", "the `file` of a user certificate for the key", &login.Certificate},
		{"script", "a changed copy of the `file` that drydock recipe show prints", &login.Script},
	}
	for _, file := range files {
		cmd.Flags().String(file.flag, "", file.help)
	}
	flags := addFieldFlags(cmd, login.ProtoReflect().Descriptor(), func(name string) string {
		return strings.TrimPrefix(name, "private-key")
	})
	addDryRunFlag(cmd)
	cmd.RunE = connected(func(ctx context.Context, c *call, args []string) error {
		r, err := recipe.Find(args[0])
		if err != nil {
			return client.Invalid(err)
		}
		if _, err := flags.fill(login); err != nil {
			return err
		}
		login.Script = r.Script()
		for _, file := range files {
			if flag := cmd.Flag(file.flag); flag.Changed {
				if *file.text, err = readText(flag.Value.String()); err != nil {
					return client.Exit(client.ExitInvalid, "--%s: %w", file.flag, err)
				}
			}
		}
		return c.installRecipe(ctx, r, login)
	})
	return cmd
}

// readText refuses an empty file, which would replace what is stored with nothing.
func readText(file string) (string, error) {
	raw, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(raw))
	switch {
	case err != nil || !utf8.ValidString(text):
		return "", fmt.Errorf("%s is not text; save it as UTF-8", file)
	case strings.TrimSpace(text) == "":
		return "", fmt.Errorf("%s is empty", file)
	}
	return text, nil
}

func (c *call) installRecipe(ctx context.Context, r *recipe.Recipe, login *v1.Action_Ssh) error {
	// The keys that drydock host-keys has gathered stay, unless a file replaces them.
	named := func(path string) bool { return path != "ssh.knownHosts" || c.cmd.Flag("known-hosts").Changed }
	keysMissing := false
	for _, action := range r.Actions(login.GetScript(), login) {
		reply, outcome, err := c.Apply(ctx, mustFind("actions"), action, named)
		if err != nil {
			return fmt.Errorf("%s: %w", action.GetName(), err)
		}
		if err := c.report(reply, string(outcome)); err != nil {
			return err
		}
		stored, _ := reply.(*v1.Action)
		keysMissing = keysMissing || stored.GetSsh().GetKnownHosts() == ""
	}
	if keysMissing {
		fmt.Fprintf(c.err, "Next, confirm the nodes' keys: drydock host-keys %s --cluster CLUSTER\n", r.Name)
	}
	return nil
}

// addRecipeFlag lets a recipe stand for the action and steps, if the command has a flag for an action.
func addRecipeFlag(cmd *cobra.Command) {
	flags := []string{"action", "window-action"}
	if i := slices.IndexFunc(flags, func(name string) bool { return cmd.Flag(name) != nil }); i >= 0 {
		cmd.Flags().String("recipe", "", "the `name` of an installed recipe, which supplies the action and its steps")
		cmd.MarkFlagsMutuallyExclusive("recipe", flags[i])
		_ = cmd.RegisterFlagCompletionFunc("recipe",
			cobra.FixedCompletions(recipe.Names(), cobra.ShellCompDirectiveNoFileComp))
	}
}

// useRecipe adds to an item what the recipe in --recipe needs.
func (c *call) useRecipe(ctx context.Context, item proto.Message) error {
	flag := c.cmd.Flag("recipe")
	if flag == nil || !flag.Changed {
		return nil
	}
	r, err := recipe.Find(flag.Value.String())
	if err == nil {
		err = fillFromRecipe(r, item)
	}
	if err != nil {
		return client.Exit(client.ExitInvalid, "--recipe: %w", err)
	}
	if _, err := c.Get(ctx, mustFind("actions"), "actions/"+r.Name); notFound(err) {
		return client.Exit(client.ExitNotFound, "--recipe: an admin must first run drydock recipe install %s", r.Name)
	}
	return nil
}

func fillFromRecipe(r *recipe.Recipe, item proto.Message) error {
	switch item := item.(type) {
	case *v1.Window:
		return r.FillWindow(item)
	case *v1.Schedule:
		if item.GetWindow() == nil {
			item.Window = &v1.Window{}
		}
		return r.FillWindow(item.GetWindow())
	case *v1.Release:
		r.FillRelease(item)
		return nil
	default:
		return errors.New("only a window, a schedule or a release can have one")
	}
}
