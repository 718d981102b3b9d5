package controlplane

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/internal/sandbox/process"
)

const (
	etcd              = "etcd"
	apiServer         = "kube-apiserver"
	controllerManager = "kube-controller-manager"
	scheduler         = "kube-scheduler"

	readyTimeout = 5 * time.Minute
)

var controllers = []string{
	"deployment", "replicaset", "statefulset", "daemonset", "job", "disruption",
	"nodelifecycle", "taint-eviction-controller", "garbagecollector", "podgc", "namespace",
	"persistentvolume-binder", "pvc-protection", "pv-protection",
}

func (cp *ControlPlane) startEtcd(ctx context.Context) (err error) {
	if cp.etcdPort, err = process.FreePort(); err != nil {
		return err
	}
	peerPort, err := process.FreePort()
	if err != nil {
		return err
	}
	clientURL, peerURL := "http://"+process.Loopback(cp.etcdPort), "http://"+process.Loopback(peerPort)
	proc, err := cp.launch(etcd,
		"--data-dir="+cp.file("etcd"), "--unsafe-no-fsync", "--logger=zap", "--log-level=warn",
		"--listen-client-urls="+clientURL, "--advertise-client-urls="+clientURL,
		"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL, "--initial-cluster=default="+peerURL,
	)
	if err != nil {
		return err
	}
	return cp.await(ctx, etcd, proc, func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", process.Loopback(cp.etcdPort))
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// StopAPIServer makes the cluster unreachable, and keeps its data.
func (cp *ControlPlane) StopAPIServer() { cp.kill(apiServer) }

// StartAPIServer undoes [ControlPlane.StopAPIServer], at the same address.
func (cp *ControlPlane) StartAPIServer(ctx context.Context) error {
	cp.StopAPIServer()
	proc, err := cp.launch(apiServer, append([]string{
		"--etcd-servers=http://" + process.Loopback(cp.etcdPort),
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port=" + strconv.Itoa(cp.apiPort),
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/24",
		"--tls-cert-file=" + cp.file(certificateFile), "--tls-private-key-file=" + cp.file(keyFile),
		"--token-auth-file=" + cp.file(tokensFile), "--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + cp.file(keyFile), "--service-account-signing-key-file=" + cp.file(keyFile),
		"--allow-privileged", "--profiling=false",
		// Both wait for a controller that may not run. Simulated nodes are born Ready.
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
	}, cp.opts.APIServerArgs...)...)
	if err != nil {
		return err
	}
	return cp.await(ctx, apiServer, proc, func(ctx context.Context) error {
		err := cp.Client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
		if err != nil {
			return err
		}
		// Readiness does not wait for the built-in namespaces.
		for _, name := range []string{metav1.NamespaceDefault, metav1.NamespaceSystem, corev1.NamespaceNodeLease} {
			if _, err := cp.Client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{}); err != nil {
				return err
			}
		}
		return nil
	})
}

func (cp *ControlPlane) startControllers() error {
	common := []string{
		"--kubeconfig=" + cp.KubeconfigPath(), "--leader-elect=false", "--secure-port=0",
		"--kube-api-qps=1000", "--kube-api-burst=1000",
	}
	if !cp.opts.NoControllers {
		args := append([]string{"--controllers=" + strings.Join(controllers, ",")}, common...)
		if !cp.opts.NoticeDeadNodes {
			args = append(args, "--node-monitor-grace-period=8760h")
		}
		if _, err := cp.launch(controllerManager, args...); err != nil {
			return err
		}
	}
	if cp.opts.NoScheduler {
		return nil
	}
	_, err := cp.launch(scheduler, common...)
	return err
}

func (cp *ControlPlane) launch(program string, args ...string) (*process.Process, error) {
	log, err := os.OpenFile(cp.file(program+".log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(cp.paths[program], args...)
	cmd.Dir = cp.dir.Path
	cmd.Stdout, cmd.Stderr = log, log
	// Nothing is inherited, since ETCD_ and KUBERNETES_ variables would point at some other cluster.
	// A lazier garbage collector trades memory for CPU.
	cmd.Env = []string{"HOME=" + cp.dir.Path, "GOGC=200"}
	if program == etcd && runtime.GOARCH != "amd64" {
		cmd.Env = append(cmd.Env, "ETCD_UNSUPPORTED_ARCH="+runtime.GOARCH)
	}
	proc, err := process.Start(cmd, syscall.SIGKILL)
	if err != nil {
		return nil, err
	}
	cp.mu.Lock()
	defer cp.mu.Unlock()
	cp.running[program] = proc
	return proc, nil
}

func (cp *ControlPlane) await(
	ctx context.Context, program string, proc *process.Process, ready func(context.Context) error,
) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	if err := proc.Await(ctx, ready); err != nil {
		return cp.withLog(program, err)
	}
	return nil
}

func (cp *ControlPlane) kill(program string) {
	cp.mu.Lock()
	defer cp.mu.Unlock()
	if proc := cp.running[program]; proc != nil {
		proc.Kill()
		delete(cp.running, program)
	}
}

func (cp *ControlPlane) withLog(program string, err error) error {
	return fmt.Errorf("%w; its log ends:\n%s", err, process.LogTail(cp.file(program+".log"), 10))
}
