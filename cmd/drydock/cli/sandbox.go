package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/remote"
	"github.com/drydock-k8s/drydock/internal/sandbox"
	"github.com/drydock-k8s/drydock/internal/sandbox/cloud"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

// demo is one run of drydock sandbox.
type demo struct {
	out    io.Writer
	listen string
	pace   time.Duration

	box     *sandbox.Sandbox
	serving Serving
	logPath string
}

func newSandboxCommand() *cobra.Command {
	var d demo
	cmd := &cobra.Command{
		Use:   "sandbox",
		Short: "Try Drydock on two local clusters",
		Long: `Try Drydock on two local clusters.

It starts Postgres, two real Kubernetes control planes with simulated kubelets, and the service.
Then it shows a window advancing, and after that a rolling reboot. Ctrl-C stops everything and
deletes all its data.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if d.pace <= 0 || d.pace > 8*time.Second {
				return client.Exit(client.ExitInvalid, "--pace must be above 0 and at most 8s; for example 4s")
			}
			// A closed terminal or pipe would otherwise end the process before it has cleaned up.
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGHUP)
			defer stop()
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			d.out = cmd.OutOrStdout()
			return d.run(ctx)
		},
	}
	cmd.Flags().StringVar(&d.listen, "listen", "",
		"the service's `address` (default: "+defaultListen+", or any port if that is taken)")
	cmd.Flags().DurationVar(&d.pace, "pace", 4*time.Second,
		"how long the demo's action takes on a node; pods and checks take a part of that")
	return cmd
}

func (d *demo) run(ctx context.Context) (err error) {
	d.box, err = sandbox.Start(ctx,
		sandbox.Options{Progress: d.out, Pods: kubelet.Options{StartDelay: d.pace / 2, StopDelay: d.pace / 4}})
	if err == nil {
		defer func() {
			fmt.Fprintln(d.out, "Stopping the sandbox")
			err = errors.Join(err, d.box.Stop())
		}()
		err = d.serve(ctx)
	}
	if ctx.Err() != nil {
		// Ctrl-C is how a sandbox ends, whatever it was doing.
		return nil
	}
	return err
}

func (d *demo) serve(ctx context.Context) error {
	d.logPath = filepath.Join(d.box.Dir, "drydock.log")
	logFile, err := os.Create(d.logPath)
	if err != nil {
		return err
	}
	defer logFile.Close()
	log := slog.New(slog.NewTextHandler(logFile, nil))
	slog.SetDefault(log)

	ready := make(chan Serving, 1)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return Serve(ctx, ServeOptions{
			Listen: d.address(ctx), DatabaseURL: d.box.DatabaseURL, DataDir: filepath.Join(d.box.Dir, "data"),
			Kubeconfig: d.box.Kubeconfig, Log: log, Ready: func(serving Serving) { ready <- serving },
			AdvanceNotice: 24 * time.Hour,
		})
	})
	group.Go(func() error {
		select {
		case d.serving = <-ready:
			return d.show(ctx)
		case <-ctx.Done():
			return nil
		}
	})
	return group.Wait()
}

func (d *demo) address(ctx context.Context) string {
	if d.listen != "" {
		return d.listen
	}
	probe, err := new(net.ListenConfig).Listen(ctx, "tcp", defaultListen)
	if err != nil || probe.Close() != nil {
		return "127.0.0.1:0"
	}
	return defaultListen
}

// show stays until ctx ends, because the demo's webhook serves the user's own windows too.
func (d *demo) show(ctx context.Context) error {
	hook, err := startDemoHook(ctx, d.pace, cloud.New(d.box.Clusters...))
	if err != nil {
		return err
	}
	defer hook.Close()
	conn, err := client.Dial(client.Context{Server: d.serving.URL, Token: d.serving.AdminToken}, time.Minute)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := d.box.Clusters[1].AddTeam(ctx); err != nil {
		return fmt.Errorf("add a team to the sandbox: %w", err)
	}
	if err := seed(ctx, conn, d.serving.URL, hook.url, d.pace); err != nil {
		return fmt.Errorf("seed the sandbox: %w", err)
	}
	d.printAccess()
	// The user is free to cancel the demo's window, or to make it fail.
	if err = remote.Follow(ctx, conn, d.out, "windows/"+demoWindow); err == nil {
		err = d.rollReboot(ctx, conn)
	}
	if ctx.Err() == nil {
		if err != nil {
			fmt.Fprintln(d.out, err)
		}
		d.printAccess()
	}
	<-ctx.Done()
	return nil
}

// conditionColumns makes kubectl show the conditions that Drydock writes.
const conditionColumns = `NODE:.metadata.name,CORDONED:.spec.unschedulable` +
	`,PLANNED:.status.conditions[?(@.type=="MaintenancePlanned")].status` +
	`,DRAINING:.status.conditions[?(@.type=="DrainInProgress")].status` +
	`,DRAINED:.status.conditions[?(@.type=="Drained")].status` +
	`,MAINTENANCE:.status.conditions[?(@.type=="MaintenanceInProgress")].status`

func (d *demo) printAccess() {
	fmt.Fprintf(d.out, `
The sandbox runs until you press Ctrl-C.

  Calendar  %[1]s/signin#token=%[2]s
  Address   %[1]s
  Token     %[2]s
  Log       %[3]s

In another terminal:

  export DRYDOCK_SERVER=%[1]s DRYDOCK_TOKEN=%[2]s
  %[4]s window show %[5]s
  %[4]s drain east node-03
  %[4]s workloads -n %[9]s

To see the conditions on the nodes change:

  %[6]s --kubeconfig %[7]s --context east get nodes --watch -o 'custom-columns=%[8]s'

`, d.serving.URL, d.serving.AdminToken, d.logPath, shellWord(os.Args[0]), demoWindow,
		shellWord(d.box.Kubectl), shellWord(d.box.Kubeconfig), conditionColumns, sandbox.TeamNamespace)
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
