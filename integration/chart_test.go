package integration_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/programs"
)

func TestChartInstallsUnderRestrictedPodSecurity(t *testing.T) {
	t.Parallel()
	pool := harness.NewPool(t, 2)
	cluster, chart, home := pool.Cluster, harness.RepositoryFile(t, "deployments/helm/drydock"), t.TempDir()
	program, err := programs.Path(t.Context(), "helm")
	harness.Must(t, err)
	admin := harness.Kubeconfig(t, cluster.Admin())
	helm := func(args ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), program,
			append(args, "--kubeconfig", admin, "--namespace", pool.Name)...)
		cmd.Env = []string{"HOME=" + home}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("helm %s: %v\n%s", args[0], err, out)
		}
	}
	restricted := `{"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}`
	_, err = cluster.Client.CoreV1().Namespaces().Patch(t.Context(), pool.Name,
		types.MergePatchType, []byte(restricted), metav1.PatchOptions{})
	harness.Must(t, err)

	helm("lint", "--strict", chart)
	helm("install", "drydock", chart, "--set", "nodeSelector.pool="+pool.Name+
		",kubeconfigSecretName=clusters,tlsSecretName=tls,extraArgs={--window-retention=90d}")

	harness.Eventually(t, func() error {
		budget, err := cluster.Client.PolicyV1().PodDisruptionBudgets(pool.Name).Get(t.Context(),
			"drydock", metav1.GetOptions{})
		if err == nil && (budget.Status.CurrentHealthy != 2 || budget.Status.DisruptionsAllowed != 1) {
			return fmt.Errorf("want two healthy replicas, of which one may go: %+v", budget.Status)
		}
		return err
	})
	service, err := cluster.Client.CoreV1().Services(pool.Name).Get(t.Context(), "drydock", metav1.GetOptions{})
	harness.Must(t, err)
	pods := pool.Pods(metav1.FormatLabelSelector(&metav1.LabelSelector{MatchLabels: service.Spec.Selector}))
	if len(pods) != 2 {
		t.Fatalf("the Service selects %d pods, want 2", len(pods))
	}
	container := pods[0].Spec.Containers[0]
	for _, variable := range container.Env {
		if variable.Value != "" || variable.ValueFrom.SecretKeyRef.Name != "drydock" {
			t.Errorf("%s does not come from the Secret", variable.Name)
		}
	}
	// The kubelets are simulated, so the binary is asked whether it knows the flags.
	if out, err := runDrydock(t, "", nil, append(container.Args, "--help")...); err != nil ||
		!strings.Contains(out, "Usage") {
		t.Errorf("drydock %q: %v\n%s", container.Args, err, out)
	}
}
