//go:build realnode

package guest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
)

// kubeletConfig takes the port and the shutdown's grace periods. Only loopback reaches that port, so the
// kubelet asks for no credentials. Images are never collected, since none could be pulled again.
const kubeletConfig = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
port: %d
shutdownGracePeriod: %s
shutdownGracePeriodCriticalPods: %s
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: systemd
localStorageCapacityIsolation: false
makeIPTablesUtilChains: false
imageGCHighThresholdPercent: 100
`

// shutdownGracePeriod is long, so that a stalled guest still reports the end of its pods. It need not use it up.
const shutdownGracePeriod = 50 * time.Second

// join makes the Node itself, as a cloud's controller would, to give it an address on loopback.
func (g *Guest) join(ctx context.Context) error {
	_, err := g.plane.Client.CoreV1().Nodes().Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: NodeName, Labels: map[string]string{corev1.LabelHostname: NodeName}},
		Status: corev1.NodeStatus{
			Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	config, err := clientcmd.LoadFromFile(g.plane.KubeconfigPath())
	if err != nil {
		return err
	}
	cluster := config.Clusters[g.plane.Name]
	cluster.Server, cluster.TLSServerName = fmt.Sprintf("https://%s:%d", Host, g.plane.Port()), "localhost"
	kubeconfig, err := clientcmd.Write(*config)
	if err != nil {
		return err
	}
	_, err = g.run(ctx, "mkdir -p /etc/kubernetes && cat >/etc/kubernetes/kubelet.conf", bytes.NewReader(kubeconfig))
	if err != nil {
		return err
	}
	g.graceful = true
	return g.RestartKubelet(ctx)
}

// SetGracefulShutdown turns the kubelet's graceful shutdown on, as it is at first, or off. It returns
// once the node would shut down that way.
func (g *Guest) SetGracefulShutdown(ctx context.Context, on bool) error {
	if on == g.graceful {
		return g.awaitInhibitor(ctx)
	}
	g.graceful = on
	return g.RestartKubelet(ctx)
}

// KubeletConfig is what [Guest.RestartKubelet] writes to the kubelet's file, which is where kubeadm keeps it.
func (g *Guest) KubeletConfig() string {
	var period time.Duration
	if g.graceful {
		period = shutdownGracePeriod
	}
	return fmt.Sprintf(kubeletConfig, g.kubeletPort, period, period/2)
}

// RestartKubelet starts a new kubelet, whether or not one runs, and waits until it reports that it is Ready.
func (g *Guest) RestartKubelet(ctx context.Context) error {
	const stop = "systemctl stop kubelet && mkdir -p /var/lib/kubelet && cat >/var/lib/kubelet/config.yaml && sync"
	if _, err := g.run(ctx, stop, strings.NewReader(g.KubeletConfig())); err != nil {
		return err
	}
	nodes := g.plane.Client.CoreV1().Nodes()
	before, err := nodes.Get(ctx, NodeName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if _, err := g.Run(ctx, "systemctl start kubelet"); err != nil {
		return err
	}
	err = g.qemu.Await(ctx, func(ctx context.Context) error {
		node, err := nodes.Get(ctx, NodeName, metav1.GetOptions{})
		if err == nil && (!Ready(node) || heartbeat(node).Equal(heartbeat(before))) {
			return errors.New("the new kubelet has not reported that it is Ready")
		}
		return err
	})
	if err != nil {
		return err
	}
	return g.awaitInhibitor(ctx)
}

// awaitInhibitor waits for the lock by which a kubelet with graceful shutdown delays its host's.
func (g *Guest) awaitInhibitor(ctx context.Context) error {
	if !g.graceful {
		return nil
	}
	return g.await(ctx, "systemd-inhibit --list | grep -q kubelet")
}

// Ready reports whether a node's status says that it is Ready.
func Ready(node *corev1.Node) bool { return readyCondition(node).Status == corev1.ConditionTrue }

func heartbeat(node *corev1.Node) time.Time { return readyCondition(node).LastHeartbeatTime.Time }

func readyCondition(node *corev1.Node) corev1.NodeCondition {
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady {
			return c
		}
	}
	return corev1.NodeCondition{}
}

// LoadImage gives the guest's containerd the images of an archive on this machine.
func (g *Guest) LoadImage(ctx context.Context, archive string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = g.run(ctx, "systemctl start containerd && ctr --namespace k8s.io images import - && sync", file)
	return err
}
