package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/internal/sandbox/postgres"
	"github.com/drydock-k8s/drydock/scheduler"
	"github.com/drydock-k8s/drydock/server"
	"github.com/drydock-k8s/drydock/server/fleet"
	"github.com/drydock-k8s/drydock/store"
	"github.com/drydock-k8s/drydock/store/vault"
)

// Serve runs one replica until ctx ends, and returns nil once it has handed its clusters over.
func Serve(ctx context.Context, o ServeOptions) error {
	o.Log = cmp.Or(o.Log, slog.Default())
	err := o.serve(ctx)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (o *ServeOptions) serve(ctx context.Context) (err error) {
	if err := o.check(); err != nil {
		return client.Invalid(err)
	}
	tlsConfig, err := o.tlsConfig()
	if err != nil {
		return err
	}
	token, key, err := o.secrets()
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(o.Listen, defaultListen))
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer func() { _ = listener.Close() }()

	var private *postgres.Server
	if o.DatabaseURL == "" {
		if private, err = o.startPostgres(ctx); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, private.Stop()) }()
		o.DatabaseURL = private.URL()
	}
	db, err := store.Open(ctx, store.Options{URL: o.DatabaseURL, Key: key, NoNotifications: o.NoNotifications})
	if err != nil {
		return err
	}
	defer db.Close()

	api := server.New(server.Config{
		ExternalURL: strings.TrimRight(cmp.Or(o.ExternalURL, o.ownURL(listener)), "/"),
		Capacity:    o.Capacity, Retention: o.Retention, Store: db, Log: o.Log, AdminToken: token,
		OIDC: o.OIDC, AdvanceNotice: o.AdvanceNotice, TLS: tlsConfig, Limits: o.Limits,
	})
	serving := Serving{Address: listener.Addr().String(), URL: o.ownURL(listener), AdminToken: token}
	o.Log.InfoContext(ctx, "listening", "address", serving.Address,
		"url", serving.URL, "installation", db.Installation())

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return api.Serve(ctx, listener) })
	group.Go(func() error {
		<-ctx.Done()
		o.Log.InfoContext(ctx, "shutting down")
		return nil
	})
	if private != nil {
		group.Go(func() error { return private.KeepUp(ctx, o.Log) })
	}
	group.Go(func() error {
		// The scheduler starts after the import, or it could decide which of two entries is the duplicate.
		if o.Kubeconfig != "" {
			file := fleet.NewFile(db, o.Log, o.Limits, o.Kubeconfig, o.Contexts)
			if err := file.Import(ctx); err != nil {
				return err
			}
			group.Go(func() error { file.Follow(ctx); return nil })
		}
		api.SetReady()
		o.Log.InfoContext(ctx, "ready")
		if o.Ready != nil {
			o.Ready(serving)
		}
		return schedule(ctx, scheduler.Config{
			Store: db, Log: o.Log, ExternalURL: strings.TrimRight(cmp.Or(o.ExternalURL, serving.URL), "/"),
			LeaseTTL: o.LeaseDuration, Limits: o.Limits, Reboot: o.Reboot, Forecaster: api.Forecaster(),
		})
	})
	return group.Wait()
}

// schedule starts the scheduler afresh after each rotation of the key with which it signs callbacks.
func schedule(ctx context.Context, config scheduler.Config) error {
	for ctx.Err() == nil {
		term, end := context.WithCancel(ctx)
		rotated := make(chan error, 1)
		go func() { defer end(); rotated <- config.Store.Keys.AwaitRotation(term) }()
		err := scheduler.Run(term, config)
		end()
		if cause := <-rotated; errors.Is(cause, vault.ErrWrongKey) || err != nil {
			return cmp.Or(err, cause)
		}
	}
	return nil
}

func (o *ServeOptions) startPostgres(ctx context.Context) (*postgres.Server, error) {
	dir, err := o.dataPath("postgres")
	if err != nil {
		return nil, err
	}
	o.Log.InfoContext(ctx, "starting a private Postgres", "directory", dir)
	private, err := postgres.Start(ctx, postgres.Options{Dir: dir})
	if errors.Is(err, postgres.ErrInUse) {
		return nil, fmt.Errorf("%w; choose another --data-dir, or give replicas one --database-url", err)
	}
	return private, err
}
