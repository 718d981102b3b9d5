// Command reference turns a FileDescriptorSet with source info, on its input, into docs/reference.md.
package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strings"

	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

const (
	api     = "drydock.v1"
	heading = "# API reference\n\nGenerated from [the protos](../proto/drydock/v1) by `make generate`. " +
		"[API conventions](api.md) has what the\nmethods share, and [Access](access.md) says who may call them.\n"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	data, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(data, &set); err != nil {
		return err
	}
	registry, err := protodesc.NewFiles(&set)
	if err != nil {
		return err
	}
	var files []protoreflect.FileDescriptor
	registry.RangeFilesByPackage(api, func(file protoreflect.FileDescriptor) bool {
		files = append(files, file)
		return true
	})
	slices.SortFunc(files, func(a, b protoreflect.FileDescriptor) int { return cmp.Compare(a.Path(), b.Path()) })
	var p page
	p.printf("%s\n## Services\n", heading)
	for _, file := range files {
		for i := range file.Services().Len() {
			p.service(file.Services().Get(i))
		}
	}
	p.printf("\n## Types\n")
	for _, file := range files {
		p.types(file.Messages(), file.Enums())
	}
	_, err = p.WriteTo(os.Stdout)
	return err
}

type page struct{ bytes.Buffer }

func (p *page) printf(format string, args ...any) { fmt.Fprintf(p, format, args...) }

func (p *page) section(d protoreflect.Descriptor, columns ...string) {
	p.printf("\n### %s\n\n%s\n", shortName(d), comment(d))
	if len(columns) > 0 {
		p.printf("\n| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
	}
}

func (p *page) service(service protoreflect.ServiceDescriptor) {
	p.section(service, "Method", "REST", "Request", "Answer", "What it does")
	for i := range service.Methods().Len() {
		method := service.Methods().Get(i)
		answer := link(method.Output())
		if method.IsStreamingServer() {
			answer = "stream of " + answer
		}
		p.printf("| %s | `%s` | %s | %s | %s |\n",
			method.Name(), route(method), link(method.Input()), answer, comment(method))
	}
}

func (p *page) types(messages protoreflect.MessageDescriptors, enums protoreflect.EnumDescriptors) {
	for i := range enums.Len() {
		p.section(enums.Get(i), "Value", "Meaning")
		for j := range enums.Get(i).Values().Len() {
			value := enums.Get(i).Values().Get(j)
			p.printf("| `%s` | %s |\n", value.Name(), comment(value))
		}
	}
	for i := range messages.Len() {
		switch message := messages.Get(i); {
		case message.IsMapEntry():
		case message.Fields().Len() == 0:
			p.section(message)
		default:
			p.section(message, "Field", "Type", "Meaning")
			for j := range message.Fields().Len() {
				field := message.Fields().Get(j)
				p.printf("| `%s` | %s | %s%s |\n", field.JSONName(), typeOf(field), behavior(field), comment(field))
			}
			p.types(message.Messages(), message.Enums())
		}
	}
}

func route(method protoreflect.MethodDescriptor) string {
	rule, _ := proto.GetExtension(method.Options(), annotations.E_Http).(*annotations.HttpRule)
	for verb, path := range map[string]string{
		"GET": rule.GetGet(), "POST": rule.GetPost(), "PUT": rule.GetPut(),
		"PATCH": rule.GetPatch(), "DELETE": rule.GetDelete(),
	} {
		if path != "" {
			return verb + " " + path
		}
	}
	return "none"
}

func behavior(field protoreflect.FieldDescriptor) string {
	behaviors, _ := proto.GetExtension(field.Options(), annotations.E_FieldBehavior).([]annotations.FieldBehavior)
	var text strings.Builder
	for _, b := range behaviors {
		text.WriteString(b.String()[:1] + strings.ToLower(strings.ReplaceAll(b.String()[1:], "_", " ")) + ". ")
	}
	return text.String()
}

func typeOf(field protoreflect.FieldDescriptor) string {
	name := field.Kind().String()
	switch {
	case field.IsMap():
		return "map of " + typeOf(field.MapValue())
	case field.Message() != nil:
		name = link(field.Message())
	case field.Enum() != nil:
		name = link(field.Enum())
	}
	if field.IsList() {
		return "list of " + name
	}
	return name
}

func shortName(d protoreflect.Descriptor) string {
	return strings.TrimPrefix(string(d.FullName()), api+".")
}

func link(d protoreflect.Descriptor) string {
	if d.ParentFile().Package() != api {
		return string(d.Name())
	}
	return fmt.Sprintf("[%s](#%s)", shortName(d), strings.ToLower(strings.ReplaceAll(shortName(d), ".", "")))
}

var escaper = strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`)

func comment(d protoreflect.Descriptor) string {
	return escaper.Replace(
		strings.Join(strings.Fields(d.ParentFile().SourceLocations().ByDescriptor(d).LeadingComments), " "))
}
