package harness

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/internal/sandbox"
	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

// startTimeout allows for installing the programs.
const startTimeout = 15 * time.Minute

// quickPods are fast, yet slow enough that a step taken too early finds a pod still there.
var quickPods = kubelet.Options{StartDelay: 100 * time.Millisecond, StopDelay: 200 * time.Millisecond}

// Cluster is a real control plane with simulated kubelets. Its Name is its ID in Drydock.
type Cluster struct {
	*sandbox.Cluster
	shippedToken string
}

// ClusterOptions configure a cluster of a test's own.
type ClusterOptions struct {
	controlplane.Options
	// Pods defaults to 100 ms to start and 200 ms to stop.
	Pods kubelet.Options
	// BaseRoleOnly leaves out the optional roles of deployments/rbac.
	BaseRoleOnly bool
}

// SharedCluster returns the cluster of this name that all tests share, starting it on first use.
// [NewPool] uses "east"; a test of two clusters adds "west". Tests must keep to their own pools.
func SharedCluster(t testing.TB, name string) *Cluster {
	t.Helper()
	sharedClusters.Lock()
	start, ok := sharedClusters.byName[name]
	if !ok {
		start = sync.OnceValues(func() (*Cluster, error) {
			c, err := StartCluster(ClusterOptions{Options: controlplane.Options{Name: name}})
			if err == nil {
				onExit(func() error { return errors.Join(c.Err(), c.Stop()) })
				// Work on a cluster as a whole leaves a note on its first node by name, which must be no test's.
				err = c.Kubelets.Register(context.Background(), kubelet.Node{
					Name: "bystander", NoLease: true,
					Taints: []corev1.Taint{{Key: "bystander", Effect: corev1.TaintEffectNoSchedule}},
				})
			}
			return c, err
		})
		sharedClusters.byName[name] = start
	}
	sharedClusters.Unlock()
	c, err := start()
	Must(t, err)
	return c
}

var sharedClusters = struct {
	sync.Mutex
	byName map[string]func() (*Cluster, error)
}{byName: map[string]func() (*Cluster, error){}}

// NewCluster starts a cluster for one test. That costs seconds of CPU, so it is for tests that
// select all nodes, change permissions or stop the API server.
func NewCluster(t testing.TB, opts ClusterOptions) *Cluster {
	t.Helper()
	c, err := StartCluster(opts)
	Must(t, err)
	t.Cleanup(func() { Must(t, errors.Join(c.Err(), c.Stop())) })
	return c
}

// StartCluster starts a cluster that the caller must stop.
func StartCluster(opts ClusterOptions) (*Cluster, error) {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	c, err := sandbox.StartCluster(ctx, opts.Options, cmp.Or(opts.Pods, quickPods))
	if err != nil {
		return nil, err
	}
	cluster := &Cluster{Cluster: c}
	if err := cluster.installRoles(ctx, opts.BaseRoleOnly); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return cluster, nil
}

// Admin returns a kubeconfig entry that may do anything.
func (c *Cluster) Admin() controlplane.Context { return c.Context(c.Tokens.Admin) }

// Limited returns a kubeconfig entry that may do only what Grant gave it.
func (c *Cluster) Limited() controlplane.Context { return c.Context(c.Tokens.Drydock) }

// Revision returns the revision of the cluster's latest write.
func (c *Cluster) Revision(ctx context.Context) (int64, error) {
	list, err := c.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(list.ResourceVersion, 10, 64)
}

// NewReceiver starts a receiver that notes this cluster's revision at each call.
func (c *Cluster) NewReceiver(t testing.TB) *Receiver { return newReceiver(t, c.Revision) }

// Kubeconfig writes a kubeconfig for the test, and returns its path.
func Kubeconfig(t testing.TB, contexts ...controlplane.Context) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	Must(t, controlplane.WriteKubeconfig(path, contexts...))
	return path
}
