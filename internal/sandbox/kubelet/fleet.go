// Package kubelet simulates the kubelets of a cluster: it registers nodes, and starts and stops
// the pods bound to them after a delay, without running anything.
//
// All nodes share one watch of pods. The fleet also plays the node controller's part in noticing a
// silent node, so that a busy machine never loses one by accident.
package kubelet

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

const (
	fieldManager = "kubelet"
	byNode       = "node"
	// workers is enough that the pods of a full node stop side by side.
	workers = 16
)

// Options give the delays of pods that have no annotation of their own.
type Options struct {
	// StartDelay is the time from binding to Running and Ready.
	StartDelay time.Duration
	// StopDelay is the time from deletion to removal.
	StopDelay time.Duration
}

// Fleet is the simulated kubelets of one cluster. It leaves nodes that it did not register alone.
type Fleet struct {
	client  kubernetes.Interface
	opts    Options
	version string
	pods    cache.SharedIndexInformer
	queue   workqueue.TypedRateLimitingInterface[string]
	// beats has the nodes whose Lease is due, or whose silence is due to be noticed.
	beats workqueue.TypedDelayingInterface[string]
	// running ends with Stop.
	running context.Context
	cancel  context.CancelFunc
	wg      sync.WaitGroup

	mu     sync.Mutex
	nodes  map[string]machine
	hosts  map[string]*host
	clocks map[types.UID]podClock
}

// Start starts a fleet with no nodes. ctx bounds only the start.
func Start(ctx context.Context, client kubernetes.Interface, opts Options) (*Fleet, error) {
	version, err := client.Discovery().ServerVersion()
	if err != nil {
		return nil, fmt.Errorf("kubelet: %w", err)
	}
	bound := cache.NewListWatchFromClient(client.CoreV1().RESTClient(), "pods",
		metav1.NamespaceAll, fields.OneTermNotEqualSelector("spec.nodeName", ""))
	f := &Fleet{
		client: client, opts: opts, version: version.GitVersion,
		pods: cache.NewSharedIndexInformer(bound, &corev1.Pod{}, 0, cache.Indexers{byNode: nodeOf}),
		queue: workqueue.NewTypedRateLimitingQueue(
			workqueue.NewTypedItemExponentialFailureRateLimiter[string](10*time.Millisecond, time.Second)),
		beats:  workqueue.NewTypedDelayingQueue[string](),
		nodes:  map[string]machine{},
		hosts:  map[string]*host{},
		clocks: map[types.UID]podClock{},
	}
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	f.running, f.cancel = running, cancel
	_, err = f.pods.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    f.enqueue,
		UpdateFunc: func(_, pod any) { f.enqueue(pod) },
		DeleteFunc: f.forget,
	})
	if err != nil {
		f.Stop()
		return nil, fmt.Errorf("kubelet: %w", err)
	}
	f.wg.Go(func() { f.pods.RunWithContext(running) })
	f.wg.Go(func() { f.keepBeating(running) })
	for range workers {
		f.wg.Go(func() { f.work(running) })
	}
	if !cache.WaitForCacheSync(ctx.Done(), f.pods.HasSynced) {
		f.Stop()
		return nil, fmt.Errorf("kubelet: watch pods: %w", ctx.Err())
	}
	return f, nil
}

// Stop ends the simulation, and leaves the cluster as it is. It may be called again.
func (f *Fleet) Stop() {
	f.cancel()
	f.queue.ShutDown()
	f.beats.ShutDown()
	f.wg.Wait()
}

func (f *Fleet) work(ctx context.Context) {
	for {
		key, shutdown := f.queue.Get()
		if shutdown {
			return
		}
		err := f.syncPod(ctx, key)
		switch {
		// After these the watch brings a newer version of the pod, or its end.
		case err == nil, apierrors.IsConflict(err), apierrors.IsNotFound(err), ctx.Err() != nil:
			f.queue.Forget(key)
		default:
			if f.queue.NumRequeues(key) == 10 {
				slog.WarnContext(ctx, "simulated kubelet keeps failing to update a pod", "pod", key, "error", err)
			}
			f.queue.AddRateLimited(key)
		}
		f.queue.Done(key)
	}
}

func (f *Fleet) enqueue(pod any) {
	if key, err := cache.MetaNamespaceKeyFunc(pod); err == nil {
		f.queue.Add(key)
	}
}

func (f *Fleet) forget(object any) {
	if tombstone, ok := object.(cache.DeletedFinalStateUnknown); ok {
		object = tombstone.Obj
	}
	if pod, ok := object.(*corev1.Pod); ok {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.clocks, pod.UID)
	}
}

func nodeOf(object any) ([]string, error) {
	pod, ok := object.(*corev1.Pod)
	if !ok {
		return nil, fmt.Errorf("%T is not a pod", object)
	}
	return []string{pod.Spec.NodeName}, nil
}
