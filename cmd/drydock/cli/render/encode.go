package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// JSON writes one message as REST would, with empty lists and zero values.
func JSON(out io.Writer, message proto.Message) error {
	data, err := protojson.MarshalOptions{EmitDefaultValues: true}.Marshal(message)
	if err != nil {
		return err
	}
	return indent(out, data)
}

// JSONList writes {"items": [...]}.
func JSONList(out io.Writer, messages []proto.Message) error {
	var items bytes.Buffer
	for i, message := range messages {
		if i > 0 {
			items.WriteByte(',')
		}
		if err := JSON(&items, message); err != nil {
			return err
		}
	}
	return indent(out, fmt.Appendf(nil, `{"items":[%s]}`, items.Bytes()))
}

func indent(out io.Writer, data []byte) error {
	var text bytes.Buffer
	if err := json.Indent(&text, data, "", "  "); err != nil {
		return err
	}
	_, err := fmt.Fprintln(out, text.String())
	return err
}

// YAML writes the fields that are set, in the order of their declaration.
func YAML(out io.Writer, message proto.Message) error {
	tree, err := yamlTree(message)
	if err != nil {
		return err
	}
	return writeYAML(out, tree)
}

func yamlTree(message proto.Message) (*yaml.Node, error) {
	data, err := protojson.Marshal(message)
	if err != nil {
		return nil, err
	}
	var tree yaml.Node
	// JSON allows control characters unescaped that YAML does not.
	return &tree, yaml.Unmarshal([]byte(escape(string(data))), &tree)
}

func writeYAML(out io.Writer, tree *yaml.Node) error {
	restyle(tree)
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(tree); err != nil {
		return err
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func restyle(node *yaml.Node) {
	if node.Style = 0; node.Kind == yaml.ScalarNode && node.ShortTag() == "!!str" {
		switch text := node.Value; {
		// The encoder garbles a block that begins with white space.
		case escape(text) != text, strings.Contains(text, "\n") && strings.TrimLeftFunc(text, unicode.IsSpace) != text:
			node.Style = yaml.DoubleQuotedStyle
		case strings.Contains(text, "\n"):
			node.Style = yaml.LiteralStyle
		// Encoding the string anew also quotes what only YAML 1.1 would misread, such as "on".
		case node.Encode(text) != nil:
			node.Style = yaml.DoubleQuotedStyle
		}
	}
	for _, child := range node.Content {
		restyle(child)
	}
}
