// Package manifest reads resources from YAML and JSON, and remembers the line of every field.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/proto"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/textfile"
	"github.com/drydock-k8s/drydock/proto/schema"
	"github.com/drydock-k8s/drydock/server/restinput"
)

// Document is one resource in a file.
type Document struct {
	Kind *resource.Kind
	Name string
	Item proto.Message

	file   string
	line   int
	fields map[string]*yaml.Node
	lines  map[string]int
}

// Read returns the resources in a stream of YAML documents or JSON values. Each may also be a list
// of resources, bare or under "items". file is the name for errors.
func Read(file string, in io.Reader) ([]*Document, error) {
	text, err := textfile.Read(file, in)
	if err != nil {
		return nil, err
	}
	roots, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s%w", file, err)
	}
	var documents []*Document
	var problems []error
	for _, root := range roots {
		for _, node := range items(root) {
			document := &Document{file: file, line: node.Line, fields: map[string]*yaml.Node{}, lines: map[string]int{}}
			documents, problems = append(documents, document), append(problems, document.decode(node))
		}
	}
	return documents, errors.Join(problems...)
}

func items(root *yaml.Node) []*yaml.Node {
	if root.Kind == yaml.MappingNode && len(root.Content) == 2 && root.Content[0].Value == "items" {
		root = root.Content[1]
	}
	switch {
	case root.Kind == yaml.SequenceNode:
		return root.Content
	case root.ShortTag() == "!!null":
		return nil
	default:
		return []*yaml.Node{root}
	}
}

func (d *Document) decode(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return d.At("", errors.New("expected a resource, with a line such as name: policies/nights"))
	}
	// kind only says which message the rest is.
	rest := *node
	rest.Content = nil
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Value == "kind" {
			d.fields["kind"], d.lines["kind"] = pair[1], pair[0].Line
		} else {
			rest.Content = append(rest.Content, pair...)
		}
	}
	var body bytes.Buffer
	if err := d.writeJSON(&body, &rest, "", 0); err != nil {
		return err
	}
	if err := d.identify(); err != nil {
		return err
	}
	d.Item = schema.New(d.Kind.Message)
	if err := restinput.Body(body.Bytes(), d.Item); err != nil {
		if bad := (*restinput.Error)(nil); errors.As(err, &bad) {
			return d.At(bad.Field, err)
		}
		return d.At("", err)
	}
	schema.Set(d.Item, "name", d.Name)
	return nil
}

func (d *Document) identify() (err error) {
	name, kind := d.fields["name"], d.fields["kind"]
	switch {
	case d.fields["apiversion"] != nil || d.fields["metadata"] != nil:
		return d.At("",
			errors.New("this looks like a Kubernetes manifest; "+
				"a Drydock resource has its fields at the top, beside name: policies/nights"))
	case name == nil || name.Value == "":
		return d.At("", errors.New("name is required; for example name: policies/nights"))
	case kind != nil:
		if d.Kind, err = resource.Find(kind.Value); err != nil {
			return d.At("kind", fmt.Errorf("kind: %w", err))
		}
	default:
		d.Kind, err = resource.OfName(strings.TrimSpace(name.Value))
	}
	if err == nil {
		d.Name, err = d.Kind.Name(name.Value)
	}
	if err != nil {
		return d.At("name", fmt.Errorf("name: %w", err))
	}
	return nil
}

// Names reports whether the document gives the field at a path, even as false or empty.
func (d *Document) Names(path string) bool { return d.fields[fold(path)] != nil }

// Mentions reports whether the value at a field's path is id, or contains it at any depth.
func (d *Document) Mentions(path, id string) bool {
	path = fold(path)
	for at, node := range d.fields {
		if node.Value == id && path != "" &&
			(at == path || strings.HasPrefix(at, path+"[") || strings.HasPrefix(at, path+".")) {
			return true
		}
	}
	return false
}

// At puts the file and line before err: those of the field, or of the nearest that contains it.
func (d *Document) At(path string, err error) error {
	line := d.line
	for path = fold(path); path != ""; path = path[:max(0, strings.LastIndexAny(path, ".["))] {
		if found, ok := d.lines[path]; ok {
			line = found
			break
		}
	}
	return fmt.Errorf("%s:%d: %w", d.file, line, err)
}

// fold makes the two spellings of a field's path equal.
func fold(path string) string { return strings.ToLower(strings.ReplaceAll(path, "_", "")) }
