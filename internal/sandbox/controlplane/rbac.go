package controlplane

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	rbacapply "k8s.io/client-go/applyconfigurations/rbac/v1"
)

// Grant gives [DrydockUser] these cluster-wide rights in place of those of any earlier Grant, and
// returns once the API server enforces them.
func (cp *ControlPlane) Grant(ctx context.Context, rules ...rbacv1.PolicyRule) error {
	const name = "sandbox-drydock"
	// A right that means nothing shows when the authorizer has seen this version of the role.
	marker := "/granted/" + rand.Text()
	role := rbacapply.ClusterRole(name)
	for _, rule := range append(slices.Clone(rules),
		rbacv1.PolicyRule{Verbs: []string{"get"}, NonResourceURLs: []string{marker}}) {
		role.WithRules(rbacapply.PolicyRule().WithVerbs(rule.Verbs...).WithAPIGroups(rule.APIGroups...).
			WithResources(rule.Resources...).WithResourceNames(rule.ResourceNames...).
			WithNonResourceURLs(rule.NonResourceURLs...))
	}
	binding := rbacapply.ClusterRoleBinding(name).
		WithRoleRef(rbacapply.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind("ClusterRole").WithName(name)).
		WithSubjects(rbacapply.Subject().WithAPIGroup(rbacv1.GroupName).WithKind(rbacv1.UserKind).WithName(DrydockUser))

	apply := metav1.ApplyOptions{FieldManager: "sandbox", Force: true}
	if _, err := cp.Client.RbacV1().ClusterRoles().Apply(ctx, role, apply); err != nil {
		return fmt.Errorf("write the role: %w", err)
	}
	if _, err := cp.Client.RbacV1().ClusterRoleBindings().Apply(ctx, binding, apply); err != nil {
		return fmt.Errorf("bind the role: %w", err)
	}
	question := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:                  DrydockUser,
		NonResourceAttributes: &authorizationv1.NonResourceAttributes{Verb: "get", Path: marker},
	}}
	return wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, readyTimeout, true,
		func(ctx context.Context) (bool, error) {
			answer, err := cp.Client.AuthorizationV1().SubjectAccessReviews().Create(ctx,
				question, metav1.CreateOptions{})
			return err == nil && answer.Status.Allowed, err
		})
}
