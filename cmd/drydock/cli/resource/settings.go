package resource

import (
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/drydock-k8s/drydock/proto/schema"
)

// Settings returns a copy of a resource with its name and what its author chose, but without secrets.
func Settings(item proto.Message) proto.Message {
	settings := proto.Clone(item)
	keepSettings(settings.ProtoReflect())
	schema.Set(settings, "name", schema.Text(item, "name"))
	return settings
}

func keepSettings(message protoreflect.Message) {
	for field, value := range message.Range {
		switch {
		case !schema.Writable(field) || schema.InputOnly(field) || strings.HasSuffix(string(field.Name()), "secret"):
			message.Clear(field)
		case field.Name() == "headers" && field.IsMap():
			for name := range value.Map().Range {
				value.Map().Set(name, protoreflect.ValueOfString(""))
			}
		case schema.Nested(field) && field.IsList():
			for i := range value.List().Len() {
				keepSettings(value.List().Get(i).Message())
			}
		case schema.Nested(field):
			keepSettings(value.Message())
		}
	}
}
