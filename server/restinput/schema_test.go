package restinput

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
	_ "google.golang.org/protobuf/types/known/durationpb"
	_ "google.golang.org/protobuf/types/known/fieldmaskpb"
	_ "google.golang.org/protobuf/types/known/structpb"
	_ "google.golang.org/protobuf/types/known/timestamppb"
	_ "google.golang.org/protobuf/types/known/wrapperspb"
)

// testSchema has a field of every shape, whether or not the real API has one yet.
var testSchema = sync.OnceValue(func() protoreflect.FileDescriptor {
	const times = "google.protobuf.Timestamp start_time; google.protobuf.Timestamp end_time; string time_zone; "
	text := `name: "test.proto" package: "test" syntax: "proto3"
		dependency: ["google/protobuf/timestamp.proto", "google/protobuf/duration.proto",
			"google/protobuf/field_mask.proto", "google/protobuf/struct.proto", "google/protobuf/wrappers.proto"]
		enum_type {name: "ChangeType" value {name: "CHANGE_TYPE_UNSPECIFIED" number: 0}
			value {name: "EMERGENCY" number: 1} value {name: "PATCH_UPGRADE" number: 2}}` +
		messageType("Window", times+`string name; string title; []string clusters;
			string node_selector; string max_unavailable;
			int32 max_failures; bool all_nodes; ChangeType change_type; []Window.LabelsEntry labels;
			[]Wave waves; Wave first;
			uint64 size; double ratio; bytes blob; google.protobuf.Struct extra; google.protobuf.Int32Value slots`,
			`nested_type {name: "LabelsEntry" options {map_entry: true} `+fieldTypes("string key; string value")+"}") +
		messageType("Wave", "google.protobuf.Duration soak; []string clusters", "") +
		messageType("Schedule", times+"Window window", "") +
		messageType("Exclusion", times+"string title", "") +
		messageType("Webhook", "string url; string secret; string kubeconfig; []string args", "") +
		messageType("Action", "|Webhook webhook; |Wave job", `oneof_decl {name: "kind"}`) +
		messageType("Named", "string name", "") +
		messageType("Update", "Window window; google.protobuf.FieldMask update_mask; bool validate_only", "") + `
		service {name: "Windows"
			method {name: "Get" input_type: "Named" output_type: "Window" options {[google.api.http] {
				get: "/v1/{name=windows/*}" additional_bindings {delete: "/v1/plain/{name}"}}}}
			method {name: "Pause" input_type: "Update" output_type: "Window"
				options {[google.api.http] {post: "/v1/{window.name=windows/*}:pause" body: "*"}}}
			method {name: "Patch" input_type: "Update" output_type: "Window"
				options {[google.api.http] {patch: "/v1/{window.name=windows/*}" body: "window"}}}}`
	var file descriptorpb.FileDescriptorProto
	if err := prototext.Unmarshal([]byte(text), &file); err != nil {
		panic(err)
	}
	descriptor, err := protodesc.NewFile(&file, protoregistry.GlobalFiles)
	if err != nil {
		panic(err)
	}
	return descriptor
})

func messageType(name, fields, more string) string {
	return fmt.Sprintf(" message_type {name: %q %s %s}", name, fieldTypes(fields), more)
}

// fieldTypes reads "type name; ...", where [] marks a list and | a member of the oneof.
func fieldTypes(list string) string {
	var out strings.Builder
	for n, field := range strings.Split(list, ";") {
		words := strings.Fields(field)
		kind, label := words[0], "label: LABEL_OPTIONAL"
		if rest, ok := strings.CutPrefix(kind, "[]"); ok {
			kind, label = rest, "label: LABEL_REPEATED"
		} else if rest, ok := strings.CutPrefix(kind, "|"); ok {
			kind, label = rest, label+" oneof_index: 0"
		}
		if kind == strings.ToLower(kind) {
			kind = "type: TYPE_" + strings.ToUpper(kind)
		} else {
			kind = fmt.Sprintf("type_name: %q", kind)
		}
		fmt.Fprintf(&out, "field {name: %q number: %d %s %s} ", words[1], n+1, kind, label)
	}
	return out.String()
}

func blank(name string) proto.Message {
	return dynamicpb.NewMessage(testSchema().Messages().ByName(protoreflect.Name(name)))
}

func wantMessage(t *testing.T, got proto.Message, clean string) {
	t.Helper()
	want := got.ProtoReflect().New().Interface()
	if err := protojson.Unmarshal([]byte(clean), want); err != nil {
		t.Fatal(err)
	}
	if !proto.Equal(got, want) {
		t.Errorf("got %s, want %s", protojson.Format(got), clean)
	}
}

func wantRefusal(t *testing.T, err error, part string) {
	t.Helper()
	if refusal := (*Error)(nil); !errors.As(err, &refusal) {
		t.Fatalf("got %v, want an *Error with %q", err, part)
	}
	text := err.Error()
	if !strings.Contains(text, part) || strings.ContainsAny(text, "\r\n\x00") || strings.Contains(text, "hunter2") {
		t.Errorf("got %q, want one line with %q and no secret", text, part)
	}
}
