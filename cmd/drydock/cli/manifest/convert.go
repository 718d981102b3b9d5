package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/drydock-k8s/drydock/server/restinput"
)

// writeJSON turns a node into the body that REST would get, so that files and requests are read by
// the same rules. Scalars keep their spelling: a version 1.30 does not become 1.3.
func (d *Document) writeJSON(out *bytes.Buffer, node *yaml.Node, path string, depth int) error {
	// Aliases can make a short file endless.
	if depth > restinput.MaxDepth || out.Len() > restinput.MaxBodyBytes {
		return d.At(path, errors.New("the resource is nested too deeply, or larger than 4 MiB"))
	}
	switch node.Kind {
	case yaml.AliasNode:
		return d.writeJSON(out, node.Alias, path, depth+1)
	case yaml.MappingNode:
		return d.writeObject(out, node, path, depth)
	case yaml.SequenceNode:
		out.WriteByte('[')
		for i, item := range node.Content {
			if i > 0 {
				out.WriteByte(',')
			}
			at := fmt.Sprintf("%s[%d]", path, i)
			d.fields[fold(at)], d.lines[fold(at)] = item, item.Line
			if err := d.writeJSON(out, item, at, depth+1); err != nil {
				return err
			}
		}
		out.WriteByte(']')
	default:
		switch tag := node.ShortTag(); {
		case tag == "!!null":
			out.WriteString("null")
		case tag == "!!bool":
			out.WriteString(strings.ToLower(node.Value))
		case (tag == "!!int" || tag == "!!float") && json.Valid([]byte(node.Value)):
			out.WriteString(node.Value)
		case !strings.HasPrefix(tag, "!!"):
			// Unquoted, the selector !gpu would be an empty value with a tag.
			return d.At(path, fmt.Errorf("%s: YAML reads %s as a tag; put the value in quotes", path, tag))
		default:
			writeString(out, node.Value)
		}
	}
	return nil
}

func (d *Document) writeObject(out *bytes.Buffer, node *yaml.Node, path string, depth int) error {
	out.WriteByte('{')
	seen := map[string]int{}
	for i, pair := range members(node) {
		key, value := pair[0], pair[1]
		at := strings.TrimPrefix(path+"."+key.Value, ".")
		d.fields[fold(at)], d.lines[fold(at)] = value, key.Line
		if line, twice := seen[key.Value]; twice {
			return d.At(at, fmt.Errorf("%s is also given on line %d; a line of --- goes between resources", at, line))
		}
		if seen[key.Value] = key.Line; i > 0 {
			out.WriteByte(',')
		}
		writeString(out, key.Value)
		out.WriteByte(':')
		if err := d.writeJSON(out, value, at, depth+1); err != nil {
			return err
		}
	}
	out.WriteByte('}')
	return nil
}

// members returns a mapping's keys and values, with those that << brings in. A merge inside a
// merged mapping is left as it is, and so refused as an unknown field.
func members(node *yaml.Node) (pairs [][]*yaml.Node) {
	var merged []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		switch {
		case pair[0].ShortTag() != "!!merge":
			pairs = append(pairs, pair)
		case pair[1].Kind == yaml.SequenceNode:
			merged = append(merged, pair[1].Content...)
		default:
			merged = append(merged, pair[1])
		}
	}
	for _, source := range merged {
		if source.Alias != nil {
			source = source.Alias
		}
		if source.Kind != yaml.MappingNode {
			return slices.Collect(slices.Chunk(node.Content, 2))
		}
		for pair := range slices.Chunk(source.Content, 2) {
			if !slices.ContainsFunc(pairs, func(own []*yaml.Node) bool { return own[0].Value == pair[0].Value }) {
				pairs = append(pairs, pair)
			}
		}
	}
	return pairs
}

func writeString(out *bytes.Buffer, text string) {
	quoted, _ := json.Marshal(text) // A string always encodes.
	out.Write(quoted)
}
