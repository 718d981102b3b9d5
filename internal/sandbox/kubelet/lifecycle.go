package kubelet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
)

type machine struct {
	node Node
	// off is when its kubelet stopped, or zero while that runs.
	off time.Time
	// unready means that the cluster has been told that it is not Ready.
	unready bool
	// booting lasts until it is Ready with a new boot ID, and booted is when that last was.
	booting bool
	booted  time.Time
}

// Register adds Ready nodes to the cluster.
func (f *Fleet) Register(ctx context.Context, nodes ...Node) error {
	for _, node := range nodes {
		if err := f.register(ctx, machine{node: node}); err != nil {
			return fmt.Errorf("register node %s: %w", node.Name, err)
		}
	}
	return nil
}

func (f *Fleet) register(ctx context.Context, m machine) error {
	h := f.host(m.node.Name)
	h.changing.Lock()
	defer h.changing.Unlock()
	if _, err := f.client.CoreV1().Nodes().Create(ctx, m.node.object(f.version),
		metav1.CreateOptions{FieldManager: fieldManager}); err != nil {
		return err
	}
	f.setMachine(m)
	return f.renew(ctx, m)
}

// PowerOff stops a node without a word. It and its pods keep their statuses for the grace period of 50 s.
func (f *Fleet) PowerOff(name string) error {
	return f.change(name, func(m machine) error {
		m.off = cmp.Or(m.off, time.Now())
		f.setMachine(m)
		f.beats.Add(name)
		return nil
	})
}

// Kill is PowerOff with the grace period already over: the node's Ready condition becomes Unknown, its
// pods are no longer ready, and none of them starts or stops.
func (f *Fleet) Kill(ctx context.Context, name string) error {
	return f.change(name, func(m machine) error {
		m.off = time.Now().Add(-gracePeriod)
		return f.report(ctx, m, readyCondition(false), nil)
	})
}

// ShutDown makes a node report a graceful shutdown, in a real kubelet's words. It goes on renewing its Lease.
func (f *Fleet) ShutDown(ctx context.Context, name string) error {
	return f.change(name, func(m machine) error { return f.report(ctx, m, notReady("node is shutting down"), nil) })
}

// Revive makes a killed node Ready again, with the same boot ID, as after a network fault.
func (f *Fleet) Revive(ctx context.Context, name string) error {
	return f.change(name, func(m machine) error {
		m.off = time.Time{}
		return errors.Join(f.renew(ctx, m), f.report(ctx, m, readyCondition(true), nil))
	})
}

// Boot starts a node as a real one starts. It renews its Lease, shows a new boot ID and any versions
// given, and turns Ready. Only later does it start its pods again.
func (f *Fleet) Boot(ctx context.Context, name string, versions Versions) error {
	return f.change(name, func(m machine) error {
		m.off, m.booting = time.Time{}, true
		err := errors.Join(f.renew(ctx, m), f.report(ctx, m,
			notReady("container runtime status check may not have completed yet"), func(info *corev1.NodeSystemInfo) {
				info.BootID = newID()
				versions.applyTo(info)
			}), f.report(ctx, m, readyCondition(true), nil))
		m.booting, m.unready, m.booted = false, false, time.Now()
		f.setMachine(m)
		return err
	})
}

// Delete removes a node, if it is still there. As in any cluster, its pods stay until the
// controller manager collects them, which takes about a minute.
func (f *Fleet) Delete(ctx context.Context, name string) error {
	return f.change(name, func(m machine) error {
		m.off, m.unready = time.Now(), true
		f.setMachine(m)
		err := f.client.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("delete node %s: %w", name, err)
		}
		return nil
	})
}

// Reregister replaces a node, deleted or not, with a new one as it was first described. As after a
// reimage, it has a new UID and boot ID, and none of the marks that were put on the old one.
func (f *Fleet) Reregister(ctx context.Context, name string) error {
	m, err := f.machine(name)
	if err != nil {
		return err
	}
	if err := f.Delete(ctx, name); err != nil {
		return err
	}
	return f.Register(ctx, m.node)
}

// change keeps apart the things that happen to one machine.
func (f *Fleet) change(name string, do func(machine) error) error {
	h := f.host(name)
	h.changing.Lock()
	defer h.changing.Unlock()
	m, err := f.machine(name)
	if err != nil {
		return err
	}
	return do(m)
}

// report stores the machine, and writes its node's Ready condition. edit may be nil.
func (f *Fleet) report(
	ctx context.Context, m machine, ready corev1.NodeCondition, edit func(*corev1.NodeSystemInfo),
) error {
	name := m.node.Name
	m.unready = ready.Status != corev1.ConditionTrue
	f.setMachine(m)

	nodes := f.client.CoreV1().Nodes()
	err := retry.RetryOnConflict(wait.Backoff{Steps: 100, Duration: 10 * time.Millisecond, Jitter: 1}, func() error {
		node, err := nodes.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if edit != nil {
			edit(&node.Status.NodeInfo)
		}
		for i, c := range node.Status.Conditions {
			if c.Type == ready.Type && (c.Status != ready.Status || c.Message != ready.Message) {
				node.Status.Conditions[i] = ready
			}
		}
		_, err = nodes.UpdateStatus(ctx, node, metav1.UpdateOptions{FieldManager: fieldManager})
		return err
	})
	if err != nil {
		return fmt.Errorf("update node %s: %w", name, err)
	}
	return nil
}

func (f *Fleet) machine(name string) (machine, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	m, ok := f.nodes[name]
	if !ok {
		return m, fmt.Errorf("node %s was never registered by this fleet", name)
	}
	return m, nil
}

func (f *Fleet) setMachine(m machine) {
	f.mu.Lock()
	f.nodes[m.node.Name] = m
	f.mu.Unlock()

	// The only error is for an index that does not exist.
	keys, _ := f.pods.GetIndexer().IndexKeys(byNode, m.node.Name)
	for _, key := range keys {
		f.queue.Add(key)
	}
}
