// Package sandbox starts everything that Drydock needs on one machine: Postgres, and real
// Kubernetes control planes whose kubelets are simulated. Nothing that it starts outlives the process.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
	"github.com/drydock-k8s/drydock/internal/sandbox/postgres"
	"github.com/drydock-k8s/drydock/internal/sandbox/process"
	"github.com/drydock-k8s/drydock/internal/sandbox/programs"
)

// Options configure a sandbox.
type Options struct {
	// Pods sets how long pods take. The default, 2 s to start and 1 s to stop, can be followed by eye.
	Pods kubelet.Options
	// Progress gets a line for each step. The default is silence.
	Progress io.Writer
}

// Sandbox is an empty database and two clusters, "east" and "west". Each has six nodes in three
// zones with workloads under PodDisruptionBudgets, and three idle GPU nodes.
type Sandbox struct {
	// Dir is a private directory that [Sandbox.Stop] deletes.
	Dir string
	// DatabaseURL is the connection string of the database.
	DatabaseURL string
	// Kubeconfig is the path of an admin's kubeconfig, with a context for each cluster.
	Kubeconfig string
	// Kubectl is the path of a kubectl that matches the clusters.
	Kubectl string
	// Clusters are east and west, in that order.
	Clusters []*Cluster

	dir      *process.TempDir
	database *postgres.Server
}

// Start returns once every workload is ready. ctx bounds only the start.
func Start(ctx context.Context, opts Options) (*Sandbox, error) {
	opts.Progress = &serialWriter{to: cmp.Or(opts.Progress, io.Discard)}
	opts.Pods = cmp.Or(opts.Pods, kubelet.Options{StartDelay: 2 * time.Second, StopDelay: time.Second})

	// One by one and first, so that the progress of installations reads in order.
	for _, program := range []string{"postgres", "etcd", "kube-apiserver"} {
		if _, err := (programs.Finder{Progress: opts.Progress}).Path(ctx, program); err != nil {
			return nil, err
		}
	}
	dir, err := process.NewTempDir(ctx, "sandbox")
	if err != nil {
		return nil, err
	}
	s := &Sandbox{Dir: dir.Path, Kubeconfig: filepath.Join(dir.Path, "kubeconfig"), dir: dir}
	if err := s.start(ctx, opts); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func (s *Sandbox) start(ctx context.Context, opts Options) error {
	fmt.Fprintln(opts.Progress, "Starting Postgres and two Kubernetes control planes")
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		s.database, err = postgres.Start(ctx,
			postgres.Options{Dir: filepath.Join(s.Dir, "postgres"), NoFsync: true, Progress: opts.Progress})
		return err
	})
	names := []string{"east", "west"}
	s.Clusters = make([]*Cluster, len(names))
	for i, name := range names {
		group.Go(func() (err error) {
			s.Clusters[i], err = StartCluster(ctx, controlplane.Options{Name: name, Progress: opts.Progress}, opts.Pods)
			if err != nil {
				return err
			}
			if err := populate(ctx, s.Clusters[i]); err != nil {
				return fmt.Errorf("cluster %s: %w", name, err)
			}
			fmt.Fprintf(opts.Progress, "Cluster %s is running its workloads on %d nodes\n",
				name, len(NodeNames())+gpuNodes)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	s.DatabaseURL, s.Kubectl = s.database.URL(), s.Clusters[0].KubectlPath
	var contexts []controlplane.Context
	for _, c := range s.Clusters {
		contexts = append(contexts, c.Context(c.Tokens.Admin))
	}
	return controlplane.WriteKubeconfig(s.Kubeconfig, contexts...)
}

// Stop ends every process and deletes all data. It may be called again.
func (s *Sandbox) Stop() error {
	var errs []error
	for _, c := range slices.Backward(s.Clusters) {
		if c != nil {
			errs = append(errs, c.Stop())
		}
	}
	if s.database != nil {
		errs = append(errs, s.database.Stop())
	}
	return errors.Join(append(errs, s.dir.Remove())...)
}

type serialWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *serialWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(p)
}
