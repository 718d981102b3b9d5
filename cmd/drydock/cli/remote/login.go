package remote

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func newLoginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "login", Short: "Sign in with your browser, and save that as the current context",
		Example: "  drydock login --server https://drydock.example", Args: cobra.NoArgs, RunE: login,
	}
	addContextFlags(cmd.Flags())
	_ = cmd.Flags().MarkHidden("token")
	cmd.Flags().String("context", "", "the `name` to save it under (default: the server's context, or its host name)")
	cmd.Flags().Bool("no-browser", false, "only print the address to open")
	_ = cmd.RegisterFlagCompletionFunc("context", completeContexts)
	return cmd
}

func login(cmd *cobra.Command, _ []string) error {
	name := cmd.Flags().Lookup("context").Value.String()
	to, err := loginTarget(name, contextFromFlags(cmd.Flags()))
	if err != nil {
		return client.Invalid(err)
	}
	notes := render.Safe(cmd.ErrOrStderr())
	to.Token, err = client.Login(cmd.Context(), to, client.Person{
		In: cmd.InOrStdin(), Out: notes, Show: func(address string) {
			fmt.Fprintf(notes, "Sign in at\n\n  %s\n\nA browser on another machine ends at a page "+
				"that it cannot load. Paste that page's address here.\n", address)
			if printOnly, _ := cmd.Flags().GetBool("no-browser"); !printOnly {
				openBrowser(address)
			}
		},
	})
	if err != nil {
		return err
	}
	// Minutes may have passed, so the file is read again.
	config, err := client.LoadConfig()
	if err != nil {
		return err
	}
	config.Current = cmp.Or(name, config.NameForLogin(to))
	config.Contexts[config.Current] = to
	if err := config.Save(); err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), "context", render.Line(config.Current), "saved, and is now current")
	if os.Getenv("DRYDOCK_TOKEN") != "" {
		fmt.Fprintln(notes, "Warning: DRYDOCK_TOKEN is set, and is used instead until you unset it.")
	}
	return greet(cmd, to)
}

func loginTarget(name string, flags client.Context) (to client.Context, err error) {
	if flags.Token != "" {
		return to, errors.New("login takes no token; save one with drydock context set")
	}
	config, err := client.LoadConfig()
	if err != nil {
		return to, err
	}
	if _, saved := config.Contexts[name]; !saved {
		name = ""
	}
	if to, err = config.Resolve(name, flags); err == nil && to.CAFile != "" {
		to.CAFile, err = filepath.Abs(to.CAFile)
	}
	return to, err
}

// greet makes a call as other commands will, which a proxy that passes only pages would not let through.
func greet(cmd *cobra.Command, to client.Context) error {
	conn, err := client.Dial(to, time.Minute)
	if err != nil {
		return err
	}
	defer conn.Close()
	me, err := v1.NewTokenServiceClient(conn).WhoAmI(cmd.Context(), &v1.WhoAmIRequest{})
	if err == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "You are %s, with the role %s.\n", render.Line(me.GetActor()), me.GetRole())
	}
	return err
}

// openBrowser may fail, since the address has been printed. It starts no browser that would take over the terminal.
func openBrowser(address string) {
	opener := os.Getenv("BROWSER")
	switch {
	case opener != "":
	case runtime.GOOS == "darwin":
		opener = "open"
	case os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != "":
		opener = "xdg-open"
	default:
		return
	}
	go func() { _ = exec.Command(opener, address).Run() }() //nolint:gosec // The user chooses their own browser.
}

func newLogoutCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "logout", Short: "End a context's login", Args: cobra.NoArgs, RunE: logout}
	cmd.Flags().String("context", "", "the `name` of a saved context (default: the current one)")
	_ = cmd.RegisterFlagCompletionFunc("context", completeContexts)
	return cmd
}

func logout(cmd *cobra.Command, _ []string) error {
	config, err := client.LoadConfig()
	if err != nil {
		return client.Invalid(err)
	}
	name := cmp.Or(cmd.Flags().Lookup("context").Value.String(), config.Current)
	saved, err := config.Find(name)
	if err == nil && !saved.LoggedIn() {
		err = fmt.Errorf("the context %q has no login; drydock context delete forgets another token", name)
	}
	if err != nil {
		return client.Invalid(err)
	}
	if err := client.Logout(cmd.Context(), saved); err != nil {
		return err
	}
	saved.Token = ""
	config.Contexts[name] = saved
	if err := config.Save(); err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), "context", render.Line(name), "signed out")
	return nil
}
