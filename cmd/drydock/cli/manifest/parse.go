package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/drydock-k8s/drydock/internal/yamltext"
	"github.com/drydock-k8s/drydock/server/restinput"
)

var yamlLine = regexp.MustCompile(`^line (\d+)`)

// parse returns errors that are worded to follow the file's name. JSON has a reader of its own,
// because YAML takes neither one value after another nor all of JSON's escapes.
func parse(text []byte) (roots []*yaml.Node, err error) {
	var jsonErr error
	if start := bytes.TrimSpace(text); len(start) > 0 && (start[0] == '{' || start[0] == '[') {
		reader := jsonReader{Decoder: json.NewDecoder(bytes.NewReader(text)), text: text, line: 1}
		if roots, jsonErr = reader.all(); jsonErr == nil {
			return roots, nil
		}
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for roots = nil; ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return roots, nil
		case err == nil:
			roots = append(roots, document.Content...)
		case jsonErr != nil:
			return nil, fmt.Errorf("%w%s", jsonErr, yamltext.LikelyCause(text))
		default:
			problem := strings.TrimPrefix(err.Error(), "yaml: ") + yamltext.LikelyCause(text)
			if !yamlLine.MatchString(problem) {
				return nil, errors.New(": " + problem)
			}
			return nil, errors.New(yamlLine.ReplaceAllString(problem, ":$1"))
		}
	}
}

type jsonReader struct {
	*json.Decoder
	text    []byte
	line    int
	counted int64
}

func (r *jsonReader) all() (roots []*yaml.Node, err error) {
	r.UseNumber()
	for len(bytes.TrimSpace(r.text[r.InputOffset():])) > 0 {
		root, err := r.value(0)
		if errors.Is(err, io.EOF) {
			err = errors.New("the JSON ends before its last bracket")
		}
		if err != nil {
			return nil, fmt.Errorf(":%d: %w", r.line, err)
		}
		roots = append(roots, root)
	}
	return roots, nil
}

func (r *jsonReader) value(depth int) (*yaml.Node, error) {
	token, err := r.Token()
	r.line += bytes.Count(r.text[r.counted:r.InputOffset()], []byte("\n"))
	r.counted = r.InputOffset()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line, Value: fmt.Sprint(token)}
	switch token := token.(type) {
	case nil:
		node.Value = "null"
	case string:
		node.Tag, node.Style = "!!str", yaml.DoubleQuotedStyle
	case json.Delim:
		if depth > restinput.MaxDepth {
			return nil, errors.New("the JSON is nested too deeply")
		}
		if node.Kind, node.Value = yaml.SequenceNode, ""; token == '{' {
			node.Kind = yaml.MappingNode
		}
		for r.More() {
			child, err := r.value(depth + 1)
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err = r.Token()
	}
	return node, err
}
