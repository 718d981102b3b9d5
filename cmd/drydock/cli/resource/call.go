package resource

import (
	"context"
	"fmt"
	"io"
	"path"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/proto/schema"
)

const pageSize = 1000

// API calls the standard methods of any kind.
type API struct {
	Conn *grpc.ClientConn
	// DryRun has the service check each change and store nothing.
	DryRun bool
	// Notes, if set, is told when a list is out of date.
	Notes io.Writer
}

// Query narrows a list. Without a Parent, a kind that has one is listed below each in turn.
type Query struct {
	Parent, Filter, OrderBy string
	// Limit is the most to return, or 0 for all.
	Limit int
}

// Call invokes any unary method.
func (a API) Call(
	ctx context.Context, method protoreflect.MethodDescriptor, request proto.Message,
) (proto.Message, error) {
	reads := strings.HasPrefix(string(method.Name()), "Get") || strings.HasPrefix(string(method.Name()), "List")
	if a.DryRun && !reads && !schema.Set(request, "validate_only", true) {
		return nil, client.Exit(client.ExitInvalid, "%s has no dry run", method.Name())
	}
	reply := schema.New(method.Output())
	return reply, a.Conn.Invoke(ctx, fmt.Sprintf("/%s/%s", method.Parent().FullName(), method.Name()), request, reply)
}

func (k *Kind) request(method protoreflect.MethodDescriptor, done string) (proto.Message, error) {
	if method == nil {
		return nil, client.Exit(client.ExitInvalid, "%s cannot be %s", k.Plural, done)
	}
	return schema.New(method.Input()), nil
}

// Get returns one resource. A kind that can only be listed is looked for in its list.
func (a API) Get(ctx context.Context, kind *Kind, name string) (proto.Message, error) {
	if kind.Getter != nil {
		request := schema.New(kind.Getter.Input())
		schema.Set(request, "name", name)
		return a.Call(ctx, kind.Getter, request)
	}
	items, err := a.List(ctx, kind, Query{Parent: parentOf(name)})
	for _, item := range items {
		if schema.Text(item, "name") == name {
			return item, nil
		}
	}
	if err == nil {
		err = client.Exit(client.ExitNotFound, "%s does not exist", name)
	}
	return nil, err
}

func parentOf(name string) string { return strings.TrimPrefix(path.Dir(path.Dir(name)), ".") }

// List reads every page.
func (a API) List(ctx context.Context, kind *Kind, q Query) (items []proto.Message, err error) {
	if kind.Parent != nil && q.Parent == "" {
		return a.listBelowAll(ctx, kind, q)
	}
	request, err := kind.request(kind.Lister, "listed")
	if err != nil {
		return nil, err
	}
	for field, value := range map[protoreflect.Name]string{
		"parent": q.Parent, "filter": q.Filter, "order_by": q.OrderBy,
	} {
		if value != "" && !schema.Set(request, field, value) {
			return nil, client.Exit(client.ExitInvalid, "lists of %s take no --%s",
				kind.Plural, strings.ReplaceAll(string(field), "_", "-"))
		}
	}
	if schema.Set(request, "page_size", int32(pageSize)); q.Limit > 0 {
		schema.Set(request, "page_size", int32(min(q.Limit, pageSize)))
	}
	for {
		reply, err := a.Call(ctx, kind.Lister, request)
		if err != nil {
			return nil, err
		}
		aged, ok := reply.(interface{ GetStale() bool })
		if ok && aged.GetStale() && a.Notes != nil && len(items) == 0 {
			fmt.Fprintf(a.Notes, "Warning: the %s of %s may be out of date; see drydock describe %[2]s\n",
				kind.Plural, q.Parent)
		}
		if fleet, ok := reply.(interface{ GetStaleClusters() []string }); ok && a.Notes != nil && len(items) == 0 {
			for _, cluster := range fleet.GetStaleClusters() {
				fmt.Fprintf(a.Notes, "Warning: the %s of clusters/%s may be out of date\n", kind.Plural, cluster)
			}
		}
		page := reply.ProtoReflect().Get(fieldOfType(kind.Lister.Output(), kind.Message)).List()
		for i := range page.Len() {
			items = append(items, page.Get(i).Message().Interface())
		}
		if q.Limit > 0 && len(items) >= q.Limit {
			return items[:q.Limit], nil
		}
		if next := schema.Text(reply, "next_page_token"); next == "" || !schema.Set(request, "page_token", next) {
			return items, nil
		}
	}
}

func (a API) listBelowAll(ctx context.Context, kind *Kind, q Query) (items []proto.Message, err error) {
	if !kind.Named() {
		return nil, client.Exit(client.ExitInvalid, "say which %s: drydock get %s %s",
			kind.Parent.Singular, kind.Plural, kind.Parent.Placeholder())
	}
	parents, err := a.List(ctx, kind.Parent, Query{})
	for _, parent := range parents {
		q.Parent = schema.Text(parent, "name")
		below, err := a.List(ctx, kind, q)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", q.Parent, err)
		}
		if items = append(items, below...); q.Limit > 0 && len(items) >= q.Limit {
			return items[:q.Limit], nil
		}
	}
	return items, err
}

func fieldOfType(in, message protoreflect.MessageDescriptor) protoreflect.FieldDescriptor {
	for _, field := range schema.Fields(in) {
		if field.Message() == message {
			return field
		}
	}
	panic(fmt.Sprintf("%s holds no %s", in.Name(), message.Name()))
}

// Create creates a resource under the name that it has. Without one, the service may choose.
func (a API) Create(ctx context.Context, kind *Kind, item proto.Message) (proto.Message, error) {
	request, err := kind.request(kind.Creator, "created")
	if err != nil {
		return nil, err
	}
	field := fieldOfType(kind.Creator.Input(), kind.Message).Name()
	item = proto.Clone(item)
	if name := schema.Text(item, "name"); name != "" {
		schema.Set(request, "parent", parentOf(name))
		schema.Set(request, field+"_id", path.Base(name))
	}
	schema.Set(item, "name", "")
	schema.Set(item, "etag", "")
	schema.Set(request, field, item)
	return a.Call(ctx, kind.Creator, request)
}

// Update changes the fields at these paths.
func (a API) Update(ctx context.Context, kind *Kind, item proto.Message, paths []string) (proto.Message, error) {
	request, err := kind.request(kind.Updater, "changed")
	if err != nil {
		return nil, err
	}
	schema.Set(request, fieldOfType(kind.Updater.Input(), kind.Message).Name(), item)
	schema.Set(request, "update_mask", &fieldmaskpb.FieldMask{Paths: paths})
	return a.Call(ctx, kind.Updater, request)
}

// Delete deletes one resource, and returns what the service has to say of that.
func (a API) Delete(ctx context.Context, kind *Kind, name string) (proto.Message, error) {
	request, err := kind.request(kind.Deleter, "deleted")
	if err != nil {
		return nil, err
	}
	schema.Set(request, "name", name)
	return a.Call(ctx, kind.Deleter, request)
}
