package resource

import (
	"encoding/json"
	"strings"
	"sync"

	"google.golang.org/protobuf/reflect/protoreflect"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// apiText has the protos' comments, which descriptors lack at run time and the OpenAPI document keeps.
var apiText = sync.OnceValue(func() map[string]string {
	var document struct {
		Paths       map[string]map[string]struct{ OperationID, Summary string }
		Definitions map[string]struct {
			Properties map[string]struct{ Description string }
		}
	}
	// Help without descriptions is still help.
	_ = json.Unmarshal(v1.OpenAPI, &document)
	text := map[string]string{}
	for _, operations := range document.Paths {
		for _, operation := range operations {
			text[operation.OperationID] = operation.Summary
		}
	}
	for message, definition := range document.Definitions {
		for field, property := range definition.Properties {
			text[message+"."+field] = property.Description
		}
	}
	return text
})

// MethodHelp says what a method does, on one line.
func MethodHelp(method protoreflect.MethodDescriptor) string {
	return oneLine(apiText()[string(method.Name())])
}

// FieldHelp says what a field means, on one line.
func FieldHelp(field protoreflect.FieldDescriptor) string {
	message := string(field.ContainingMessage().FullName())
	if verb, ok := strings.CutSuffix(message, "Request"); ok {
		message = verb + "Body"
	}
	// The document uses the shortest tail of a name that is unique.
	for found := true; found; _, message, found = strings.Cut(message, ".") {
		if text := apiText()[message+"."+field.JSONName()]; text != "" {
			return oneLine(text)
		}
	}
	return ""
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
