package fleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drydock-k8s/drydock/internal/kube"
	"github.com/drydock-k8s/drydock/internal/kubeconfig"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

const (
	filePollPeriod = time.Second
	probeWorkers   = 32
	fileActor      = "server:kubeconfig"
)

// File keeps the contexts of the server's own kubeconfig stored as clusters. A context that
// leaves the file leaves its cluster in place, since it may have work under way.
type File struct {
	store  *store.Store
	log    *slog.Logger
	limits kube.Limits
	reader kubeconfig.Reader
	// imported is what was last stored. A replica writes only when its own view changes, so two with
	// different files do not keep undoing each other.
	imported []kubeconfig.Context
}

// NewFile follows the named contexts of a kubeconfig, or all if none is named.
func NewFile(db *store.Store, log *slog.Logger, limits kube.Limits, path string, contexts []string) *File {
	return &File{store: db, log: log, limits: limits, reader: kubeconfig.Reader{Path: path, Names: contexts}}
}

// Follow imports the file whenever it, or a certificate that it names, changes. It returns when ctx ends.
func (f *File) Follow(ctx context.Context) {
	reported := ""
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(filePollPeriod):
		}
		switch err := f.Import(ctx); {
		case err == nil || ctx.Err() != nil:
			reported = ""
		case err.Error() != reported:
			reported = err.Error()
			f.log.WarnContext(ctx, "the clusters stay as they were", "error", err)
		}
	}
}

// Import stores the contexts that have changed. A broken context is logged and left out, unless it
// was asked for by name or no other works.
func (f *File) Import(ctx context.Context) error {
	contexts, err := f.reader.Read()
	if err != nil || slices.Equal(contexts, f.imported) {
		return err
	}
	changed := slices.DeleteFunc(slices.Clone(contexts), func(c kubeconfig.Context) bool {
		return slices.Contains(f.imported, c)
	})
	statuses := f.probe(ctx, changed)
	broken := 0
	for i, c := range changed {
		// In the file's order, so that the first entry for a real cluster is the one that works.
		if c.Problem == "" {
			err := f.save(ctx, c, statuses[i], contexts)
			if err == nil {
				continue
			}
			if !errors.As(err, new(*maintenance.Error)) {
				return fmt.Errorf("store the context %q: %w", c.Name, err)
			}
			c.Problem = err.Error()
		}
		if broken++; f.imported == nil && (len(f.reader.Names) > 0 || broken == len(contexts)) {
			return fmt.Errorf("the context %q of %s cannot be used: %s", c.Name, f.reader.Path, c.Problem)
		}
		f.log.WarnContext(ctx, "a context is left out", "context", c.Name, "error", c.Problem)
	}
	f.imported = contexts
	return nil
}

// probe notes a Problem in each context that no client can be made from.
func (f *File) probe(ctx context.Context, contexts []kubeconfig.Context) []maintenance.ClusterStatus {
	statuses := make([]maintenance.ClusterStatus, len(contexts))
	var group errgroup.Group
	group.SetLimit(probeWorkers)
	for i := range contexts {
		if c := &contexts[i]; c.Problem == "" {
			group.Go(func() (err error) {
				if statuses[i], err = Probe(ctx, c.Kubeconfig, f.limits); err != nil {
					c.Problem = err.Error()
				}
				return nil
			})
		}
	}
	_ = group.Wait()
	return statuses
}

func (f *File) save(
	ctx context.Context, c kubeconfig.Context, probed maintenance.ClusterStatus, all []kubeconfig.Context,
) error {
	if f.stored(ctx, c) {
		return nil
	}
	var cluster *maintenance.Cluster
	_, err := f.store.Write(ctx, store.Request{Actor: fileActor}, func(w *store.Writer) ([]byte, error) {
		rules, err := w.LockRules(ctx)
		if err != nil {
			return nil, err
		}
		name := maintenance.Shorten(c.Name, 500)
		for id, known := range rules.Clusters {
			if !known.FromFile || known.DisplayName != name {
				continue
			}
			stored, err := w.Clusters.Lock(ctx, id)
			if err != nil {
				return nil, err
			}
			fresh := *stored
			fresh.Kubeconfig, cluster = c.Kubeconfig, &fresh
			return nil, Change(ctx, w, stored, cluster, &probed)
		}
		cluster = &maintenance.Cluster{DisplayName: name, FromFile: true, Kubeconfig: c.Kubeconfig}
		cluster.ID = kubeconfig.ID(c.Name, func(id string) bool {
			// A context whose name is a valid ID gets it, wherever it stands in the file.
			named := func(other kubeconfig.Context) bool { return other.Name == id }
			return rules.Clusters[id] != nil || id != c.Name && slices.ContainsFunc(all, named)
		})
		return nil, Add(ctx, w, cluster, probed)
	})
	if err == nil {
		f.log.InfoContext(ctx, "context imported", "context", c.Name, "cluster", cluster.ID, "status",
			cluster.Status.Summary())
	}
	return err
}

// stored reports whether saving the context would change nothing. Each save wakes every cluster, so
// without this a replica's start would cost the square of the fleet's size.
func (f *File) stored(ctx context.Context, c kubeconfig.Context) bool {
	rules, err := f.store.Rules(ctx)
	if err != nil {
		return false
	}
	for id, known := range rules.Clusters {
		if known.FromFile && known.DisplayName == c.Name {
			cluster, err := f.store.Clusters.Get(ctx, id)
			return err == nil && cluster.Kubeconfig == c.Kubeconfig
		}
	}
	return false
}
