package resource

import (
	"context"
	"slices"

	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/proto/schema"
)

// Outcome is what Apply did.
type Outcome string

// The outcomes, in kubectl's words.
const (
	Created    Outcome = "created"
	Configured Outcome = "configured"
	Unchanged  Outcome = "unchanged"
)

const applyAttempts = 5

// keptFields stay as they are unless a file names them. A start that defaults to now would move
// with every repeat, and a pipeline must not undo the pause that someone set during an incident.
var keptFields = []protoreflect.Name{"start_time", "paused", "disabled"}

// Apply makes a resource what a file says. named reports whether the file has a field, by its path.
func (a API) Apply(
	ctx context.Context, kind *Kind, wanted proto.Message, named func(path string) bool,
) (reply proto.Message, outcome Outcome, err error) {
	for range applyAttempts {
		reply, outcome, err = a.applyOnce(ctx, kind, proto.Clone(wanted), named)
		// Both mean that someone wrote between the read and the write.
		if code := status.Code(err); code != codes.Aborted && code != codes.AlreadyExists {
			break
		}
	}
	return reply, outcome, err
}

func (a API) applyOnce(
	ctx context.Context, kind *Kind, wanted proto.Message, named func(path string) bool,
) (proto.Message, Outcome, error) {
	name := schema.Text(wanted, "name")
	live, err := a.Get(ctx, kind, name)
	if status.Code(err) == codes.NotFound {
		reply, err := a.Create(ctx, kind, wanted)
		return reply, Created, err
	}
	if err != nil {
		return nil, "", err
	}
	var paths []string
	for _, field := range schema.Fields(kind.Message) {
		inputOnly, given := schema.InputOnly(field), named(field.JSONName())
		for _, part := range keptParts {
			if schema.Nested(field) && !field.IsList() && given && !named(field.JSONName()+"."+part) {
				keepPart(live.ProtoReflect(), wanted.ProtoReflect(), field, part)
			}
		}
		switch {
		case !schema.Writable(field), !given && (inputOnly || slices.Contains(keptFields, field.Name())):
		case kind.Updater != nil && !schema.Marked(field, annotations.FieldBehavior_IMMUTABLE):
			paths = append(paths, string(field.Name()))
		// A time or an enum that the file leaves out has the service's default, which is unknown here.
		case inputOnly, !given && !field.IsList() && !field.IsMap() && (field.Message() != nil || field.Enum() != nil):
		case !live.ProtoReflect().Get(field).Equal(wanted.ProtoReflect().Get(field)):
			return nil, "", client.Exit(client.ExitConflict, "its %s cannot be changed; delete it and apply again",
				field.JSONName())
		}
	}
	if len(paths) == 0 {
		return live, Unchanged, nil
	}
	// Only the service can tell whether a secret differs, and it keeps the etag if nothing does.
	schema.Set(wanted, "etag", schema.Text(live, "etag"))
	reply, err := a.Update(ctx, kind, wanted, paths)
	if err == nil && schema.Text(reply, "etag") == schema.Text(live, "etag") && sameSettings(reply, live) {
		return reply, Unchanged, nil
	}
	return reply, Configured, err
}

// keptParts are the same one level down. Without their names the secret values of headers would go, and host keys are
// gathered after a file has been written.
var keptParts = []string{"headers", "knownHosts"}

func keepPart(live, wanted protoreflect.Message, field protoreflect.FieldDescriptor, name string) {
	part := field.Message().Fields().ByJSONName(name)
	if part != nil && wanted.Has(field) && live.Get(field).Message().Has(part) {
		wanted.Mutable(field).Message().Set(part, live.Get(field).Message().Get(part))
	}
}

func sameSettings(a, b proto.Message) bool { return proto.Equal(Settings(a), Settings(b)) }

// ApplyRank orders kinds so that what is referred to exists first, and so that no work is booked
// before the rules that should block it.
func ApplyRank(kind *Kind) int {
	switch kind.Plural {
	case "actions", "gates":
		return 0
	case "channels":
		return 1
	case "clusters":
		return 2
	case "schedules", "releases", "windows":
		return 4
	default:
		return 3
	}
}
