package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drydock-k8s/drydock/internal/inventory"
)

type object = map[string]any

// guardedBy is metadata that makes a patch fail unless the object is still the one that was read.
func guardedBy(uid, resourceVersion string) object {
	return object{"uid": uid, "resourceVersion": resourceVersion}
}

func nodeGuard(node *inventory.Node) object {
	return guardedBy(node.UID, strconv.FormatUint(node.Version, 10))
}

// PatchNode changes a node that is still exactly as given, and returns it as it is afterwards. It is
// a merge patch, since an apply would create a node that had gone.
func (c *Client) PatchNode(
	ctx context.Context, installation string, node *inventory.Node, patch inventory.NodePatch,
) (*inventory.Node, error) {
	metadata, spec := nodeGuard(node), object{}
	if len(patch.Labels) > 0 {
		metadata["labels"] = patch.Labels
	}
	if len(patch.Annotations) > 0 {
		metadata["annotations"] = patch.Annotations
	}
	if patch.Unschedulable != nil {
		spec["unschedulable"] = *patch.Unschedulable
	}
	if patch.Taints != nil {
		spec["taints"] = *patch.Taints
	}
	options := metav1.PatchOptions{FieldManager: FieldManager(installation)}
	return c.writeNode(ctx, installation, node.Name, types.MergePatchType, object{"metadata": metadata, "spec": spec},
		options)
}

// SetConditions writes lifecycle conditions to a node that is still exactly as given. The caller has
// checked whose they are on that very version, which is what makes forcing the apply safe.
func (c *Client) SetConditions(
	ctx context.Context, installation string, node *inventory.Node, changes []inventory.Condition,
) (*inventory.Node, error) {
	var conditions []object
	for i := range changes {
		conditions = append(conditions, conditionFields(&changes[i]))
	}
	// An apply removes whatever its manager owned and now leaves out, even from a condition whose
	// status another writer has taken over. So all that we own is sent again as it is.
	for i := range node.Conditions {
		kept := &node.Conditions[i]
		if len(kept.OurFields) > 0 &&
			!slices.ContainsFunc(changes, func(change inventory.Condition) bool { return change.Type == kept.Type }) {
			fields := conditionFields(kept)
			maps.DeleteFunc(fields, func(name string, _ any) bool {
				return name != "type" && !slices.Contains(kept.OurFields, name)
			})
			conditions = append(conditions, fields)
		}
	}
	metadata := nodeGuard(node)
	metadata["name"] = node.Name
	body := object{"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": object{"conditions": conditions}}
	options := metav1.PatchOptions{FieldManager: FieldManager(installation), Force: new(true)}
	return c.writeNode(ctx, installation, node.Name, types.ApplyPatchType, body, options, "status")
}

func conditionFields(c *inventory.Condition) object {
	// Nothing beats here, but kubectl would show a missing heartbeat as the year 1.
	since := metav1.NewTime(c.Since)
	return object{
		"type": c.Type, "status": c.Status, "reason": c.Reason, "message": c.Stamp.AddTo(c.Message),
		"lastTransitionTime": since, "lastHeartbeatTime": since,
	}
}

func (c *Client) writeNode(
	ctx context.Context, installation, name string, kind types.PatchType, body object, options metav1.PatchOptions,
	subresources ...string,
) (*inventory.Node, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, fmt.Errorf("encode the patch: %w", err)
	}
	node, err := c.clientset.CoreV1().Nodes().Patch(ctx, name, kind, data, options, subresources...)
	if err != nil {
		return nil, outdatedOr(err)
	}
	return trimNode(node, installation), nil
}

// outdatedOr turns the answers to a failed guard into inventory.ErrOutdated. A wrong UID is reported
// as an attempt to change it.
func outdatedOr(err error) error {
	cause, invalid := apierrors.StatusCause(err, metav1.CauseTypeFieldValueInvalid)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) || invalid && cause.Field == "metadata.uid" {
		return inventory.ErrOutdated
	}
	return err
}
