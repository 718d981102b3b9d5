package restinput

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/drydock-k8s/drydock/proto/schema"
)

// route says what a generated handler reads.
type route struct {
	body       string // as in google.api.HttpRule: a field, "*" or nothing
	readsQuery bool
}

var pathVariable = regexp.MustCompile(`\{([^=}]+)(=[^}]*)?\}`)

// routesOf keys routes by their method and runtime.Pattern's text.
func routesOf(services []protoreflect.ServiceDescriptor) map[string]route {
	routes := map[string]route{}
	for _, service := range services {
		for n := range service.Methods().Len() {
			method := service.Methods().Get(n)
			rule := schema.Route(method)
			if rule == nil {
				continue
			}
			for _, binding := range append([]*annotations.HttpRule{rule}, rule.GetAdditionalBindings()...) {
				verb, template := verbAndTemplate(binding)
				routes[verb+" "+patternText(template)] = route{
					body:       binding.GetBody(),
					readsQuery: readsQuery(method.Input(), template, binding.GetBody()),
				}
			}
		}
	}
	return routes
}

func verbAndTemplate(rule *annotations.HttpRule) (verb, template string) {
	switch p := rule.GetPattern().(type) {
	case *annotations.HttpRule_Get:
		return http.MethodGet, p.Get
	case *annotations.HttpRule_Post:
		return http.MethodPost, p.Post
	case *annotations.HttpRule_Put:
		return http.MethodPut, p.Put
	case *annotations.HttpRule_Patch:
		return http.MethodPatch, p.Patch
	case *annotations.HttpRule_Delete:
		return http.MethodDelete, p.Delete
	default:
		return rule.GetCustom().GetKind(), rule.GetCustom().GetPath()
	}
}

// patternText spells {name} as {name=*}, as runtime.Pattern does.
func patternText(template string) string {
	return pathVariable.ReplaceAllStringFunc(template, func(variable string) string {
		if strings.Contains(variable, "=") {
			return variable
		}
		return strings.TrimSuffix(variable, "}") + "=*}"
	})
}

// readsQuery follows the generator: a handler parses the query string only if
// some top-level field is bound to neither the path nor the body.
func readsQuery(request protoreflect.MessageDescriptor, template, body string) bool {
	if body == "*" {
		return false
	}
	bound := map[string]bool{body: true}
	for _, variable := range pathVariable.FindAllStringSubmatch(template, -1) {
		bound[variable[1]] = true
	}
	return slices.ContainsFunc(schema.Fields(request), func(field protoreflect.FieldDescriptor) bool {
		return !bound[string(field.Name())]
	})
}
