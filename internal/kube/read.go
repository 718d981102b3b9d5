package kube

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/drydock-k8s/drydock/internal/inventory"
)

const fewNodes = 4

// ReadNodes reads the cluster's nodes, and nothing else.
func (c *Client) ReadNodes(ctx context.Context, installation string) (*inventory.Inventory, error) {
	return read(ctx, c.nodeSource(installation))
}

// ReadNamedNodes reads at least the named nodes. It spares a large cluster the whole list where the
// names are few and all exist.
func (c *Client) ReadNamedNodes(
	ctx context.Context, installation string, names []string,
) (*inventory.Inventory, error) {
	if len(names) > fewNodes {
		return c.ReadNodes(ctx, installation)
	}
	inv := inventory.New()
	for _, name := range names {
		node, err := c.clientset.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return c.ReadNodes(ctx, installation)
		}
		inv.PutNode(trimNode(node, installation))
	}
	return inv, nil
}

// ReadAll reads all that a cache would keep, once.
func (c *Client) ReadAll(ctx context.Context, installation string) (*inventory.Inventory, error) {
	return read(ctx, c.sources(installation)...)
}

func read(ctx context.Context, sources ...source) (*inventory.Inventory, error) {
	updates := make([]update, len(sources))
	group, ctx := errgroup.WithContext(ctx)
	for i, s := range sources {
		group.Go(func() (err error) {
			updates[i], _, err = s.list(ctx)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	inv := inventory.New()
	for _, replace := range updates {
		replace(inv)
	}
	return inv, nil
}

// Look reads one node and its pods as they are now.
func (c *Client) Look(ctx context.Context, installation, name string) (*inventory.Look, error) {
	var look inventory.Look
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		node, err := c.clientset.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			look.Node = trimNode(node, installation)
		} else if !apierrors.IsNotFound(err) {
			return fmt.Errorf("read the node: %w", err)
		}
		return nil
	})
	group.Go(func() error {
		onNode := fields.OneTermEqualSelector("spec.nodeName", name).String()
		pods, err := c.clientset.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: onNode})
		if err != nil {
			return fmt.Errorf("list the node's pods: %w", err)
		}
		for i := range pods.Items {
			look.Pods = append(look.Pods, trimPod(&pods.Items[i]))
		}
		slices.SortFunc(look.Pods, inventory.ComparePods)
		return nil
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return &look, nil
}

// CheckCredentials checks that the credentials are accepted.
func (c *Client) CheckCredentials(ctx context.Context) error {
	if _, err := c.clientset.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 1}); err != nil {
		return fmt.Errorf("list nodes: %w", err)
	}
	return nil
}
