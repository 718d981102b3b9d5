package api

import (
	"slices"
	"strings"

	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/proto/schema"
)

// applyMask copies the masked fields of sent into current. Lists, maps and pod templates are
// replaced whole. Output-only fields are copied like the rest, and no converter reads them.
//
// go.einride.tech/aip/fieldmask does not serve: it merges into durations and times, so that 1.5s updated
// to 2s becomes 2.5s, and it makes the absent messages along a path.
func applyMask(current, sent proto.Message, mask *fieldmaskpb.FieldMask) error {
	paths := mask.GetPaths()
	sent = proto.Clone(sent)
	switch {
	case len(paths) == 0:
		mergeSet(current.ProtoReflect(), sent.ProtoReflect())
		return nil
	case slices.Equal(paths, []string{"*"}):
		proto.Reset(current)
		proto.Merge(current, sent)
		return nil
	}
	for _, path := range paths {
		if !copyPath(current.ProtoReflect(), sent.ProtoReflect(), strings.Split(path, ".")) {
			problem := "is not a field of " + string(current.ProtoReflect().Descriptor().Name()) +
				" that can be changed by itself"
			return maintenance.InvalidField("updateMask", path,
				problem, firstWritable(current.ProtoReflect().Descriptor())+", or * alone")
		}
	}
	return nil
}

func copyPath(to, from protoreflect.Message, path []string) bool {
	field := schema.Find(to.Descriptor(), path[0])
	switch {
	case field == nil:
		return false
	case len(path) > 1 && hasOwnFields(field):
		if !to.Has(field) && !from.Has(field) {
			// Nothing changes, but the rest of the path must still be valid.
			return copyPath(to.NewField(field).Message(), from.Get(field).Message(), path[1:])
		}
		return copyPath(to.Mutable(field).Message(), from.Get(field).Message(), path[1:])
	case len(path) > 1 && (field.Message() == nil || field.Message().FullName() != "google.protobuf.Struct"):
		// The gateway lists the keys inside a Struct as if they were fields.
		return false
	case from.Has(field):
		to.Set(field, from.Get(field))
	default:
		to.Clear(field)
	}
	return true
}

// mergeSet is the mask that gRPC implies: every field that is set, down to the leaves.
func mergeSet(to, from protoreflect.Message) {
	from.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		if hasOwnFields(field) {
			mergeSet(to.Mutable(field).Message(), value.Message())
		} else {
			to.Set(field, value)
		}
		return true
	})
}

func hasOwnFields(field protoreflect.FieldDescriptor) bool {
	return schema.Nested(field) && !field.IsList()
}

func firstWritable(message protoreflect.MessageDescriptor) string {
	for _, field := range schema.Fields(message) {
		behaviors, _ := proto.GetExtension(field.Options(), annotations.E_FieldBehavior).([]annotations.FieldBehavior)
		if len(behaviors) == 0 {
			return field.JSONName()
		}
	}
	return "*"
}
