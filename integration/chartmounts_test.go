package integration_test

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/programs"
)

func TestChartMountsWhatLoginsNeed(t *testing.T) {
	t.Parallel()
	helm, err := programs.Path(t.Context(), "helm")
	harness.Must(t, err)
	manual, err := os.ReadFile(harness.RepositoryFile(t, "docs/deploying.md"))
	harness.Must(t, err)
	cmd := exec.CommandContext(t.Context(), helm, "template", "drydock",
		harness.RepositoryFile(t, "deployments/helm/drydock"), "--show-only", "templates/deployment.yaml",
		"--values", "-", "--set", "caBundle.secretName=more-ca,podLabels.identity=true",
		"--set", "initContainers[0].name=copy,initContainers[0].image=login")
	cmd.Env = []string{"HOME=" + t.TempDir()}
	cmd.Stdin = strings.NewReader(
		regexp.MustCompile("(?s)```yaml by=" + t.Name() + "\n(.*?)```").FindStringSubmatch(string(manual))[1])
	rendered, err := cmd.Output()
	harness.Must(t, err)
	deployment := &appsv1.Deployment{}
	harness.Must(t, yaml.UnmarshalStrict(rendered, deployment))
	deployment.Namespace = "default"
	deployment, err = harness.SharedCluster(t, "east").Client.AppsV1().Deployments("default").Create(t.Context(),
		deployment, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	harness.Must(t, err)

	pod, env, mounted := deployment.Spec.Template.Spec, map[string]string{}, map[string]corev1.Volume{}
	for _, variable := range pod.Containers[0].Env {
		env[variable.Name] = variable.Value
	}
	for _, mount := range pod.Containers[0].VolumeMounts {
		at := slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
		mounted[mount.MountPath] = pod.Volumes[at]
	}
	tokenDir, tokenFile := filepath.Split(env["AWS_WEB_IDENTITY_TOKEN_FILE"])
	token := mounted[filepath.Clean(tokenDir)].Projected.Sources[0].ServiceAccountToken
	bundle := mounted[env["SSL_CERT_DIR"]].Projected.Sources
	if token.Path != tokenFile || token.Audience != "sts.amazonaws.com" || mounted[env["HOME"]].EmptyDir == nil ||
		bundle[0].ConfigMap.Name != "company-ca" || bundle[1].Secret.Name != "more-ca" ||
		mounted["/etc/drydock/clusters"].Secret.SecretName != "clusters" ||
		deployment.Spec.Template.Labels["identity"] != "true" || len(pod.InitContainers) != 1 {
		t.Errorf("the chart gives:\n%s", rendered)
	}
}

func TestAMountedBundleIsTrusted(t *testing.T) {
	t.Parallel()
	receiver := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	// This is how a kubelet lays a volume out.
	dir := t.TempDir()
	harness.Must(t, os.Mkdir(filepath.Join(dir, "..data"), 0o700))
	harness.Must(t, os.WriteFile(filepath.Join(dir, "..data", "ca.crt"),
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: receiver.Certificate().Raw}), 0o600))
	harness.Must(t, os.Symlink("..data/ca.crt", filepath.Join(dir, "ca.crt")))
	server := harness.StartServer(t, harness.ServerOptions{Env: []string{"SSL_CERT_DIR=" + dir}})
	server.Post("/v1/subscriptions?subscriptionId=audit", object{"webhook": object{"url": receiver.URL}})
	if answer := server.Post("/v1/subscriptions/audit:test", object{}); !answer.Get("delivered").Bool() {
		t.Errorf("the test gave %s", answer)
	}
}
