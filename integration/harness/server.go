package harness

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
	"github.com/drydock-k8s/drydock/internal/sandbox/process"
)

// ServerOptions configure `drydock serve`. The zero value is a server with an empty database and no clusters.
type ServerOptions struct {
	// Kubeconfig is the file whose contexts become clusters.
	Kubeconfig string
	// DatabaseURL defaults to a new, empty database.
	DatabaseURL string
	// PrivateDatabase passes no URL, so that the server runs a Postgres of its own.
	PrivateDatabase bool
	// DataDir, AdminToken and EncryptionKey default to new ones.
	DataDir, AdminToken, EncryptionKey string
	// Args and Env come last, and so override the harness's own.
	Args, Env []string
	// TLS is how to trust a server whose Args turn TLS on.
	TLS *tls.Config
	// Binary defaults to [Binary].
	Binary string
}

// Server is one replica of `drydock serve`, with an admin's client. Its test fails if it reports a
// data race, panics or exits unasked, and a failed test shows its log.
type Server struct {
	*Client
	// Options has the defaults filled in. Changes apply to the next start.
	Options ServerOptions
	// Addr is the host and port, which stay the same across restarts.
	Addr string

	t       testing.TB
	logPath string
	proc    *process.Process
}

// StartServer starts a server and waits until it is ready.
func StartServer(t testing.TB, opts ServerOptions) *Server {
	t.Helper()
	s := NewServer(t, opts)
	s.Start()
	return s
}

// NewServer prepares a server without starting it.
func NewServer(t testing.TB, opts ServerOptions) *Server {
	t.Helper()
	if opts.Binary == "" {
		opts.Binary = Binary(t)
	}
	if opts.DatabaseURL == "" && !opts.PrivateDatabase {
		opts.DatabaseURL = pgtest.URL(t)
	}
	if opts.DataDir == "" {
		opts.DataDir = t.TempDir()
	}
	if opts.AdminToken == "" {
		opts.AdminToken = rand.Text() + rand.Text()
	}
	if opts.EncryptionKey == "" {
		opts.EncryptionKey = base64.StdEncoding.EncodeToString([]byte(rand.Text() + rand.Text())[:32])
	}
	port, err := process.FreePort()
	Must(t, err)
	s := &Server{Options: opts, Addr: process.Loopback(port), t: t, logPath: filepath.Join(t.TempDir(), "drydock.log")}
	s.Client = newClient(t, s.Addr, opts.AdminToken, opts.TLS)
	s.Client.alive = s.alive
	t.Cleanup(s.finish)
	return s
}

// Replica starts another server on the same database.
func (s *Server) Replica() *Server {
	s.t.Helper()
	return StartServer(s.t, s.Options)
}

// Start starts the server, and waits until /readyz answers 200.
func (s *Server) Start() {
	s.t.Helper()
	Must(s.t, s.TryStart())
}

// TryStart is [Server.Start] for a server that may refuse to start. The error holds the end of its log.
func (s *Server) TryStart() error {
	if s.proc != nil {
		return errors.New("the server is already running")
	}
	log, err := os.OpenFile(s.logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := s.command()
	cmd.Stdout, cmd.Stderr = log, log
	if s.proc, err = process.Start(cmd, syscall.SIGKILL); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	err = s.proc.Await(ctx, func(ctx context.Context) error {
		resp, err := s.WithToken("").Try(ctx, http.MethodGet, "/readyz", nil)
		if err == nil && resp.Status != http.StatusOK {
			return fmt.Errorf("/readyz: %s", resp)
		}
		return err
	})
	if err != nil {
		s.Kill()
		return fmt.Errorf("%w; its log ends:\n%s", err, process.LogTail(s.logPath, 20))
	}
	return nil
}

// Kill is kill -9.
func (s *Server) Kill() {
	if s.proc != nil {
		s.proc.Kill()
		s.proc = nil
	}
	s.HTTP.CloseIdleConnections()
}

// Stop sends SIGTERM, and fails the test unless the server exits with status 0.
func (s *Server) Stop() {
	s.t.Helper()
	if s.proc == nil {
		return
	}
	s.HTTP.CloseIdleConnections()
	if err := errors.Join(s.proc.Stop(syscall.SIGTERM, Patience), s.proc.Wait()); err != nil {
		s.t.Errorf("drydock did not shut down cleanly: %v", err)
	}
	s.proc = nil
}

// Restart is [Server.Kill] and then [Server.Start].
func (s *Server) Restart() {
	s.t.Helper()
	s.Kill()
	s.Start()
}

// Signal signals the running server. SIGSTOP and SIGCONT freeze and thaw it.
func (s *Server) Signal(sig syscall.Signal) { s.proc.Signal(sig) }

// PID returns the running server's process ID.
func (s *Server) PID() int { return s.proc.PID() }

// Log returns all that the server has written, in all its runs.
func (s *Server) Log() string {
	text, _ := os.ReadFile(s.logPath)
	return string(text)
}

func (s *Server) command() *exec.Cmd {
	o := s.Options
	args := []string{"serve", "--listen", s.Addr, "--data-dir", o.DataDir}
	if o.DatabaseURL != "" {
		args = append(args, "--database-url", o.DatabaseURL)
	}
	if o.Kubeconfig != "" {
		args = append(args, "--kubeconfig", o.Kubeconfig)
	}
	cmd := exec.Command(o.Binary, append(args, o.Args...)...)
	cmd.Env = slices.Concat(Environment(),
		[]string{"DRYDOCK_ADMIN_TOKEN=" + o.AdminToken, "DRYDOCK_ENCRYPTION_KEY=" + o.EncryptionKey}, o.Env)
	return cmd
}

// Environment returns an environment in which to run drydock. It lacks the developer's own
// settings, which might point at a real installation or cluster.
func Environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "KUBECONFIG" || strings.HasPrefix(name, "DRYDOCK_") && name != "DRYDOCK_CACHE_DIR"
	})
	return append(env, "GORACE=atexit_sleep_ms=0")
}

func (s *Server) alive() error {
	if s.proc == nil {
		return nil
	}
	select {
	case <-s.proc.Done():
		return fmt.Errorf("drydock exited unasked: %w", errors.Join(process.ErrExited, s.proc.Wait()))
	default:
		return nil
	}
}

func (s *Server) finish() {
	if s.proc != nil {
		s.Signal(syscall.SIGCONT)
	}
	if err := s.alive(); err != nil {
		s.t.Error(err)
		s.Kill()
	}
	s.Stop()
	log := s.Log()
	for _, alarm := range []string{"WARNING: DATA RACE", "\npanic: ", "\nfatal error: ", "http: panic serving"} {
		if _, after, found := strings.Cut("\n"+log, alarm); found {
			s.t.Errorf("drydock logged:\n%s%.6000s", alarm, after)
		}
	}
	if s.t.Failed() {
		s.t.Logf("the log of drydock at %s ends:\n%s", s.Addr, process.LastLines(log, 200))
	}
}
