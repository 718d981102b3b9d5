package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/internal/action/reboot"
	"github.com/drydock-k8s/drydock/internal/kube"
)

// gcPercent is below Go's 100, since most of the heap is the clusters' caches, which live long and would be doubled.
const gcPercent = 65

func newServeCommand() *cobra.Command {
	var options ServeOptions
	var logLevel, logFormat string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the API and the scheduler",
		Long: `Run the API and the scheduler.

Every flag is also a variable: --database-url is DRYDOCK_DATABASE_URL.
DRYDOCK_ADMIN_TOKEN is the first credential, and DRYDOCK_ENCRYPTION_KEY (32 bytes in base64)
protects stored secrets. Either is generated into the data directory when it is not set.`,
		Example: "  drydock serve --kubeconfig ~/.kube/config --context staging",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if err := flagsFromEnvironment(cmd.Flags()); err != nil {
				return client.Invalid(err)
			}
			if options.Log, err = newLogger(cmd.ErrOrStderr(), logLevel, logFormat); err != nil {
				return client.Invalid(err)
			}
			slog.SetDefault(options.Log)
			options.AdminToken, options.EncryptionKey = os.Getenv(adminTokenVariable), os.Getenv(encryptionKeyVariable)
			if os.Getenv("GOGC") == "" {
				debug.SetGCPercent(gcPercent)
			}
			return Serve(cmd.Context(), options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Listen, "listen", defaultListen,
		"the `address` for gRPC and REST; port 0 picks a free one")
	flags.StringVar(&options.DatabaseURL, "database-url", "",
		"the `URL` of Postgres (default: a private one in the data directory)")
	flags.StringVar(&options.DataDir, "data-dir", "",
		"the `directory` for generated secrets and the private Postgres (default ~/.local/share/drydock)")
	flags.StringVar(&options.Kubeconfig, "kubeconfig", "", "a kubeconfig `file` whose contexts become clusters")
	flags.StringSliceVar(&options.Contexts, "context", nil,
		"take only the context of this `name` from --kubeconfig; may be repeated")
	flags.StringVar(&options.ExternalURL, "external-url", "",
		"the `URL` at which webhooks reach this service (default: from --listen)")
	flags.StringVar(&options.TLSCert, "tls-cert", "", "the PEM `file` of the certificate chain")
	flags.StringVar(&options.TLSKey, "tls-key", "", "the PEM `file` of its private key")
	flags.DurationVar(&options.LeaseDuration, "lease-duration", 15*time.Second,
		"how long a silent replica keeps its clusters")
	flags.Float64Var(&options.Limits.QPS, "cluster-qps", kube.DefaultQPS, "requests a second to each cluster")
	flags.IntVar(&options.Limits.Burst, "cluster-burst", kube.DefaultBurst, "requests in one burst to each cluster")
	flags.BoolVar(&options.NoNotifications, "no-notifications", false,
		"poll Postgres instead of using LISTEN and NOTIFY, as PgBouncer's transaction mode needs")
	flags.StringVar(&options.Reboot.Image, "reboot-image", reboot.DefaultImage,
		"the `image` of the built-in reboot's Job")
	flags.StringVar(&options.Reboot.Namespace, "reboot-namespace",
		reboot.DefaultNamespace, "the `namespace` of that Job")
	options.addLimitFlags(flags)
	flags.DurationVar(&options.AdvanceNotice, "advance-notice", 24*time.Hour,
		"how long before its start a window is announced with window.upcoming; 0 for never")
	options.addOIDCFlags(flags)
	flags.StringVar(&logLevel, "log-level", "info", "debug, info, warn or error")
	flags.StringVar(&logFormat, "log-format", "text", "text or json")
	return cmd
}

// flagsFromEnvironment gives each flag that was not set the value of its DRYDOCK_ variable.
func flagsFromEnvironment(flags *pflag.FlagSet) error {
	var problems []error
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "DRYDOCK_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := strings.TrimSpace(os.Getenv(variable)); value != "" && !flag.Changed && flag.Name != "help" {
			if err := flags.Set(flag.Name, value); err != nil {
				problems = append(problems, fmt.Errorf("%s: %w", variable, err))
			}
		}
	})
	return errors.Join(problems...)
}
