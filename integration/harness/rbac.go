package harness

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
)

// account is both the name and the namespace of the service account in deployments/rbac.
const account = "drydock"

// Shipped returns a kubeconfig entry for the service account of deployments/rbac.
func (c *Cluster) Shipped() controlplane.Context { return c.Context(c.shippedToken) }

// KubeconfigPath returns the path of a kubeconfig that holds [Cluster.Shipped], so that tests prove
// the shipped roles to be enough.
func (c *Cluster) KubeconfigPath() string { return c.ControlPlane.KubeconfigPath() + "-shipped" }

// installRoles applies the manifests as an operator would.
func (c *Cluster) installRoles(ctx context.Context, baseOnly bool) error {
	root, err := repositoryRoot()
	if err != nil {
		return err
	}
	manifests := filepath.Join(root, "deployments", "rbac")
	if baseOnly {
		manifests = filepath.Join(manifests, "base.yaml")
	}
	if out, err := c.Kubectl(ctx, "create", "--validate=false", "--filename", manifests).CombinedOutput(); err != nil {
		return fmt.Errorf("apply %s: %w\n%s", manifests, err, out)
	}
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(30 * 24 * time.Hour / time.Second))},
	}
	request, err = c.Client.CoreV1().ServiceAccounts(account).CreateToken(ctx, account, request, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("get a token: %w", err)
	}
	c.shippedToken = request.Status.Token
	// Grant returns once the authorizer has seen its own writes, which follow the manifests'.
	if err := c.Grant(ctx); err != nil {
		return err
	}
	return controlplane.WriteKubeconfig(c.KubeconfigPath(), c.Shipped())
}

// AllowJobs binds the role of deployments/rbac/jobs.yaml in a namespace. Every pool's has it already.
func (c *Cluster) AllowJobs(t testing.TB, namespace string) {
	t.Helper()
	patiently(t, func(ctx context.Context) error {
		_, err := c.Client.RbacV1().RoleBindings(namespace).Create(ctx, &rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{GenerateName: "drydock-jobs-"},
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "drydock-jobs"},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: account, Namespace: account}},
		}, metav1.CreateOptions{})
		return err
	})
}
