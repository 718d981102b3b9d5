// Package manager builds Cluster API's core manager from its Go module, and runs it against a control plane, with
// its own CRDs and admission webhooks.
package manager

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"k8s.io/client-go/util/cert"

	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
	"github.com/drydock-k8s/drydock/internal/sandbox/process"
)

// Manager is a running manager. It ends if this process dies.
type Manager struct {
	dir  *process.TempDir
	proc *process.Process
}

// Start makes the control plane a management cluster. built is what [Build] returned.
func Start(ctx context.Context, built string, cp *controlplane.ControlPlane) (*Manager, error) {
	dir, err := process.NewTempDir(ctx, "cluster-api")
	if err != nil {
		return nil, err
	}
	m := &Manager{dir: dir}
	if err := m.start(ctx, built, cp); err != nil {
		return nil, errors.Join(fmt.Errorf("%w; the manager's log ends:\n%s", err, m.Log(20)), m.Stop())
	}
	return m, nil
}

func (m *Manager) start(ctx context.Context, built string, cp *controlplane.ControlPlane) error {
	for _, args := range [][]string{
		{"create", "--validate=false", "--filename", filepath.Join(built, "config", "crd", "bases")},
		{"wait", "--for=condition=Established", "--timeout=5m", "crd", "--all"},
	} {
		if out, err := cp.Kubectl(ctx, args...).CombinedOutput(); err != nil {
			return fmt.Errorf("install the CRDs: %w\n%s", err, out)
		}
	}
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return err
	}
	err = errors.Join(os.WriteFile(m.file("tls.crt"), certificate, 0o600), os.WriteFile(m.file("tls.key"), key, 0o600))
	if err != nil {
		return err
	}
	port, err := process.FreePort()
	if err != nil {
		return err
	}
	if err := m.launch(ctx, built, cp, port); err != nil {
		return err
	}
	return registerWebhooks(ctx, built, cp, port, certificate)
}

func (m *Manager) launch(ctx context.Context, built string, cp *controlplane.ControlPlane, port int) error {
	log, err := os.Create(m.file("log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(filepath.Join(built, "manager"),
		"--webhook-port="+strconv.Itoa(port), "--webhook-cert-dir="+m.dir.Path,
		"--health-addr=0", "--diagnostics-address=0",
		"--skip-crd-migration-phases=StorageVersionMigration,CleanupManagedFields")
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{"KUBECONFIG=" + cp.KubeconfigPath(), "GOGC=200"}, log, log
	if m.proc, err = process.Start(cmd, syscall.SIGKILL); err != nil {
		return err
	}
	return m.proc.Await(ctx, func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", process.Loopback(port))
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

var webhookService = regexp.MustCompile(`service:\s+name: \S+\s+namespace: \S+\s+path: (\S+)`)

func registerWebhooks(
	ctx context.Context, built string, cp *controlplane.ControlPlane, port int, certificate []byte,
) error {
	manifests, err := os.ReadFile(filepath.Join(built, "config", "webhook", "manifests.yaml"))
	if err != nil {
		return err
	}
	direct := fmt.Sprintf(`{url: "https://%s${1}", caBundle: %q}`,
		process.Loopback(port), base64.StdEncoding.EncodeToString(certificate))
	cmd := cp.Kubectl(ctx, "create", "--validate=false", "--filename", "-")
	cmd.Stdin = strings.NewReader(webhookService.ReplaceAllString(string(manifests), direct))
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("register the webhooks: %w\n%s", err, out)
	}
	return nil
}

// Log returns the last lines that the manager has written.
func (m *Manager) Log(lines int) string { return process.LogTail(m.file("log"), lines) }

// Stop ends the manager.
func (m *Manager) Stop() error {
	if m.proc != nil {
		m.proc.Kill()
	}
	return m.dir.Remove()
}

func (m *Manager) file(name string) string { return filepath.Join(m.dir.Path, name) }
