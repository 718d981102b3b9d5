package resource

import (
	"slices"
	"strings"

	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"
)

// New returns an empty message, of the generated type if there is one.
func New(message protoreflect.MessageDescriptor) proto.Message {
	if known, err := protoregistry.GlobalTypes.FindMessageByName(message.FullName()); err == nil {
		return known.New().Interface()
	}
	return dynamicpb.NewMessage(message)
}

// Fields returns a message's fields in the order of their declaration.
func Fields(message protoreflect.MessageDescriptor) []protoreflect.FieldDescriptor {
	fields := make([]protoreflect.FieldDescriptor, message.Fields().Len())
	for i := range fields {
		fields[i] = message.Fields().Get(i)
	}
	return fields
}

// Writable reports whether a field is the user's to choose.
func Writable(field protoreflect.FieldDescriptor) bool {
	return field.Name() != "etag" && !marked(field, annotations.FieldBehavior_OUTPUT_ONLY) &&
		!marked(field, annotations.FieldBehavior_IDENTIFIER)
}

// InputOnly reports whether a field is never in an answer.
func InputOnly(field protoreflect.FieldDescriptor) bool {
	return marked(field, annotations.FieldBehavior_INPUT_ONLY)
}

func marked(field protoreflect.FieldDescriptor, behavior annotations.FieldBehavior) bool {
	behaviors, _ := proto.GetExtension(field.Options(), annotations.E_FieldBehavior).([]annotations.FieldBehavior)
	return slices.Contains(behaviors, behavior)
}

// Nested reports whether a field has one or more of the API's own messages.
func Nested(field protoreflect.FieldDescriptor) bool {
	return field.Message() != nil && !field.IsMap() && field.Message().ParentFile().Package() != "google.protobuf"
}

// Text returns a string field, or "" if the message has no such field.
func Text(message proto.Message, name protoreflect.Name) string {
	field := message.ProtoReflect().Descriptor().Fields().ByName(name)
	if field == nil || field.Kind() != protoreflect.StringKind || field.IsList() {
		return ""
	}
	return message.ProtoReflect().Get(field).String()
}

// Set sets a field to a string, number, boolean or message, and reports whether there is such a field.
func Set(message proto.Message, name protoreflect.Name, value any) bool {
	field := message.ProtoReflect().Descriptor().Fields().ByName(name)
	if field == nil {
		return false
	}
	if nested, ok := value.(proto.Message); ok {
		value = nested.ProtoReflect()
	}
	message.ProtoReflect().Set(field, protoreflect.ValueOf(value))
	return true
}

// Secret is a generated value that the service shows once.
type Secret struct{ Field, Value string }

// Secrets returns those in the answer to a change. Reads never contain any.
func Secrets(reply proto.Message) (secrets []Secret) {
	message := reply.ProtoReflect()
	for _, field := range Fields(message.Descriptor()) {
		name := string(field.Name())
		switch {
		case !message.Has(field) || field.IsList():
		case Nested(field):
			for _, inner := range Secrets(message.Get(field).Message().Interface()) {
				secrets = append(secrets, Secret{field.JSONName() + "." + inner.Field, inner.Value})
			}
		case field.Kind() != protoreflect.StringKind:
		case strings.HasSuffix(name, "secret") || name == "token" || name == "url" && !Writable(field):
			secrets = append(secrets, Secret{field.JSONName(), message.Get(field).String()})
		}
	}
	return secrets
}
