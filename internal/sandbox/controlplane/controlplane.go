// Package controlplane runs a real Kubernetes control plane on loopback, as child processes: etcd,
// kube-apiserver, kube-controller-manager and kube-scheduler. It has no nodes; package kubelet adds them.
package controlplane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"k8s.io/client-go/kubernetes"

	"github.com/drydock-k8s/drydock/internal/sandbox/process"
	"github.com/drydock-k8s/drydock/internal/sandbox/programs"
)

// Options configure a control plane.
type Options struct {
	// Name is the context's name in kubeconfigs. The default is "sandbox".
	Name string
	// NoControllers leaves out the controller manager: workloads make no pods, budgets get no
	// status, and deleted namespaces stay.
	NoControllers bool
	// NoScheduler leaves out the scheduler: a pod runs only if it names its node.
	NoScheduler bool
	// NoticeDeadNodes keeps Kubernetes' own grace period, after which a node that sends no heartbeats
	// stops being Ready. Without it the node controller leaves that to the simulated kubelets.
	NoticeDeadNodes bool
	// APIServerArgs are added to the API server's flags.
	APIServerArgs []string
	// Progress is told if programs have to be installed. The default is standard error.
	Progress io.Writer
}

// ControlPlane is a running control plane. Its processes end if this process dies.
type ControlPlane struct {
	// Name is the context's name in kubeconfigs.
	Name string
	// Client acts as a cluster admin, with no rate limit.
	Client kubernetes.Interface
	// Tokens are the credentials that the API server accepts.
	Tokens Tokens
	// KubectlPath is the kubectl that matches the API server.
	KubectlPath string

	opts              Options
	dir               *process.TempDir
	paths             map[string]string
	certificate       []byte
	etcdPort, apiPort int

	mu      sync.Mutex
	running map[string]*process.Process
}

// Start starts an empty control plane and returns once its API is ready. ctx bounds only the start.
func Start(ctx context.Context, opts Options) (*ControlPlane, error) {
	paths := map[string]string{}
	for _, program := range []string{etcd, apiServer, controllerManager, scheduler, "kubectl"} {
		path, err := programs.Finder{Progress: opts.Progress}.Path(ctx, program)
		if err != nil {
			return nil, err
		}
		paths[program] = path
	}
	for attempt := 1; ; attempt++ {
		dir, err := process.NewTempDir(ctx, "cluster")
		if err != nil {
			return nil, err
		}
		cp := &ControlPlane{
			Name: cmp.Or(opts.Name, "sandbox"), KubectlPath: paths["kubectl"],
			opts: opts, dir: dir, paths: paths, running: map[string]*process.Process{},
		}
		if err = cp.start(ctx); err == nil {
			return cp, nil
		}
		err = errors.Join(err, cp.Stop())
		// Another process may have taken a port that we picked.
		if attempt == 3 || !errors.Is(err, process.ErrExited) {
			return nil, fmt.Errorf("control plane %s: %w", cp.Name, err)
		}
	}
}

func (cp *ControlPlane) start(ctx context.Context) (err error) {
	if cp.apiPort, err = process.FreePort(); err != nil {
		return err
	}
	if err := cp.writeCredentials(); err != nil {
		return err
	}
	if cp.Client, err = kubernetes.NewForConfig(cp.Config()); err != nil {
		return err
	}
	if err := cp.startEtcd(ctx); err != nil {
		return err
	}
	if err := cp.StartAPIServer(ctx); err != nil {
		return err
	}
	if err := cp.startControllers(); err != nil {
		return err
	}
	return cp.Err()
}

// Err reports the programs that ended without being asked to, with the end of their logs.
func (cp *ControlPlane) Err() error {
	cp.mu.Lock()
	defer cp.mu.Unlock()
	var errs []error
	for program, proc := range cp.running {
		select {
		case <-proc.Done():
			errs = append(errs, cp.withLog(program, fmt.Errorf("%s %w", program, process.ErrExited)))
		default:
		}
	}
	return errors.Join(errs...)
}

// Stop ends every process and deletes the cluster's data. It may be called again.
func (cp *ControlPlane) Stop() error {
	// Nothing is kept, so nothing needs a graceful shutdown.
	for _, program := range []string{scheduler, controllerManager, apiServer, etcd} {
		cp.kill(program)
	}
	return cp.dir.Remove()
}

// Kubectl returns a kubectl command that acts on this cluster as an admin.
func (cp *ControlPlane) Kubectl(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, cp.KubectlPath, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+cp.KubeconfigPath(),
		"KUBECACHEDIR="+cp.file("kubectl-cache"), "KUBERC=off")
	return cmd
}

func (cp *ControlPlane) file(name string) string { return filepath.Join(cp.dir.Path, name) }
