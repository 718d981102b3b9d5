// Package postgres runs a private Postgres server as a child process.
//
// The server listens on loopback TCP alone and asks for a generated password. Its directory has:
//
//	lock          held by the one Drydock that uses the directory
//	password
//	postgres.log  and the log of the run before, postgres.log.old
//	server/       locked for as long as any Postgres process lives
//	server/data/  the database
package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/drydock-k8s/drydock/internal/sandbox/process"
)

const (
	role = "drydock"

	// Postgres gives these signals its own meanings.
	fastShutdown      = syscall.SIGINT
	immediateShutdown = syscall.SIGQUIT
)

// ErrInUse reports that another live process runs a server from the directory.
var ErrInUse = errors.New("in use by another drydock")

// Options configure a server.
type Options struct {
	// Dir has the server's files, and is created if it is missing.
	Dir string
	// Port is the loopback port to listen on. Zero picks a free one.
	Port int
	// NoFsync is faster, and loses the data if the machine (not just the process) crashes.
	NoFsync bool
	// Settings are further server settings, such as max_connections.
	Settings map[string]string
	// Progress is told if Postgres has to be installed. The default is standard error.
	Progress io.Writer
}

// Server is a Postgres server. It shuts down by itself if this process dies.
type Server struct {
	opts Options
	url  string

	mu   sync.Mutex
	dir  *directory
	proc *process.Process
}

// Start starts a server, creating its database on first use, and returns once it accepts
// connections. ctx bounds only the start.
func Start(ctx context.Context, opts Options) (*Server, error) {
	if opts.Dir == "" {
		return nil, errors.New("postgres: no directory was given")
	}
	s := &Server{opts: opts}
	if err := s.start(ctx); err != nil {
		return nil, err
	}
	s.url = (&url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(role, s.dir.password),
		Host:     process.Loopback(s.opts.Port),
		Path:     "/postgres",
		RawQuery: "sslmode=disable",
	}).String()
	return s, nil
}

// URL returns the superuser's connection string. It contains the password, so do not log it.
func (s *Server) URL() string { return s.url }

// Done is closed when the current run of the server ends, whether or not it was asked to.
func (s *Server) Done() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.proc.Done()
}

// Stop shuts the server down cleanly and frees the directory. It may be called again.
func (s *Server) Stop() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stop(fastShutdown)
}

// Crash ends the server without a checkpoint, so that its next start has to recover.
func (s *Server) Crash() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stop(immediateShutdown)
}

// Restart stops the server if it runs, and starts it again at the same URL.
func (s *Server) Restart(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.stop(fastShutdown); err != nil {
		return err
	}
	return s.start(ctx)
}

func (s *Server) stop(sig syscall.Signal) error {
	if s.dir == nil {
		return nil
	}
	err := s.proc.Stop(sig, time.Minute)
	s.dir.close()
	s.dir = nil
	return err
}

func (s *Server) start(ctx context.Context) (err error) {
	dir, err := openDirectory(ctx, s.opts.Dir)
	if err != nil {
		return fmt.Errorf("postgres: %w", err)
	}
	defer func() {
		if err != nil {
			dir.close()
			err = fmt.Errorf("postgres: %w", err)
		}
	}()
	bin, err := dir.prepare(ctx, s.opts)
	if err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		port := s.opts.Port
		if port == 0 {
			if port, err = process.FreePort(); err != nil {
				return err
			}
		}
		if err = s.launch(ctx, dir, bin, port); err == nil {
			s.dir, s.opts.Port = dir, port
			return nil
		}
		// Another process may have taken the port that we picked.
		if s.opts.Port != 0 || attempt == 3 || !errors.Is(err, process.ErrExited) {
			return err
		}
	}
}

func (s *Server) launch(ctx context.Context, dir *directory, bin string, port int) error {
	args := []string{
		"-D", dir.childPath(dataName), "-p", strconv.Itoa(port),
		"-c", ownMark, "-c", "listen_addresses=127.0.0.1",
		// Without a socket, neither the length of the path nor who can reach it matters.
		"-c", "unix_socket_directories=",
		"-c", "timezone=UTC", "-c", "log_timezone=UTC", "-c", "log_checkpoints=off",
	}
	if s.opts.NoFsync {
		args = append(args, "-c", "fsync=off", "-c", "full_page_writes=off")
	}
	for name, value := range s.opts.Settings {
		args = append(args, "-c", name+"="+value)
	}
	proc, err := process.Start(dir.command(filepath.Join(bin, "postgres"), args...), fastShutdown)
	if err != nil {
		return err
	}
	if err := proc.Await(ctx, func(context.Context) error {
		return accepting(dir.serverPath(dataName, pidName), proc.PID())
	}); err != nil {
		return errors.Join(dir.withLog(err), proc.Stop(immediateShutdown, 10*time.Second))
	}
	s.proc = proc
	return nil
}

// accepting reads the status line that pg_ctl reads. Connecting instead could reach a stranger
// who took the port.
func accepting(pidFile string, pid int) error {
	const statusLine = 7
	text, err := os.ReadFile(pidFile)
	if err != nil {
		return err
	}
	lines := strings.Split(string(text), "\n")
	if len(lines) <= statusLine || lines[0] != strconv.Itoa(pid) || strings.TrimSpace(lines[statusLine]) != "ready" {
		return errors.New("still starting")
	}
	return nil
}
