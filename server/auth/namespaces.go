package auth

import (
	"slices"
	"strings"

	reflectionv1 "google.golang.org/grpc/reflection/grpc_reflection_v1"
	reflectionv1alpha "google.golang.org/grpc/reflection/grpc_reflection_v1alpha"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// byNamespace lists the methods that keep to a caller's namespaces. A caller who has some is refused all others.
var byNamespace = []string{
	reflectionv1.ServerReflection_ServerReflectionInfo_FullMethodName,
	reflectionv1alpha.ServerReflection_ServerReflectionInfo_FullMethodName,
	v1.CalendarService_GetCalendar_FullMethodName,
	v1.NodeService_ListRecommendations_FullMethodName,
	v1.TokenService_WhoAmI_FullMethodName,
	v1.WorkloadService_ListNamespaces_FullMethodName,
	v1.WorkloadService_ListWorkloads_FullMethodName,
}

// RequireAllNamespaces refuses a principal that is limited to some.
func (p Principal) RequireAllNamespaces(what string) error {
	if len(p.Namespaces) == 0 {
		return nil
	}
	return maintenance.Refuse(maintenance.Forbidden, "NAMESPACE_NOT_ALLOWED",
		"%s is not for %s, who sees only the workloads in %s; list those, or the calendar",
		what, p.Name, strings.Join(p.Namespaces, ", "))
}

// Among returns the namespaces that a request is about: those that it names, or else the principal's. None is all.
func (p Principal) Among(field string, asked []string) ([]string, error) {
	if err := maintenance.CheckNamespaces(field, asked); err != nil || len(asked) == 0 {
		return p.Namespaces, err
	}
	for _, namespace := range asked {
		if !slices.Contains(p.Namespaces, namespace) && len(p.Namespaces) > 0 {
			return nil, p.RequireAllNamespaces("namespace " + namespace)
		}
	}
	return asked, nil
}
