// Package schema reads and writes any message of the API, led by its descriptor. It is for the server and the
// command line, and carries no compatibility promise.
package schema

import (
	"cmp"
	"slices"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/status"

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
	return field.Name() != "etag" && !Marked(field, annotations.FieldBehavior_OUTPUT_ONLY) &&
		!Marked(field, annotations.FieldBehavior_IDENTIFIER)
}

// InputOnly reports whether a field is never in an answer.
func InputOnly(field protoreflect.FieldDescriptor) bool {
	return Marked(field, annotations.FieldBehavior_INPUT_ONLY)
}

// Marked reports whether a field is annotated with a behavior.
func Marked(field protoreflect.FieldDescriptor, behavior annotations.FieldBehavior) bool {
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

// Find returns the field with this name in either spelling, or nil.
func Find(message protoreflect.MessageDescriptor, name string) protoreflect.FieldDescriptor {
	return cmp.Or(message.Fields().ByName(protoreflect.Name(name)), message.Fields().ByJSONName(name))
}

// Method returns the method with a full name such as "/drydock.v1.WindowService/GetWindow", or nil.
func Method(name string) protoreflect.MethodDescriptor {
	dotted := strings.ReplaceAll(strings.TrimPrefix(name, "/"), "/", ".")
	found, _ := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(dotted))
	method, _ := found.(protoreflect.MethodDescriptor)
	return method
}

// Route returns a method's REST route, or nil.
func Route(method protoreflect.MethodDescriptor) *annotations.HttpRule {
	rule, _ := proto.GetExtension(method.Options(), annotations.E_Http).(*annotations.HttpRule)
	return rule
}

// RefusedField returns the path of the field that an error of the API is about, or "".
func RefusedField(err error) string {
	for _, detail := range status.Convert(err).Details() {
		if bad, ok := detail.(*errdetails.BadRequest); ok && len(bad.GetFieldViolations()) > 0 {
			return bad.GetFieldViolations()[0].GetField()
		}
	}
	return ""
}
