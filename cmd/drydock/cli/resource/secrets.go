package resource

import (
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/drydock-k8s/drydock/proto/schema"
)

// Secret is a generated value that the service shows once.
type Secret struct{ Field, Value string }

// Secrets returns those in the answer to a change. Reads never contain any.
func Secrets(reply proto.Message) (secrets []Secret) {
	message := reply.ProtoReflect()
	for _, field := range schema.Fields(message.Descriptor()) {
		name := string(field.Name())
		switch {
		case !message.Has(field) || field.IsList():
		case schema.Nested(field):
			for _, inner := range Secrets(message.Get(field).Message().Interface()) {
				secrets = append(secrets, Secret{field.JSONName() + "." + inner.Field, inner.Value})
			}
		case field.Kind() != protoreflect.StringKind:
		case strings.HasSuffix(name, "secret") || name == "token" || name == "url" && !schema.Writable(field):
			secrets = append(secrets, Secret{field.JSONName(), message.Get(field).String()})
		}
	}
	return secrets
}
