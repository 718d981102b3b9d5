//go:build realnode

package guest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/drydock-k8s/drydock/internal/sandbox/process"
)

// attemptTimeout ends a try that QEMU accepted for a guest that was not listening yet.
const attemptTimeout = 30 * time.Second

// Login is access to the guest's sshd, for root and for the user ops, who may use sudo.
type Login struct {
	// Port is on 127.0.0.1.
	Port int
	// PrivateKey signs in, and HostKey is the server's public key. Both are in OpenSSH's formats.
	PrivateKey, HostKey []byte
}

func newLogin(disk string) (Login, error) {
	port, portErr := process.FreePort()
	privateKey, privateErr := os.ReadFile(filepath.Join(disk, "client-key"))
	hostKey, hostErr := os.ReadFile(filepath.Join(disk, "host-key.pub"))
	return Login{Port: port, PrivateKey: privateKey, HostKey: hostKey}, errors.Join(portErr, privateErr, hostErr)
}

func (l Login) config() (*ssh.ClientConfig, error) {
	signer, err := ssh.ParsePrivateKey(l.PrivateKey)
	if err != nil {
		return nil, err
	}
	hostKey, _, _, _, err := ssh.ParseAuthorizedKey(l.HostKey)
	if err != nil {
		return nil, err
	}
	return &ssh.ClientConfig{
		User: "root", Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)}, HostKeyCallback: ssh.FixedHostKey(hostKey),
	}, nil
}

// Run runs a shell command as root in the guest, and returns its output without the space around it.
func (g *Guest) Run(ctx context.Context, command string) (string, error) {
	return g.run(ctx, command, nil)
}

func (g *Guest) run(ctx context.Context, command string, input io.Reader) (string, error) {
	config, err := g.SSH.config()
	if err != nil {
		return "", err
	}
	address := process.Loopback(g.SSH.Port)
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	secured, channels, requests, err := ssh.NewClientConn(conn, address, config)
	if err != nil {
		return "", fmt.Errorf("sign in to the guest: %w", err)
	}
	session, err := ssh.NewClient(secured, channels, requests).NewSession()
	if err != nil {
		return "", fmt.Errorf("open a shell in the guest: %w", err)
	}
	session.Stdin = input
	out, err := session.CombinedOutput(command)
	if err != nil {
		return "", fmt.Errorf("%q in the guest: %w\n%s", command, err, out)
	}
	return strings.TrimSpace(string(out)), nil
}

// await repeats a command until it succeeds.
func (g *Guest) await(ctx context.Context, command string) error {
	return g.qemu.Await(ctx, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
		_, err := g.Run(ctx, command)
		return err
	})
}

// Logs returns the end of the console, and of the journal if the guest answers, to explain a failure.
func (g *Guest) Logs() string {
	ctx, cancel := context.WithTimeout(context.Background(), attemptTimeout)
	defer cancel()
	// The kubelet keeps saying that it cannot measure the root file system, and that it is slow.
	journal, err := g.Run(ctx, "journalctl --no-pager --unit=kubelet --unit=containerd | "+
		"grep -Ev 'filesystem info|Housekeeping' | tail -n 80 | cut -c -400")
	if err != nil {
		journal = err.Error()
	}
	return fmt.Sprintf("the guest's console ends:\n%s\nits journal ends:\n%s",
		process.LogTail(g.file("console"), 20), journal)
}
