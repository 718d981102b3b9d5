package clusterapi

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

// GroupVersion is the API that a management cluster has to serve.
const GroupVersion = "cluster.x-k8s.io/v1beta2"

// fields is part of a JSON merge patch, in which nil removes a key.
type fields = map[string]any

// client reads and writes a management cluster. A write that goes through returns errWrote.
type client struct {
	api dynamic.Interface
	// written means that a write has been tried, whatever came of it.
	written bool
}

func (c *client) of(kind, namespace string) dynamic.ResourceInterface {
	version := schema.FromAPIVersionAndKind(GroupVersion, kind).GroupVersion()
	return c.api.Resource(version.WithResource(strings.ToLower(kind) + "s")).Namespace(namespace)
}

func (c *client) list(ctx context.Context, kind, namespace string, options metav1.ListOptions) ([]*object, error) {
	list, err := c.of(kind, namespace).List(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("list Cluster API's %ss: %w", kind, err)
	}
	objects := make([]*object, len(list.Items))
	for i, item := range list.Items {
		objects[i] = &object{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, objects[i]); err != nil {
			return nil, fmt.Errorf("read %s %s: %w", kind, item.GetName(), err)
		}
		objects[i].ManagedFields = nil
	}
	return objects, nil
}

// patch is refused if the object has changed since it was read. spec may be nil.
func (c *client) patch(ctx context.Context, o *object, annotations, spec fields) error {
	metadata := fields{}
	change := fields{"metadata": metadata}
	if o.ResourceVersion != "" {
		metadata["resourceVersion"] = o.ResourceVersion
	}
	if annotations != nil {
		metadata["annotations"] = annotations
	}
	if spec != nil {
		change["spec"] = spec
	}
	body, err := json.Marshal(change)
	if err != nil {
		return err
	}
	_, err = c.of(o.Kind, o.Namespace).Patch(ctx, o.Name, types.MergePatchType, body, metav1.PatchOptions{})
	return c.wrote(err)
}

func (c *client) delete(ctx context.Context, o *object) error {
	guard := &metav1.Preconditions{UID: &o.UID, ResourceVersion: &o.ResourceVersion}
	return c.wrote(c.of(o.Kind, o.Namespace).Delete(ctx, o.Name, metav1.DeleteOptions{Preconditions: guard}))
}

func (c *client) wrote(err error) error {
	if c.written = true; err != nil {
		return err
	}
	return errWrote
}
