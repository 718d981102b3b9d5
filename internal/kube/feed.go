package kube

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/drydock-k8s/drydock/internal/inventory"
)

const (
	pageSize    = 500
	pageTimeout = 30 * time.Second
	// A watch is renewed after watchLife to twice that. One that ends within shortWatch never worked:
	// client-go answers a dropped connection with an empty watch instead of an error.
	watchLife  = 5 * time.Minute
	shortWatch = time.Second
)

var errWatchEnded = errors.New("the watch ended at once")

// update changes an inventory, and says what has changed.
type update func(*inventory.Inventory) Change

// source is one kind of object in an inventory.
type source interface {
	name() string
	// list reads all the objects. It returns the version to watch from, which is empty if an optional
	// source is forbidden.
	list(ctx context.Context) (update, string, error)
	// follow applies changes until the watch can no longer be resumed. It returns nil if an optional source is
	// forbidden.
	follow(ctx context.Context, from string, apply func(update)) error
}

// feed is a source of objects O, listed as L and kept as T. It stands in for client-go's reflector,
// which keeps a whole untrimmed list in memory and does not say when it has fallen behind.
type feed[L runtime.Object, O metav1.Object, T any] struct {
	resource string
	client   resourceClient[L]
	trim     func(O) T
	replace  func(*inventory.Inventory, []T)
	put      func(*inventory.Inventory, T) Change
	remove   func(*inventory.Inventory, T) Change
	// without is set on an optional source, and records that it may not be read, or that the cluster is too old for it.
	without func(*inventory.Inventory)
}

func (f *feed[L, O, T]) name() string { return f.resource }

func (f *feed[L, O, T]) list(ctx context.Context) (update, string, error) {
	var items []T
	options := metav1.ListOptions{Limit: pageSize}
	for {
		page, err := f.page(ctx, options, &items)
		if (apierrors.IsForbidden(err) || apierrors.IsNotFound(err)) && f.without != nil {
			return func(inv *inventory.Inventory) Change { f.without(inv); return Change{} }, "", nil
		}
		if err != nil {
			return nil, "", fmt.Errorf("list %s: %w", f.resource, err)
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return func(inv *inventory.Inventory) Change {
				f.replace(inv, items)
				return Change{Nodes: true, Workloads: true}
			}, page.GetResourceVersion(), nil
		}
	}
}

func (f *feed[L, O, T]) page(
	ctx context.Context, options metav1.ListOptions, items *[]T,
) (metav1.ListInterface, error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	page, err := f.client.List(ctx, options)
	if err != nil {
		return nil, err
	}
	err = meta.EachListItem(page, func(item runtime.Object) error {
		object, ok := item.(O)
		if !ok {
			return fmt.Errorf("the list holds a %T", item)
		}
		*items = append(*items, f.trim(object))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return meta.ListAccessor(page)
}

func (f *feed[L, O, T]) follow(ctx context.Context, from string, apply func(update)) error {
	for {
		began := time.Now()
		if err := f.watchOnce(ctx, &from, apply); err != nil {
			if apierrors.IsForbidden(err) && f.without != nil {
				// The list was allowed, and would go stale.
				apply(func(inv *inventory.Inventory) Change { f.without(inv); return Change{Workloads: true} })
				return nil
			}
			return fmt.Errorf("watch %s: %w", f.resource, err)
		}
		if time.Since(began) < shortWatch {
			return fmt.Errorf("watch %s: %w", f.resource, errWatchEnded)
		}
	}
}

func (f *feed[L, O, T]) watchOnce(ctx context.Context, from *string, apply func(update)) error {
	life := watchLife + rand.N(watchLife)
	ctx, cancel := context.WithTimeout(ctx, life+pageTimeout)
	defer cancel()
	watcher, err := f.client.Watch(ctx, metav1.ListOptions{
		ResourceVersion: *from, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(life.Seconds())),
	})
	if err != nil {
		return err
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		object, ok := event.Object.(O)
		if !ok {
			return apierrors.FromObject(event.Object)
		}
		*from = object.GetResourceVersion()
		if event.Type == watch.Bookmark {
			continue
		}
		item, change := f.trim(object), f.put
		if event.Type == watch.Deleted {
			change = f.remove
		}
		apply(func(inv *inventory.Inventory) Change { return change(inv, item) })
	}
	return ctx.Err()
}
