// Package sshtest runs Debian's sshd on loopback for a test.
//
// It never runs as root, and its one account exists only in a file that nss_wrapper shows it. So it needs no change to
// the system, and a script has no rights on the machine.
package sshtest

import (
	"context"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/sandbox/process"
	"github.com/drydock-k8s/drydock/internal/sandbox/programs"
)

// User is the one account.
const User = "tester"

const nobody = 65534

// Server is one sshd, with a host key of each of the types ed25519, ecdsa and rsa in the files "host-TYPE". It lets
// in the key in the file "user", and certificates that the key in "authority" has signed.
type Server struct {
	Port int
	// Home is the user's home, and Bin a folder that comes first on its PATH.
	Home, Bin string

	t           testing.TB
	dir, prefix string
	owner       *syscall.Credential
	running     *process.Process
}

// Start starts a server that ends with the test.
func Start(t testing.TB) *Server {
	t.Helper()
	sshd, err := programs.Path(t.Context(), "sshd")
	must(t, err)
	dir, err := process.NewTempDir(t.Context(), "sshd")
	must(t, err)
	s := &Server{t: t, dir: dir.Path, prefix: filepath.Dir(filepath.Dir(sshd))}
	s.Home, s.Bin = s.Path("home"), s.Path("bin")
	s.Port, err = process.FreePort()
	must(t, err)
	t.Cleanup(func() {
		if s.Stop(); t.Failed() {
			t.Logf("sshd's log:\n%s", process.LastLines(s.Read("log"), 15))
		}
		_ = dir.Remove() // A script may still be writing; the next test sweeps up.
	})
	uid, gid := os.Getuid(), os.Getgid()
	if uid == 0 {
		uid, gid, s.owner = nobody, nobody, &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	must(t, os.Mkdir(s.Home, 0o700))
	must(t, os.Mkdir(s.Bin, 0o700))
	s.Write("passwd", fmt.Sprintf("%s:x:%d:%d::%s:/bin/sh\n", User, uid, gid, s.Home))
	s.Write("group", fmt.Sprintf("%s:x:%d:\n", User, gid))
	for file, kind := range map[string]string{
		"host-ed25519": "ed25519", "host-ecdsa": "ecdsa", "host-rsa": "rsa", "user": "ed25519", "authority": "ed25519",
	} {
		s.Keygen("-t", kind, "-b", map[bool]string{true: "2048", false: "256"}[kind == "rsa"], "-N", "", "-f", file)
	}
	s.Write("authorized_keys", s.Read("user.pub"))
	s.Restart()
	return s
}

// Restart stops the server if it runs, and starts it with these lines of sshd_config, which overrule the usual ones.
func (s *Server) Restart(config ...string) {
	s.t.Helper()
	s.Stop()
	config = append(config,
		"ListenAddress "+process.Loopback(s.Port), "PidFile none", "UsePAM no", "StrictModes no", "MaxStartups 100",
		"PasswordAuthentication no", "KbdInteractiveAuthentication no", "LoginGraceTime 0",
		"AuthorizedKeysFile "+s.Path("authorized_keys"), "TrustedUserCAKeys "+s.Path("authority.pub"),
		"HostKey "+s.Path("host-ed25519"), "HostKey "+s.Path("host-ecdsa"), "HostKey "+s.Path("host-rsa"),
		"SetEnv PATH="+s.Bin+":/usr/bin:/bin")
	// Later versions are several programs, and turn away an address whose logins fail.
	for helper, lines := range map[string]string{
		"sshd-session": "PerSourcePenalties no\nSshdSessionPath ", "sshd-auth": "SshdAuthPath ",
	} {
		if found, _ := filepath.Glob(filepath.Join(s.prefix, "usr/lib/openssh", helper)); len(found) > 0 {
			config = append(config, lines+found[0])
		}
	}
	s.Write("sshd_config", strings.Join(config, "\n")+"\n")
	must(s.t, filepath.WalkDir(s.dir, func(path string, _ fs.DirEntry, _ error) error {
		s.handOver(path)
		return nil
	}))
	libraries, _ := filepath.Glob(filepath.Join(s.prefix, "usr/lib/*-linux-*"))
	cmd := exec.Command(s.Program("sshd"), "-D", "-f", s.Path("sshd_config"), "-E", s.Path("log"))
	cmd.Dir, cmd.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: s.owner}
	cmd.Env = []string{
		"LD_LIBRARY_PATH=" + strings.Join(libraries, ":"), "LD_PRELOAD=libnss_wrapper.so",
		"NSS_WRAPPER_PASSWD=" + s.Path("passwd"), "NSS_WRAPPER_GROUP=" + s.Path("group"),
	}
	var err error
	s.running, err = process.Start(cmd, syscall.SIGKILL)
	must(s.t, err)
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	must(s.t, s.running.Await(ctx, func(context.Context) error {
		conn, err := net.Dial("tcp", process.Loopback(s.Port))
		if err == nil {
			err = conn.Close()
		}
		return err
	}))
}

// Stop kills the server, and the process of each connection, so that those drop.
func (s *Server) Stop() {
	if s.running == nil {
		return
	}
	s.running.Signal(syscall.SIGSTOP)
	killServers(s.running.PID())
	s.running.Kill()
	s.running = nil
}

// killServers kills the descendants of a process that are sshd too.
func killServers(parent int) {
	isChild := regexp.MustCompile(`^(\d+) \(sshd[^)]*\) \S ` + strconv.Itoa(parent) + " ")
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		stat, _ := os.ReadFile(file)
		if match := isChild.FindSubmatch(stat); match != nil {
			pid, _ := strconv.Atoi(string(match[1]))
			killServers(pid)
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

// Settings is the API's ssh message for this server.
func (s *Server) Settings(script string) map[string]any {
	return map[string]any{
		"user": User, "port": s.Port, "privateKey": s.Read("user"), "knownHosts": s.KnownHost("ed25519"),
		"script": script,
	}
}

// KnownHost is the line of known_hosts for the host key of one type.
func (s *Server) KnownHost(kind string) string {
	return fmt.Sprintf("[127.0.0.1]:%d %s", s.Port, s.Read("host-"+kind+".pub"))
}

// Program is the path of one that came with sshd.
func (s *Server) Program(name string) string { return filepath.Join(s.prefix, "bin", name) }

// Keygen runs ssh-keygen in the server's folder.
func (s *Server) Keygen(args ...string) {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), s.Program("ssh-keygen"), append([]string{"-q"}, args...)...)
	cmd.Dir = s.dir
	if output, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("ssh-keygen %q: %v: %s", args, err, output)
	}
}

// Path names a file in the server's folder, such as "home/notes".
func (s *Server) Path(name string) string { return filepath.Join(s.dir, name) }

// Read returns "" for a file that does not exist.
func (s *Server) Read(name string) string {
	text, _ := os.ReadFile(s.Path(name))
	return string(text)
}

// Write makes a file that the user owns and may run.
func (s *Server) Write(name, text string) {
	s.t.Helper()
	// A file that is open for writing in a child which another test is just starting could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	must(s.t, os.WriteFile(s.Path(name), []byte(text), 0o700)) //nolint:gosec // Some are programs.
	s.handOver(s.Path(name))
}

// Leftovers lists what Drydock has in the user's home.
func (s *Server) Leftovers() []string {
	found, _ := filepath.Glob(filepath.Join(s.Home, ".drydock*"))
	return found
}

func (s *Server) handOver(path string) {
	if s.owner != nil {
		_ = os.Lchown(path, nobody, nobody) // A running script may have removed it.
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
