package cli

import (
	"errors"
	"time"

	"github.com/spf13/pflag"

	"github.com/drydock-k8s/drydock/internal/timetext"
	"github.com/drydock-k8s/drydock/server/limit"
)

func (o *ServeOptions) addLimitFlags(flags *pflag.FlagSet) {
	flags.Var((*retentionFlag)(&o.Retention.Events), "event-retention",
		"drop events older than this `duration`, such as 365d (default: keep them)")
	flags.Var((*retentionFlag)(&o.Retention.Windows), "window-retention",
		"delete windows this `duration` after they finish, such as 90d (default: keep them)")
	flags.IntVar(&o.Capacity.Requests, "max-requests", limit.DefaultMaxRequests,
		"requests under way at once, streams and health checks aside")
	flags.IntVar(&o.Capacity.Preflights, "max-preflights", limit.DefaultMaxPreflights,
		"dry runs of windows under way at once")
	flags.DurationVar(&o.Capacity.ClientTimeout, "client-timeout", limit.DefaultClientTimeout,
		"how long a caller may take to send a body, or to read on")
}

func (o *ServeOptions) checkCapacity() error {
	if c := o.Capacity; c.Requests < 0 || c.Preflights < 0 || c.ClientTimeout < 0 {
		return errors.New(
			"--max-requests, --max-preflights and --client-timeout must be positive; for example 512, 8 and 30s")
	}
	return nil
}

// retentionFlag takes days too. It refuses minutes, since 6m is more likely meant as months.
type retentionFlag time.Duration

func (f *retentionFlag) Set(text string) error {
	if text == "0" {
		*f = 0
		return nil
	}
	keep, err := timetext.ParseDuration(text)
	if err != nil {
		return err
	}
	if keep < time.Hour {
		return errors.New("it must be at least 1h, or 0 to keep everything; for example 90d")
	}
	*f = retentionFlag(keep)
	return nil
}

func (f *retentionFlag) String() string {
	if *f == 0 {
		return "0"
	}
	return time.Duration(*f).String()
}

func (*retentionFlag) Type() string { return "duration" }
