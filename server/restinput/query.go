package restinput

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/utilities"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/drydock-k8s/drydock/proto/schema"
)

// QueryParser is Query as a runtime.QueryParameterParser.
type QueryParser struct{}

// Parse calls Query.
func (QueryParser) Parse(into proto.Message, values url.Values, bound *utilities.DoubleArray) error {
	return Query(values, into, bound)
}

// Query sets the fields of into that the parameters name, and keeps the others.
// A key is a dotted path, or field[key] for a map; a list repeats its key.
// bound, which may be nil, has the fields that the route takes from its path
// or body: naming one is refused. Every error is an *Error.
func Query(values url.Values, into proto.Message, bound *utilities.DoubleArray) error {
	if len(values) > MaxListItems {
		return tooMany(place{path: "the query string"})
	}
	var tree object
	for _, key := range slices.Sorted(maps.Keys(values)) {
		path, value, err := parameter(key, values[key], into.ProtoReflect().Descriptor(), bound)
		if err != nil {
			return err
		}
		var fresh bool
		if tree, fresh = insert(tree, path, value); !fresh {
			return place{}.child(key).refuse(nil, "is given twice, under two spellings", "")
		}
	}
	return decoder{query: true}.message(tree, into.ProtoReflect(), place{})
}

// parameter returns where in the message a parameter goes, and its value as a tree.
func parameter(
	key string, values []string, message protoreflect.MessageDescriptor, bound *utilities.DoubleArray,
) ([]string, any, error) {
	whole := place{}.child(key)
	dotted, entry, hasEntry := strings.Cut(key, "[")
	entry, closed := strings.CutSuffix(entry, "]")
	if strings.Count(dotted, ".") >= MaxDepth {
		return nil, nil, whole.refuse(nil, "is nested too deeply", "")
	}

	var path []string
	var field protoreflect.FieldDescriptor
	var at place
	for name := range strings.SplitSeq(dotted, ".") {
		if field != nil {
			if message = field.Message(); message == nil || field.IsList() || field.IsMap() || isWellKnown(message) {
				return nil, nil, whole.refuse(nil,
					"is not a known query parameter; "+at.path+" has no fields that a query can set", "")
			}
		}
		if field = schema.Find(message, name); field == nil {
			return nil, nil, unknownField(message, name, "query parameter", at)
		}
		path, at = append(path, string(field.Name())), at.child(field.JSONName())
	}

	items := make([]any, len(values))
	for n, value := range values {
		if err := checkText(entry+" "+value, at); err != nil {
			return nil, nil, err
		}
		items[n] = value
	}
	switch {
	case bound != nil && bound.HasCommonPrefix(path):
		return nil, nil, at.refuse(nil, "belongs in the URL's path or in the body, not in the query string", "")
	case field.IsMap() && !closed:
		return nil, nil, at.refuse(nil, "needs a key in brackets", at.path+"[key]=value")
	case hasEntry && !field.IsMap():
		return nil, nil, whole.refuse(nil, "takes no brackets; for a list, repeat the parameter", "")
	case len(values) > MaxListItems:
		return nil, nil, tooMany(at)
	case field.IsList():
		return path, items, nil
	case len(values) != 1:
		return nil, nil, whole.refuse(nil, "must be given exactly once", "")
	case hasEntry:
		return append(path, entry), items[0], nil
	}
	return path, items[0], nil
}

// insert reports false if the path is already taken.
func insert(tree object, path []string, value any) (object, bool) {
	n := slices.IndexFunc(tree, func(m member) bool { return m.key == path[0] })
	if len(path) == 1 {
		return append(tree, member{path[0], value}), n < 0
	}
	if n < 0 {
		n, tree = len(tree), append(tree, member{path[0], object{}})
	}
	below, ok := tree[n].value.(object)
	if ok {
		tree[n].value, ok = insert(below, path[1:], value)
	}
	return tree, ok
}
