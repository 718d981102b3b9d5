package restinput

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/drydock-k8s/drydock/proto/schema"
)

// verbatimFields contain free text or data, in which spaces count. Other strings are trimmed.
var verbatimFields = []protoreflect.Name{
	"title", "message", "reason", "error", "description", "comment", "note",
	"secret", "kubeconfig", "password", "command", "args", "script", "template", "manifest", "body", "value",
}

func isVerbatim(field protoreflect.FieldDescriptor) bool {
	name := string(field.Name())
	return slices.Contains(verbatimFields, field.Name()) ||
		slices.Contains(verbatimFields, protoreflect.Name(name[strings.LastIndexByte(name, '_')+1:]))
}

// secretSuffixes end the names of fields that may contain a credential. A chat
// webhook's URL is one.
var secretSuffixes = []string{"secret", "kubeconfig", "password", "token", "headers", "key", "url", "env"}

func isSecret(name string) bool {
	name = fold(name)
	return slices.ContainsFunc(secretSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

func hasSecret(message protoreflect.MessageDescriptor) bool {
	return slices.ContainsFunc(schema.Fields(message), func(field protoreflect.FieldDescriptor) bool {
		return isSecret(string(field.Name()))
	})
}

// fold makes blueGreen, blue-green and BLUE_GREEN equal.
func fold(name string) string {
	return strings.Map(func(c rune) rune {
		if c == '_' || c == '-' || c == ' ' {
			return -1
		}
		return c
	}, strings.ToLower(name))
}

// unknownField never shows the value: a misspelt "secret" still holds one.
func unknownField(message protoreflect.MessageDescriptor, name, noun string, parent place) *Error {
	var names []string
	for _, field := range schema.Fields(message) {
		names = append(names, field.JSONName())
	}
	problem := "is not a known " + noun
	if guess := nearest(name, names); guess != "" {
		problem += "; did you mean " + guess + "?"
	} else if len(names) > 0 {
		problem += "; " + string(message.Name()) + " has " + strings.Join(names, ", ")
	}
	if name == "" {
		name = "(empty name)"
	}
	return parent.child(name).refuse(nil, problem, "")
}

// nearest returns the candidate that name most likely misspells, if any is close.
func nearest(name string, candidates []string) string {
	name = fold(name)
	if len(name) > 64 {
		return ""
	}
	best, least := "", len(name)/3+2
	for _, candidate := range candidates {
		distance := editDistance(name, fold(candidate))
		if len(name) >= 3 && strings.Contains(fold(candidate), name) {
			distance = min(distance, 2)
		}
		if distance < least && distance < len(name) {
			best, least = candidate, distance
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
