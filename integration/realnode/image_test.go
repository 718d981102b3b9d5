//go:build realnode

package realnode_test

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/integration/realnode/guest"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
	"github.com/drydock-k8s/drydock/internal/sandbox/programs"
	"github.com/drydock-k8s/drydock/internal/sandbox/workload"
)

func TestImageTurnsReadyThroughTheChart(t *testing.T) {
	mustRun(t, exec.CommandContext(t.Context(), "make", "-C", harness.RepositoryFile(t, "."), "image"))
	s := newSceneWithoutServer(t, abrupt)
	harness.Must(t, s.guest.LoadImage(s.patience(), harness.RepositoryFile(t, "bin/drydock-image.tar")))

	token := rand.Text() + rand.Text()
	s.createSecret(token)
	s.installChart("replicas=1", "extraEnv[0].name=DRYDOCK_TOKEN", "extraEnv[0].value="+token)
	var pod corev1.Pod
	harness.Eventually(t, func() error {
		pods := s.Pods("app.kubernetes.io/name=drydock")
		if len(pods) != 1 || !workload.Ready(&pods[0]) {
			return fmt.Errorf("want one ready pod, got %v", pods)
		}
		pod = pods[0]
		return nil
	})

	const server = "/proc/$(pgrep -o -x drydock)"
	if user := s.inGuest("stat -c %u " + server); user != "65532" {
		t.Errorf("drydock runs as user %s", user)
	}
	s.inGuest("test $(grep -c 'BEGIN CERTIFICATE' " + server + "/root/etc/ssl/certs/ca-certificates.crt) -gt 50")

	image, healthCheck := composeService(t)
	if got := pod.Spec.Containers[0].Image; got != image {
		t.Errorf("the chart runs %s, and the compose file %s", got, image)
	}
	inPod := append([]string{"exec", "--namespace", s.Name, pod.Name, "--"}, healthCheck...)
	mustRun(t, s.Cluster.Kubectl(s.patience(), inPod...))
}

func (s *scene) createSecret(adminToken string) {
	s.t.Helper()
	database, err := url.Parse(pgtest.URL(s.t))
	harness.Must(s.t, err)
	database.Host = net.JoinHostPort(guest.Host, database.Port())
	_, err = s.Cluster.Client.CoreV1().Secrets(s.Name).Create(s.t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "drydock"},
		StringData: map[string]string{
			"database-url":   database.String(),
			"admin-token":    adminToken,
			"encryption-key": base64.StdEncoding.EncodeToString([]byte(rand.Text() + rand.Text())[:32]),
		},
	}, metav1.CreateOptions{})
	harness.Must(s.t, err)
}

func (s *scene) installChart(values ...string) {
	s.t.Helper()
	helm, err := programs.Path(s.t.Context(), "helm")
	harness.Must(s.t, err)
	cmd := exec.CommandContext(s.patience(), helm, "install", "drydock",
		harness.RepositoryFile(s.t, "deployments/helm/drydock"), "--set", strings.Join(values, ","),
		"--namespace", s.Name, "--kubeconfig", harness.Kubeconfig(s.t, s.Cluster.Admin()))
	cmd.Env = []string{"HOME=" + s.t.TempDir()}
	mustRun(s.t, cmd)
}

// composeService returns the image and the health check's command that the compose file gives Drydock.
func composeService(t *testing.T) (image string, healthCheck []string) {
	t.Helper()
	text, err := os.ReadFile(harness.RepositoryFile(t, "deployments/compose.yaml"))
	harness.Must(t, err)
	var compose struct {
		Services map[string]struct {
			Image       string
			HealthCheck struct{ Test []string }
		}
	}
	harness.Must(t, yaml.Unmarshal(text, &compose))
	service := compose.Services["drydock"]
	// The first word says that no shell is needed.
	if test := service.HealthCheck.Test; len(test) < 2 || test[0] != "CMD" {
		t.Fatalf("the image cannot run the health check %q", test)
	}
	return service.Image, service.HealthCheck.Test[1:]
}

func mustRun(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}
