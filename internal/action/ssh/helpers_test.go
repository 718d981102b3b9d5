package ssh

import (
	"context"
	"crypto/rand"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/sandbox/sshtest"
)

type fields = map[string]any

// hung only ends a test that has.
const hung = 3 * time.Minute

var (
	local  = maintenance.Host{Node: "node-1", Addresses: "InternalIP=127.0.0.1 Hostname=localhost"}
	runner = action.NewRunner(action.Config{Installation: "test"}, Kind)
)

// untilGo is a script's way to wait for the test. It gives up with the test's folder.
const untilGo = `until [ -e go ] || [ ! -d "$HOME" ]; do sleep 0.1; done`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > hung {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

func actionOf(t *testing.T, server *sshtest.Server, script string, changes fields) *maintenance.Action {
	t.Helper()
	sent := server.Settings(script)
	maps.Copy(sent, changes)
	settings, secrets, err := define(maintenance.DocumentOf(sent), nil)
	must(t, err)
	return &maintenance.Action{
		Kind: Kind.Name, Settings: maintenance.DocumentOf(settings), Secrets: maintenance.DocumentOf(secrets),
	}
}

// trial plays the scheduler for one run.
type trial struct {
	*sshtest.Server
	t    *testing.T
	call action.Call
}

func newTrial(t *testing.T, script string) *trial {
	t.Helper()
	t.Parallel()
	return trialOn(t, sshtest.Start(t), script, nil)
}

func trialOn(t *testing.T, server *sshtest.Server, script string, changes fields) *trial {
	t.Helper()
	task := maintenance.NewNodeTask("kernel", "east", local.Node, "uid")
	task.Run = maintenance.Run{Number: 1, Host: local, StartTime: time.Now(), Deadline: time.Now().Add(time.Hour)}
	return &trial{Server: server, t: t, call: action.Call{
		Action: actionOf(t, server, script, changes), Task: task,
		Window: &maintenance.Window{Meta: maintenance.Meta{ID: "kernel"}, UID: rand.Text()},
	}}
}

// until calls the run again and again, until a report is what is wanted. Then it hangs up, as a crash would.
func (r *trial) until(wanted func(action.Report) bool) (found action.Report) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), hung)
	defer cancel()
	for done := false; !done; {
		runner.Run(ctx, r.call, func(report action.Report) {
			if !done {
				if found, done = report, wanted(report); done || report.Result != nil {
					cancel()
				}
			}
		})
		if found.Accepted {
			r.call.Task.Run.State = maintenance.RunAccepted
		}
		if !done && ctx.Err() != nil {
			r.t.Fatalf("the run got no further than %+v, with the result %+v", found, found.Result)
		}
	}
	return found
}

func (r *trial) result() maintenance.Result {
	r.t.Helper()
	return *r.until(func(report action.Report) bool { return report.Result != nil }).Result
}

func (r *trial) waiting(text string) {
	r.t.Helper()
	r.until(func(report action.Report) bool { return strings.Contains(report.Waiting, text) })
}

func (r *trial) printed(text string) {
	r.t.Helper()
	r.until(func(report action.Report) bool { return strings.Contains(report.Tail, text) })
}

func (r *trial) wantError(text string, unknown bool) {
	r.t.Helper()
	if got := r.result(); !strings.Contains(got.Error, text) || got.Unknown != unknown {
		r.t.Fatalf("want an error with %q and Unknown=%t, got %+v", text, unknown, got)
	}
}

func (r *trial) wantOutput(want string) {
	r.t.Helper()
	if got := r.result(); got.Error != "" || got.Output != want {
		r.t.Fatalf("want the output %q, got %+v", want, got)
	}
}

func (r *trial) wantFile(name, want string) {
	r.t.Helper()
	if got := r.Read("home/" + name); got != want {
		r.t.Fatalf("%s holds %q, want %q", name, got, want)
	}
}

func (r *trial) finish() {
	r.t.Helper()
	must(r.t, runner.Finish(r.t.Context(), r.call))
	if left := r.Leftovers(); len(left) > 0 {
		r.t.Fatalf("the host still has %q", left)
	}
}
