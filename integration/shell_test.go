package integration_test

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// userShell runs drydock's client commands, with saved contexts of its own.
type userShell struct {
	t      *testing.T
	env    []string
	config string
	stdin  string
	// terminal takes the place of stdin.
	terminal *os.File
}

func newUserShell(t *testing.T, env ...string) userShell {
	config := filepath.Join(t.TempDir(), "drydock", "config.yaml")
	return userShell{
		t: t, config: config, env: append(env, "DRYDOCK_CONFIG="+config, "GORACE=atexit_sleep_ms=0", "TZ=Asia/Tokyo"),
	}
}

func userShellFor(t *testing.T, server *harness.Server) userShell {
	return newUserShell(t, "DRYDOCK_SERVER="+server.URL, "DRYDOCK_TOKEN="+server.Token)
}

func (u userShell) typing(stdin string) userShell {
	u.stdin = stdin
	return u
}

// run requires the exit code and the words, and returns all the output.
func (u userShell) run(code int, args []string, words ...string) string {
	u.t.Helper()
	return u.start(args).wait(code, words...)
}

// shellJob is a command that is still running.
type shellJob struct {
	t    *testing.T
	cmd  *exec.Cmd
	done chan struct{}
	mu   sync.Mutex
	text strings.Builder
}

func (u userShell) start(args []string) *shellJob {
	u.t.Helper()
	binary := harness.Binary(u.t)
	ctx, cancel := context.WithTimeout(u.t.Context(), 5*harness.Patience)
	job := &shellJob{t: u.t, cmd: exec.CommandContext(ctx, binary, args...), done: make(chan struct{})}
	job.cmd.Env, job.cmd.Stdin = append(harness.Environment(), u.env...), strings.NewReader(u.stdin)
	if u.terminal != nil {
		job.cmd.Stdin = u.terminal
	}
	pipe, err := job.cmd.StdoutPipe()
	harness.Must(u.t, err)
	job.cmd.Stderr = job.cmd.Stdout
	harness.Must(u.t, job.cmd.Start())
	go func() {
		defer close(job.done)
		defer cancel()
		for lines := bufio.NewScanner(pipe); lines.Scan(); {
			job.mu.Lock()
			job.text.WriteString(lines.Text() + "\n")
			job.mu.Unlock()
		}
		_ = job.cmd.Wait()
	}()
	u.t.Cleanup(func() { <-job.done })
	return job
}

func (j *shellJob) output() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.String()
}

// await returns once the output has the words. The command's own time limit bounds the wait.
func (j *shellJob) await(words ...string) string {
	j.t.Helper()
	for !containsAll(j.output(), words) {
		select {
		case <-j.done:
			return j.wait(j.cmd.ProcessState.ExitCode(), words...)
		case <-time.After(50 * time.Millisecond):
		}
	}
	return j.output()
}

func (j *shellJob) wait(code int, words ...string) string {
	j.t.Helper()
	<-j.done
	if got := j.cmd.ProcessState.ExitCode(); got != code || !containsAll(j.output(), words) {
		j.t.Fatalf("drydock %q exited with %d, want %d and the words %q:\n%s",
			j.cmd.Args[1:], got, code, words, j.output())
	}
	return j.output()
}

// argv splits a command line at spaces, and adds arguments that hold some.
func argv(line string, more ...string) []string { return append(strings.Fields(line), more...) }
