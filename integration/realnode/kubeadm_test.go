//go:build realnode

package realnode_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/integration/realnode/guest"
)

const kubernetesPackages = "kubeadm kubectl kubelet"

// newKubeadmScene makes the guest a worker as kubeadm would have left it a minor version ago.
func newKubeadmScene(t *testing.T) *scene {
	t.Helper()
	s := newScene(t, abrupt)
	s.usePackages([]string{"core:/stable:/v1.33/deb/ /"},
		strings.ReplaceAll(kubernetesPackages+" ", " ", "="+guest.OldVersion+"-1.1 "))
	s.inGuest(`apt-mark hold kubeadm kubelet && echo 'KUBELET_KUBEADM_ARGS=` +
		`"--container-runtime-endpoint=unix:///run/containerd/containerd.sock"' >/var/lib/kubelet/kubeadm-flags.env`)
	harness.Must(t, s.guest.RestartKubelet(s.patience()))
	s.requireKubelet(guest.OldVersion)
	s.PatchNode(s.node, `{"metadata": {"annotations": `+
		`{"kubeadm.alpha.kubernetes.io/cri-socket": "unix:///run/containerd/containerd.sock"}}}`)

	configMaps := s.Cluster.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	for name, data := range map[string]map[string]string{
		"kubelet-config": {"kubelet": s.guest.KubeletConfig() + "maxPods: 77\n"},
		"kubeadm-config": {"ClusterConfiguration": "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\n" +
			"kubernetesVersion: v" + guest.Version},
	} {
		// An earlier test may have left it.
		_ = configMaps.Delete(t.Context(), name, metav1.DeleteOptions{})
		_, err := configMaps.Create(t.Context(),
			&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: data}, metav1.CreateOptions{})
		harness.Must(t, err)
	}
	s.install("kubeadm-upgrade")
	return s
}

func (s *scene) requireKubelet(version string) {
	s.t.Helper()
	if got := s.Node(s.node).Status.NodeInfo.KubeletVersion; got != "v"+version {
		s.t.Fatalf("the kubelet is at %s, want %s", got, version)
	}
}

func (s *scene) requireUpgraded() {
	s.t.Helper()
	s.requireKubelet(guest.Version)
	// Only kubeadm can have brought this from the cluster's configuration.
	if pods := s.Node(s.node).Status.Capacity.Pods().Value(); pods != 77 {
		s.t.Errorf("the kubelet has room for %d pods, want 77", pods)
	}
	s.requireInGuest("apt-mark showhold; ls /etc/kubernetes | grep drydock; dpkg-query --show kubectl",
		"kubeadm kubelet kubectl "+guest.Version+"-1.1")
	s.requireReboots(0)
}

func TestKubeadmUpgradesAWorkerAfterFailingHalfway(t *testing.T) {
	s := newKubeadmScene(t)
	s.onConfigure("kubelet", `echo "the disk is full"; exit 1`)
	s.bookRecipe("kubeadm-upgrade", "--param", "version="+guest.Version)

	if failed := s.awaitTask("FAILED"); !strings.Contains(failed.Get("output").String(), "the disk is full") {
		t.Fatalf("want the script's output, got %s", failed)
	}
	s.requireKubelet(guest.OldVersion)
	s.requireInGuest("apt-mark showhold", "kubeadm kubelet")

	s.onConfigure("kubelet", "true")
	s.server.Post(s.task()+":retry", object{})
	s.awaitGivenBack()
	requireOutputs(t, s.server.Get(s.task()), map[string]string{"kubeadm": "node"})
	s.requireUpgraded()
	s.removePackages("kubectl")
}

func TestKubeadmUpgradesAWorkerAsARelease(t *testing.T) {
	s := newKubeadmScene(t)
	s.observer = s.Cluster.Observe(t)
	s.drydock("channel", "create", "stable", "--node-selector", s.Selector)
	s.drydock("cluster", "update", s.Cluster.Name, "--channel", "stable")
	s.drydock("channel-release", "create", "stable/next", "--version", guest.Version, "--recipe", "kubeadm-upgrade")

	release := s.await("/v1/channels/stable/releases/next", "an end", func(r harness.Response) bool {
		return r.Get("state").String() == "COMPLETE" || r.Get("state").String() == "HALTED"
	})
	if release.Get("state").String() != "COMPLETE" {
		t.Fatal(release, s.server.Get("/v1/windows/-/tasks"))
	}
	s.awaitFree()
	s.observer.History().OnNode(s.node).RequireOrder(t, "Cordoned", "Condition Drained=True", "Uncordoned")
	s.requireUpgraded()
	s.removePackages("kubectl")
}
