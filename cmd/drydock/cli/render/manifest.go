package render

import (
	"io"
	"slices"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/drydock-k8s/drydock/internal/timetext"
	"github.com/drydock-k8s/drydock/proto/schema"
)

// Manifest is YAML for a file that people keep, with durations as they write them: 21d.
func Manifest(out io.Writer, message proto.Message) error {
	tree, err := yamlTree(message)
	if err != nil {
		return err
	}
	shortenDurations(tree.Content[0], message.ProtoReflect().Descriptor())
	return writeYAML(out, tree)
}

func shortenDurations(node *yaml.Node, message protoreflect.MessageDescriptor) {
	switch {
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			shortenDurations(item, message)
		}
	case message.FullName() == "google.protobuf.Duration":
		if d, err := timetext.ParseDuration(node.Value); err == nil {
			node.Value = timetext.FormatDuration(d)
		}
	case message.ParentFile().Package() != "google.protobuf":
		for pair := range slices.Chunk(node.Content, 2) {
			if field := schema.Find(message, pair[0].Value); field != nil && field.Message() != nil && !field.IsMap() {
				shortenDurations(pair[1], field.Message())
			}
		}
	}
}
