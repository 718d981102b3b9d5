package kube

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/drydock-k8s/drydock/internal/inventory"
)

const (
	firstRelist = 250 * time.Millisecond
	lastRelist  = 5 * time.Second
	// forbiddenRelist is how often an optional source that may not be read is tried again.
	forbiddenRelist = 30 * time.Second
)

// ErrSyncing means that the cache is reading the cluster, and nothing has gone wrong.
var ErrSyncing = errors.New("the cluster is being read")

// Change says what one change to the cache was about.
type Change struct {
	// Nodes is set for a change to a node or to what should run on nodes, and when the cache becomes stale or fresh.
	Nodes bool
	// Workloads is set for any other change. Node and Namespace then say where, if it has a place.
	Workloads       bool
	Node, Namespace string
}

// Cache keeps an inventory of one cluster up to date.
type Cache struct {
	client       *Client
	installation string
	changed      func(Change)

	mutex     sync.Mutex
	inventory *inventory.Inventory
	// stale has the reason for each source that cannot be trusted.
	stale map[string]error
}

// NewCache prepares a cache. changed is called after each change, and must not block.
func (c *Client) NewCache(installation string, changed func(Change)) *Cache {
	cache := &Cache{
		client: c, installation: installation, changed: changed, inventory: inventory.New(), stale: map[string]error{},
	}
	for _, s := range c.sources(installation) {
		cache.stale[s.name()] = ErrSyncing
	}
	return cache
}

// Run fills the cache and follows the cluster until ctx ends.
func (c *Cache) Run(ctx context.Context) {
	var wg sync.WaitGroup
	for _, s := range c.client.sources(c.installation) {
		wg.Go(func() { c.keepUp(ctx, s) })
	}
	wg.Wait()
}

// Read calls use with the inventory, which stays still meanwhile. While any part of the cache is
// known to be stale, use gets nil and the reason instead.
func (c *Cache) Read(use func(*inventory.Inventory, error)) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var stale error
	for _, name := range slices.Sorted(maps.Keys(c.stale)) {
		if stale == nil || errors.Is(stale, ErrSyncing) {
			stale = c.stale[name]
		}
	}
	if stale != nil {
		use(nil, stale)
	} else {
		use(c.inventory, nil)
	}
}

// Learn takes in a node from a direct answer, ahead of the watch. Only the watch adds a node, or a
// late answer could bring back one that has been deleted.
func (c *Cache) Learn(node *inventory.Node) {
	c.apply(func(inv *inventory.Inventory) Change {
		if old := inv.Nodes[node.Name]; old == nil || old.UID != node.UID {
			return Change{}
		}
		return putNode(inv, node)
	})
}

func (c *Cache) apply(u update) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if change := u(c.inventory); change.Nodes || change.Workloads {
		c.changed(change)
	}
}

func (c *Cache) keepUp(ctx context.Context, s source) {
	delay := firstRelist
	for ctx.Err() == nil {
		began := time.Now()
		err := c.sync(ctx, s)
		if time.Since(began) > lastRelist {
			delay = firstRelist
		}
		wait := forbiddenRelist
		if err != nil {
			if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
				err = ErrSyncing
			}
			c.apply(func(*inventory.Inventory) Change {
				c.stale[s.name()] = err
				return Change{Nodes: true}
			})
			wait, delay = delay, min(2*delay, lastRelist)
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
}

// sync lists a source and then follows it. It returns nil only for an optional source that is forbidden.
func (c *Cache) sync(ctx context.Context, s source) error {
	replace, from, err := s.list(ctx)
	if err != nil {
		return err
	}
	c.apply(func(inv *inventory.Inventory) Change {
		change := replace(inv)
		if _, was := c.stale[s.name()]; was {
			change.Nodes = true
		}
		delete(c.stale, s.name())
		return change
	})
	if from == "" {
		return nil
	}
	return s.follow(ctx, from, c.apply)
}
