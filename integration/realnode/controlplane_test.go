//go:build realnode && controlplane

package realnode_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/integration/realnode/guest"
	"github.com/drydock-k8s/drydock/internal/sandbox/process"
)

// planePatience allows for kubeadm's five minutes for each of three components.
const planePatience = 20 * time.Minute

// kubeadmInit takes the version and the kubelet's configuration. The guest has no image of etcd or of an add-on,
// and an emulated processor is too slow to keep a leader's lease.
const kubeadmInit = `
systemctl stop kubelet
rm /etc/kubernetes/kubelet.conf
systemd-run --unit test-etcd etcd --data-dir /var/lib/etcd --unsafe-no-fsync
for images in /srv/control-plane/*/images.tar; do ctr --namespace k8s.io images import $images; done
ln -s /srv/control-plane/%[1]s/kubectl /usr/bin/kubectl
cat >/run/init.yaml <<END
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
timeouts: {controlPlaneComponentHealthCheck: 10m, kubernetesAPICall: 5m}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v%[1]s
imageRepository: guest.invalid
etcd: {external: {endpoints: ["http://127.0.0.1:2379"]}}
dns: {disabled: true}
proxy: {disabled: true}
apiServer:
  certSANs: [127.0.0.1]
  extraVolumes: &programs [{name: programs, hostPath: /srv/control-plane, mountPath: /srv/control-plane}]
controllerManager: &alone
  extraArgs: [{name: leader-elect, value: "false"}]
  extraVolumes: *programs
scheduler: *alone
---
%[2]s
END
kubeadm init --config /run/init.yaml --skip-phases preflight
export KUBECONFIG=/etc/kubernetes/admin.conf
kubectl patch node guest --subresource status --type merge \
  --patch '{"status": {"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}]}}'
kubectl wait node guest --for condition=Ready --timeout 5m
`

func TestKubeadmUpgradesAControlPlane(t *testing.T) {
	_, g := borrowGuest(t)
	// The guest leaves its cluster for one of its own, so no other test can have it afterwards.
	t.Cleanup(func() {
		if !t.Failed() {
			harness.Must(t, stopShared())
		}
	})
	s := &scene{t: t, guest: g}
	s.installOldKubernetes()
	ctx, cancel := context.WithTimeout(t.Context(), planePatience)
	defer cancel()
	_, err := g.Run(ctx, "set -e"+fmt.Sprintf(kubeadmInit, guest.OldVersion, g.KubeletConfig()))
	harness.Must(t, err)
	t.Log("kubeadm init has finished")

	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	harness.Must(t, os.WriteFile(kubeconfig, []byte(s.inGuest(
		"sed 's|server: .*|server: https://"+process.Loopback(g.APIPort)+"|' /etc/kubernetes/admin.conf")), 0o600))
	s.server = harness.StartServer(t, harness.ServerOptions{})
	s.drydock("cluster", "add", "own", "--kubeconfig", kubeconfig)
	s.install("kubeadm-upgrade", "own")
	s.drydock("window", "create", "w", "--cluster", "own", "--all-nodes", "--start", "now",
		"--recipe", "kubeadm-upgrade", "--param", "version="+guest.Version)

	var task harness.Response
	for began := time.Now(); ; time.Sleep(time.Second) {
		task = s.server.Do("GET", window+"/tasks/own.guest", nil)
		if state := task.Get("state").String(); state == "SUCCEEDED" {
			break
		} else if state == "FAILED" || time.Since(began) > planePatience {
			t.Fatalf("want a task that succeeds, got %s", task)
		}
	}
	requireOutputs(t, task, map[string]string{"kubeadm": "apply"})
	const kubectl = "kubectl --kubeconfig /etc/kubernetes/admin.conf "
	s.requireInGuest(kubectl+"version 2>&1 | grep ^Server", "Server Version: v"+guest.Version)
	s.requireInGuest(kubectl+"get node guest -o 'jsonpath={.status.nodeInfo.kubeletVersion}{.spec.unschedulable}'",
		"v"+guest.Version)
	s.requireInGuest("sed -n 's/.*image: .*://p' /etc/kubernetes/manifests/*",
		strings.TrimSpace(strings.Repeat("v"+guest.Version+" ", 3)))
}
