package faults_test

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/process"
	"github.com/drydock-k8s/drydock/internal/sandbox/programs"
)

// Round robin gives each transaction another connection than the last, which shows any reliance on one.
const pgBouncerConfig = `[databases]
* = host=%s port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s
pool_mode = transaction
default_pool_size = 5
min_pool_size = 5
server_round_robin = 1
`

// startPgBouncer returns a URL that leads to the database through PgBouncer in transaction mode.
func startPgBouncer(t *testing.T, databaseURL string) string {
	program, err := programs.Path(t.Context(), "pgbouncer")
	harness.Must(t, err)
	address, err := url.Parse(databaseURL)
	harness.Must(t, err)
	port, err := process.FreePort()
	harness.Must(t, err)
	dir, err := os.MkdirTemp("", "pgbouncer")
	harness.Must(t, err)
	t.Cleanup(func() { harness.Must(t, os.RemoveAll(dir)) })

	config, users := filepath.Join(dir, "pgbouncer.ini"), filepath.Join(dir, "users")
	password, _ := address.User.Password()
	harness.Must(t, os.WriteFile(users, fmt.Appendf(nil, "%q %q\n", address.User.Username(), password), 0o600))
	harness.Must(t,
		os.WriteFile(config, fmt.Appendf(nil, pgBouncerConfig, address.Hostname(), address.Port(), port, users), 0o600))
	var log bytes.Buffer
	cmd := exec.Command(program, config)
	cmd.Stderr = &log
	if os.Geteuid() == 0 {
		// PgBouncer refuses to run as root.
		const nobody = 65534
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		for _, path := range []string{config, users, dir} {
			harness.Must(t, os.Chown(path, nobody, nobody))
		}
	}
	bouncer, err := process.Start(cmd, syscall.SIGKILL)
	harness.Must(t, err)
	t.Cleanup(func() {
		if bouncer.Kill(); t.Failed() {
			t.Logf("the log of PgBouncer ends:\n%s", process.LastLines(log.String(), 20))
		}
	})
	address.Host = process.Loopback(port)
	harness.Must(t, bouncer.Await(t.Context(), func(context.Context) error {
		conn, err := net.Dial("tcp", address.Host)
		if err != nil {
			return err
		}
		return conn.Close()
	}))
	return address.String()
}
