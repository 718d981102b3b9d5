package api

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/drydock-k8s/drydock/internal/filter"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/proto/schema"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
)

// NameClusters puts a cluster's ID wherever a request calls it something else, so that handlers know only IDs. A name
// that fits none of the caller's clusters is left for the handler to refuse.
func NameClusters(ctx context.Context, db *store.Store, req proto.Message) error {
	n := &clusterNamer{}
	n.load = sync.OnceFunc(func() {
		if n.rules, n.err = db.Rules(ctx); n.err == nil {
			n.ids, n.err = auth.PrincipalOf(ctx).Clusters(ctx, db)
		}
	})
	n.message(req.ProtoReflect())
	return n.err
}

// clusterNamer reads the clusters only once a request turns out to name one.
type clusterNamer struct {
	load  func()
	rules *maintenance.Rules
	ids   []string
	err   error
}

func (n *clusterNamer) message(m protoreflect.Message) {
	for field, value := range m.Range {
		switch {
		case field.IsMap() || schema.Nested(field) && !schema.Writable(field):
		case schema.Nested(field) && field.IsList():
			for i := range value.List().Len() {
				n.message(value.List().Get(i).Message())
			}
		case schema.Nested(field):
			n.message(value.Message())
		case field.Kind() != protoreflect.StringKind:
		case field.IsList():
			for list, i := value.List(), 0; i < list.Len(); i++ {
				list.Set(i, protoreflect.ValueOf(n.text(field, list.Get(i).String())))
			}
		default:
			m.Set(field, protoreflect.ValueOf(n.text(field, value.String())))
		}
	}
}

func (n *clusterNamer) text(field protoreflect.FieldDescriptor, text string) string {
	id := func(name string) string { return n.id(field.JSONName(), name) }
	switch field.Name() {
	case "cluster", "clusters", "management_cluster":
		return id(text)
	case "nodes":
		if at := strings.LastIndexByte(text, '/'); at > 0 {
			return id(text[:at]) + text[at:]
		}
	case "filter":
		return filter.ReplaceValues(text, "cluster", id)
	case "name", "parent":
		// A valid ID in a resource's own name stays, since the caller may be about to create that cluster.
		if parts := strings.Split(text, "/"); len(parts) > 1 && parts[0] == "clusters" && parts[1] != "-" &&
			(field.Name() == "parent" || len(parts) > 2 || !maintenance.ValidID(parts[1])) {
			parts[1] = id(parts[1])
			return strings.Join(parts, "/")
		}
	}
	return text
}

// id also takes a name whose slashes are escaped, as they have to be inside a resource name.
func (n *clusterNamer) id(field, name string) string {
	if n.load(); n.err != nil {
		return name
	}
	unescaped, _ := url.PathUnescape(name)
	switch ids := n.rules.ClusterCalled(cmp.Or(unescaped, name), n.ids); len(ids) {
	case 0:
	case 1:
		return ids[0]
	default:
		n.err = maintenance.InvalidField(field, name, "is the name of each of "+maintenance.Some(ids), ids[0])
	}
	return name
}
