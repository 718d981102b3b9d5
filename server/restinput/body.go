package restinput

import (
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/drydock-k8s/drydock/internal/timetext"
	"github.com/drydock-k8s/drydock/proto/schema"
)

// Body replaces the contents of into with a JSON body. An empty body, like a
// null, sets nothing. Every error is an *Error, after which into is incomplete.
func Body(data []byte, into proto.Message) error {
	proto.Reset(into)
	tree, err := parseJSON(data)
	if err != nil || tree == nil {
		return err
	}
	return decoder{}.message(tree, into.ProtoReflect(), place{})
}

// decoder is passed by value, so a zone applies to one message and those below it.
type decoder struct {
	zone  *time.Location
	query bool // every value is text, even a boolean
}

func (d decoder) message(tree any, into protoreflect.Message, at place) error {
	members, ok := tree.(object)
	if !ok {
		// A string given for a whole webhook is likely its URL.
		at.secret = at.secret || hasSecret(into.Descriptor())
		return at.refuse(tree, "must be a JSON object", messageExample(into.Descriptor()))
	}
	fields, err := resolve(members, into.Descriptor(), at)
	if err != nil {
		return err
	}
	// The zone comes first, wherever it stands among the times that need it.
	for n, field := range fields {
		name, _ := scalarText(members[n].value)
		if field.Name() == "time_zone" && strings.TrimSpace(name) != "" {
			if d.zone, err = timetext.LoadZone(name); err != nil {
				return at.child(field.JSONName()).refuseTime(name, err)
			}
		}
	}
	for n, field := range fields {
		if members[n].value == nil {
			continue
		}
		if err := d.field(members[n].value, into, field, at.child(field.JSONName())); err != nil {
			return err
		}
	}
	return nil
}

// resolve returns the field of each member.
func resolve(members object, message protoreflect.MessageDescriptor, at place) ([]protoreflect.FieldDescriptor, error) {
	fields := make([]protoreflect.FieldDescriptor, len(members))
	for n, m := range members {
		field := schema.Find(message, m.key)
		if field == nil {
			return nil, unknownField(message, m.key, "field", at)
		}
		for i, earlier := range fields[:n] {
			if earlier == field {
				return nil, at.child(field.JSONName()).refuse(nil,
					"is given twice, as "+members[i].key+" and as "+m.key, "")
			}
			oneof := field.ContainingOneof()
			if oneof != nil && oneof == earlier.ContainingOneof() && m.value != nil && members[i].value != nil {
				return nil, at.child(field.JSONName()).refuse(nil,
					"cannot be set together with "+earlier.JSONName(), "")
			}
		}
		fields[n] = field
	}
	return fields, nil
}

func (d decoder) field(tree any, into protoreflect.Message, field protoreflect.FieldDescriptor, at place) error {
	switch {
	case field.IsMap():
		return d.entries(tree, into.Mutable(field).Map(), field, at)
	case field.IsList():
		return d.items(tree, into.Mutable(field).List(), field, at)
	}
	// An ordinary message is filled in place: a query must keep what the path set.
	if field.Message() != nil && !isWellKnown(field.Message()) {
		return d.message(tree, into.Mutable(field).Message(), at)
	}
	value, err := d.value(tree, into.NewField(field), field, at)
	if err == nil {
		into.Set(field, value)
	}
	return err
}

func (d decoder) items(tree any, into protoreflect.List, field protoreflect.FieldDescriptor, at place) error {
	items, ok := tree.([]any)
	if !ok {
		return at.refuse(tree, "must be a list", "["+example(field)+"]")
	}
	for n, item := range items {
		value, err := d.value(item, into.NewElement(), field, at.item(n))
		if err != nil {
			return err
		}
		into.Append(value)
	}
	return nil
}

func (d decoder) entries(tree any, into protoreflect.Map, field protoreflect.FieldDescriptor, at place) error {
	members, ok := tree.(object)
	if !ok {
		return at.refuse(tree, "must be a JSON object", `{"key": `+example(field.MapValue())+"}")
	}
	for _, m := range members {
		key, err := decoder{query: true}.scalar(m.key, field.MapKey(), at)
		if err != nil {
			return err
		}
		if into.Has(key.MapKey()) {
			return at.child(key.String()).refuse(nil, "is given twice", "")
		}
		value, err := d.value(m.value, into.NewValue(), field.MapValue(), at.child(m.key))
		if err != nil {
			return err
		}
		into.Set(key.MapKey(), value)
	}
	return nil
}

// value decodes one value of a field. If that is a message, it fills blank.
func (d decoder) value(
	tree any, blank protoreflect.Value, field protoreflect.FieldDescriptor, at place,
) (protoreflect.Value, error) {
	switch {
	case field.Message() == nil:
		return d.scalar(tree, field, at)
	case isWellKnown(field.Message()):
		return blank, d.wellKnown(tree, blank.Message(), field, at)
	default:
		return blank, d.message(tree, blank.Message(), at)
	}
}
