package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/pager"
	"k8s.io/client-go/util/retry"

	"github.com/drydock-k8s/drydock/internal/inventory"
)

// MarkedNode is what one installation has left on one node.
type MarkedNode struct {
	// Installation is empty for a claim that cannot be read.
	Installation string
	Node         *inventory.Node
}

// Claim returns the installation's claim, or nil.
func (m MarkedNode) Claim() *inventory.Claim {
	if claim := m.Node.Claim; claim != nil && claim.Installation == m.Installation {
		return claim
	}
	return nil
}

// Asserted returns the installation's conditions that are not False.
func (m MarkedNode) Asserted() []inventory.Condition {
	return slices.DeleteFunc(slices.Clone(m.Node.Conditions), func(c inventory.Condition) bool {
		return c.Writer != "" || c.Status == corev1.ConditionFalse
	})
}

// Steered reports whether the node has the installation's steering taint.
func (m MarkedNode) Steered() bool { return m.Node.Steer(m.Installation, false) != nil }

// MayBeAtWork reports whether an action has started on the node and is not known to have ended.
func (m MarkedNode) MayBeAtWork() bool {
	c := m.Node.Condition(inventory.MaintenanceInProgress)
	return m.Claim() != nil && c != nil && c.Status != corev1.ConditionFalse
}

// MarkedNodes finds the marks of every installation, and also returns the names of all nodes.
func (c *Client) MarkedNodes(ctx context.Context) (marked []MarkedNode, names []string, err error) {
	nodes := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return c.clientset.CoreV1().Nodes().List(ctx, options)
	})
	err = nodes.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		node, ok := item.(*corev1.Node)
		if !ok {
			return fmt.Errorf("the list holds a %T", item)
		}
		names = append(names, node.Name)
		for _, installation := range installationsOn(node) {
			m := MarkedNode{installation, trimNode(node, installation)}
			if m.Claim() != nil || m.Steered() || len(m.Asserted()) > 0 {
				marked = append(marked, m)
			}
		}
		return nil
	})
	if err != nil {
		return nil, nil, fmt.Errorf("list nodes: %w", err)
	}
	return marked, names, nil
}

func installationsOn(node *corev1.Node) (found []string) {
	if text, claimed := node.Annotations[inventory.ClaimAnnotation]; claimed {
		found = append(found, inventory.ParseClaim(text).Installation)
	}
	for _, taint := range node.Spec.Taints {
		if taint.Key == inventory.SteeringTaint {
			found = append(found, taint.Value)
		}
	}
	for _, entry := range node.ManagedFields {
		if installation, ours := strings.CutPrefix(entry.Manager, FieldManager("")); ours {
			found = append(found, installation)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// GiveBack undoes the marks that were listed. It refuses a node that has been claimed, or has begun
// its action, since then: nobody has agreed to that.
func (c *Client) GiveBack(ctx context.Context, listed MarkedNode) error {
	return whileOutdated(func() error {
		live, err := c.clientset.CoreV1().Nodes().Get(ctx, listed.Node.Name, metav1.GetOptions{})
		if err != nil {
			return unlessGone(err)
		}
		now := MarkedNode{listed.Installation, trimNode(live, listed.Installation)}
		claim, was := now.Claim(), listed.Claim()
		if now.Node.UID != listed.Node.UID || claim != nil && (was == nil || !claim.Since.Equal(was.Since)) ||
			now.MayBeAtWork() && !listed.MayBeAtWork() {
			return errors.New("it has moved on since it was listed, so its installation seems to be running")
		}
		return c.unmark(ctx, now)
	})
}

// Restore undoes a replacement that was listed.
func (c *Client) Restore(ctx context.Context, listed MarkedWorkload) error {
	return whileOutdated(func() error { return c.UndoReplacement(ctx, listed.Installation, listed.Replacement) })
}

// whileOutdated repeats a read and its write. Giving a node back sets its controllers writing too.
func whileOutdated(try func() error) error {
	pauses := wait.Backoff{Steps: 10, Duration: 10 * time.Millisecond, Factor: 1.7, Jitter: 0.5}
	return retry.OnError(pauses, func(err error) bool { return errors.Is(err, inventory.ErrOutdated) }, try)
}

// unmark clears the conditions first, so that a schedulable node never says that it is drained.
func (c *Client) unmark(ctx context.Context, m MarkedNode) (err error) {
	if changes := m.Asserted(); len(changes) > 0 {
		for i := range changes {
			changes[i] = inventory.Condition{
				Type: changes[i].Type, Status: corev1.ConditionFalse, Since: time.Now(),
				// After a restore, the stamp is what keeps the action from running again.
				Stamp:  changes[i].Stamp,
				Reason: "NodeReleased", Message: "The node was given back with drydock release.",
			}
		}
		if m.Node, err = c.SetConditions(ctx, m.Installation, m.Node, changes); err != nil {
			return err
		}
	}
	var patch inventory.NodePatch
	if m.Claim() != nil {
		patch = m.Node.Unclaim()
	}
	if patch.Taints = m.Node.Steer(m.Installation, false); !patch.Empty() {
		_, err = c.PatchNode(ctx, m.Installation, m.Node, patch)
	}
	return err
}
