// Package resource works on any of the API's resources, led by the protobuf descriptors. A resource
// or a verb that follows the API's conventions needs no code here.
package resource

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/proto/schema"
)

// Kind is one type of resource. A method that the API lacks is nil.
type Kind struct {
	Singular, Plural string
	// Parent is the kind that the collection is below, if any.
	Parent  *Kind
	Message protoreflect.MessageDescriptor

	Getter, Lister, Creator, Updater, Deleter protoreflect.MethodDescriptor
	Verbs                                     []Verb

	pattern []string
}

// Verb is a custom method on one resource, such as "startNow".
type Verb struct {
	Name   string
	Method protoreflect.MethodDescriptor
}

// Kinds returns every kind, by name.
var Kinds = sync.OnceValue(func() (kinds []*Kind) {
	methods := map[string]protoreflect.MethodDescriptor{}
	protoregistry.GlobalFiles.RangeFilesByPackage(v1.File_drydock_v1_window_proto.Package(),
		func(file protoreflect.FileDescriptor) bool {
			for i := range file.Services().Len() {
				for all, j := file.Services().Get(i).Methods(), 0; j < all.Len(); j++ {
					methods[string(all.Get(j).Name())] = all.Get(j)
				}
			}
			for i := range file.Messages().Len() {
				message := file.Messages().Get(i)
				about, _ := proto.GetExtension(message.Options(),
					annotations.E_Resource).(*annotations.ResourceDescriptor)
				if len(about.GetPattern()) > 0 {
					pattern := strings.Split(about.GetPattern()[0], "/")
					kinds = append(kinds, &Kind{
						Singular: strings.ToLower(string(message.Name())),
						Plural:   pattern[max(0, len(pattern)-2)], Message: message, pattern: pattern,
					})
				}
			}
			return true
		})
	kinds = append(kinds, unnamedKinds(methods)...)
	slices.SortFunc(kinds, func(a, b *Kind) int { return strings.Compare(a.Plural, b.Plural) })
	for _, kind := range kinds {
		kind.findMethods(methods)
		if at := slices.IndexFunc(kinds, func(other *Kind) bool {
			return other != kind && other.Plural == kind.pattern[0]
		}); at >= 0 {
			kind.Parent = kinds[at]
		}
	}
	return kinds
})

var listBelow = regexp.MustCompile(`^/v1/\{parent=(\w+)/\*\}/(\w+)$`)

// unnamedKinds are lists below a resource whose items are not resources, such as recommendations.
func unnamedKinds(methods map[string]protoreflect.MethodDescriptor) (kinds []*Kind) {
	for _, method := range methods {
		match := listBelow.FindStringSubmatch(schema.Route(method).GetGet())
		if match == nil {
			continue
		}
		list := method.Output().Fields().ByJSONName(match[2])
		if list != nil && schema.Nested(list) && !proto.HasExtension(list.Message().Options(), annotations.E_Resource) {
			kinds = append(kinds, &Kind{
				Singular: strings.ToLower(string(list.Message().Name())), Plural: match[2],
				Message: list.Message(), pattern: []string{match[1], "*", match[2], "*"},
			})
		}
	}
	return kinds
}

// Named reports whether the kind's items have names. Those without can only be listed.
func (k *Kind) Named() bool { return k.Message.Fields().ByName("name") != nil }

func (k *Kind) findMethods(methods map[string]protoreflect.MethodDescriptor) {
	name := string(k.Message.Name())
	k.Getter, k.Creator, k.Updater = methods["Get"+name], methods["Create"+name], methods["Update"+name]
	k.Lister = methods["List"+strings.ToUpper(k.Plural[:1])+k.Plural[1:]]
	route := slices.Clone(k.pattern)
	for i := 1; i < len(route); i += 2 {
		route[i] = "*"
	}
	for _, method := range methods {
		rule := schema.Route(method)
		if rule.GetDelete() == "/v1/{name="+strings.Join(route, "/")+"}" {
			k.Deleter = method
		}
		// A single thing below a resource, as in {name=windows/*}/report, counts as a verb.
		verb, ok := strings.CutPrefix(rule.GetPost()+rule.GetGet(), "/v1/{name="+strings.Join(route, "/")+"}")
		if ok && verb != "" && !strings.ContainsAny(verb[1:], "./:") && !method.IsStreamingServer() {
			k.Verbs = append(k.Verbs, Verb{verb[1:], method})
		}
	}
	slices.SortFunc(k.Verbs, func(a, b Verb) int { return strings.Compare(a.Name, b.Name) })
}

// Find returns the kind with this singular or plural, in any case.
func Find(word string) (*Kind, error) {
	var known []string
	for _, kind := range Kinds() {
		if word := strings.ToLower(strings.TrimSpace(word)); word == kind.Singular || word == kind.Plural {
			return kind, nil
		}
		known = append(known, kind.Plural)
	}
	return nil, fmt.Errorf("%q is not a kind of resource; there are %s", word, strings.Join(known, ", "))
}

// OfName returns the kind of a whole resource name, such as "windows/w/tasks/east.node-01".
func OfName(name string) (*Kind, error) {
	parts := strings.Split(name, "/")
	if len(parts)%2 != 0 {
		return nil, fmt.Errorf("%q is not a resource name; for example windows/kernel-612", name)
	}
	return Find(parts[len(parts)-2])
}

// Name completes "ID", "PARENT/ID" or a whole name, in which collections may be singular.
func (k *Kind) Name(text string) (string, error) {
	// A kubeconfig context such as an ARN has slashes of its own, and the service knows a cluster by that name too.
	if k.Plural == "clusters" && strings.Contains(text, ":") {
		text = strings.ReplaceAll(strings.TrimPrefix(text, "clusters/"), "/", "%2F")
	}
	parts := strings.Split(text, "/")
	whole, name := len(parts) == len(k.pattern), slices.Clone(k.pattern)
	valid := whole || 2*len(parts) == len(k.pattern)
	for i := 1; valid && i < len(name); i += 2 {
		if name[i] = strings.TrimSpace(parts[i/2]); whole {
			collection, err := Find(parts[i-1])
			name[i], valid = strings.TrimSpace(parts[i]), err == nil && collection.Plural == name[i-1]
		}
		valid = valid && name[i] != ""
	}
	if !valid {
		return "", fmt.Errorf("%q does not name one of the %s; write %s or %s",
			text, k.Plural, k.Placeholder(), strings.Join(k.pattern, "/"))
	}
	return strings.Join(name, "/"), nil
}

// Placeholder stands for a name in usage texts: "WINDOW", or "WINDOW/TASK".
func (k *Kind) Placeholder() string {
	if k.Parent != nil {
		return strings.ToUpper(k.Parent.Singular + "/" + k.Singular)
	}
	return strings.ToUpper(k.Singular)
}

// Short drops the collections from a name, which leaves the form that Kind.Name completes.
func Short(name string) string {
	var ids []string
	for parts, i := strings.Split(name, "/"), 1; i < len(parts); i += 2 {
		ids = append(ids, parts[i])
	}
	return strings.Join(ids, "/")
}
