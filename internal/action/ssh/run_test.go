package ssh

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/sandbox/sshtest"
)

// onEachHost runs a test on the system's own tools, on busybox alone, and on that without setsid.
func onEachHost(t *testing.T, script string, test func(t *testing.T, r *trial)) {
	t.Parallel()
	const applets = "sh base64 cat date env find grep id ln mkdir mv readlink rm sleep sync tail wc"
	for name, tools := range map[string]string{"coreutils": "", "busybox": applets + " setsid", "bare": applets} {
		t.Run(name, func(t *testing.T) {
			r := newTrial(t, script)
			for applet := range strings.FieldsSeq(tools) {
				must(t, os.Symlink(r.Program("busybox"), filepath.Join(r.Bin, applet)))
			}
			if tools != "" {
				r.Restart("SetEnv PATH=" + r.Bin)
			}
			test(t, r)
		})
	}
}

func alive(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestParametersStayTextAndNothingIsLeft(t *testing.T) {
	const value = "a 'b' \"c\" $(touch x) `touch x` \\n $HOME %s é\n\nEOF\n'; touch x; '\r\n"
	onEachHost(t, `printf %s "$DRYDOCK_PARAM_MY_NOTE" >note; cat
echo "$DRYDOCK_NODE $DRYDOCK_OUTPUT_EARLIER"; echo warning >&2; echo changed=3 >>"$DRYDOCK_OUTPUTS"`,
		func(t *testing.T, r *trial) {
			r.call.Task.Run.Parameters = map[string]string{"my-note": value}
			r.call.Task.Outputs = map[string]string{"earlier": "yes"}
			r.wantOutput("node-1 yes\nwarning")
			if got := r.result().Outputs; len(got) != 1 || got["changed"] != "3" {
				t.Errorf("the outputs are %v", got)
			}
			r.wantFile("note", value)
			if info, err := os.Stat(r.Leftovers()[0]); err != nil || info.Mode().Perm() != 0o700 {
				t.Errorf("others can enter the run's folder: %v, %v", info.Mode(), err)
			}
			r.finish()
			if files, _ := os.ReadDir(r.Home); len(files) != 1 {
				t.Errorf("the home holds %v", files)
			}
		})
}

func TestHowAScriptEnds(t *testing.T) {
	t.Parallel()
	server := sshtest.Start(t)
	for script, want := range map[string]string{
		"echo one; echo no space left >&2; exit 7": "exited with status 7: no space left",
		"#!/bin/sh -e\nfalse\necho on":             "exited with status 1",
		"#!/no/such/program":                       "exited with status 127",
		"kill -KILL $$":                            "exited with status 137",
		`echo nonsense >>"$DRYDOCK_OUTPUTS"`:       "line 1 of the outputs",
	} {
		trialOn(t, server, script, nil).wantError(want, false)
	}
	for script, want := range map[string]string{
		"\uFEFF#!/bin/sh\r\necho saved\r\necho on Windows\r\n": "saved\non Windows",
		// "$(cat FILE)" drops the last line feed, but not the carriage return before it.
		"true\r\ntest a = a\r":                                   "",
		"#!/usr/bin/env bash\necho ${BASH_VERSION:+bash}":        "bash",
		`printf 'drydock-end\ndrydock-report 3\n\377\0'; exit 0`: "drydock-end\ndrydock-report 3\n\uFFFD\uFFFD",
	} {
		trialOn(t, server, script, nil).wantOutput(want)
	}
}

func TestRunOutlivesDrydockAndSshd(t *testing.T) {
	onEachHost(t, "echo ran >>runs; echo begun; "+untilGo+"; echo ended; echo >ended", func(_ *testing.T, r *trial) {
		r.printed("begun")
		r.until(func(report action.Report) bool {
			r.Stop()
			return strings.Contains(report.Waiting, "connection was lost")
		})
		r.Write("home/go", "")
		eventually(r.t, "the script ends unwatched", func() bool { return r.Read("home/ended") != "" })
		r.waiting("connection refused")
		r.Restart()
		r.wantOutput("begun\nended")
		r.wantFile("runs", "ran\n")
	})
}

func TestRepeatsRunNothingTwice(t *testing.T) {
	r := newTrial(t, "echo ran >>runs")
	r.until(func(report action.Report) bool { return report.Accepted })
	r.wantFile("runs", "")
	var replicas sync.WaitGroup
	for range 6 {
		replicas.Go(func() { runner.Run(t.Context(), r.call, func(action.Report) {}) })
	}
	replicas.Wait()
	r.wantOutput("")
	r.finish()

	r.wantError("is not run again", true)
	// A replica that froze before the run was accepted can only prepare it, and could not store that.
	r.call.Task.Run.State = ""
	runner.Run(t.Context(), r.call, func(action.Report) {})
	r.wantFile("runs", "ran\n")
}

func TestTimeoutStopsTheScriptAndItsChildren(t *testing.T) {
	onEachHost(t, `sleep 300 & echo $! >>pids
if command -v setsid; then setsid sleep 300 & echo $! >>pids; env -i sleep 300 & echo $! >>pids; fi
trap '' TERM; sleep 300 & echo $! $$ >>pids; wait`, func(t *testing.T, r *trial) {
		r.until(func(report action.Report) bool { return report.Accepted })
		r.call.Task.Run.StartTime, r.call.Task.Run.Deadline = time.Now(), time.Now().Add(8*time.Second)
		r.wantError("stopped at the action's timeout", true)
		pids := strings.Fields(r.Read("home/pids"))
		if len(pids) < 3 {
			t.Fatalf("the script started only %q", pids)
		}
		for _, pid := range pids {
			eventually(t, "process "+pid+" is gone", func() bool { return !alive(pid) })
		}
		r.finish()
	})
}

func TestNoScriptStartsAfterItsTimeout(t *testing.T) {
	r := newTrial(t, "echo ran >runs")
	r.call.Task.Run.Deadline = time.Now()
	r.wantError("did not start in time", false)
	r.wantFile("runs", "")
}

func TestFinishStopsAScriptThatStillRuns(t *testing.T) {
	r := newTrial(t, "echo $$ >pid; echo begun; sleep 300")
	r.printed("begun")
	r.finish()
	if pid := strings.TrimSpace(r.Read("home/pid")); alive(pid) {
		t.Errorf("process %s still runs", pid)
	}
}

// crash kills the run's supervisor and its script. With rebooted, the claim is made that of an earlier boot.
func (r *trial) crash(rebooted bool) {
	r.t.Helper()
	claim := filepath.Join(r.Leftovers()[0], "claim")
	text, err := os.Readlink(claim)
	must(r.t, err)
	supervisor, _, _ := strings.Cut(text, " ")
	for _, leader := range []string{supervisor, strings.TrimSpace(r.Read("home/pid"))} {
		group, err := strconv.Atoi(leader)
		must(r.t, err)
		must(r.t, syscall.Kill(-group, syscall.SIGKILL))
		eventually(r.t, "it is dead", func() bool { return !alive(leader) })
	}
	if rebooted {
		must(r.t, os.Remove(claim))
		// After a boot the number belongs to some other process.
		must(r.t, os.Symlink(fmt.Sprintf("%d an-earlier-boot", os.Getpid()), claim))
	}
}

const interrupted = `echo ran >>runs; echo $$ >pid; echo kernel=new >>"$DRYDOCK_OUTPUTS"; echo begun; sleep 300`

func TestScriptThatIsCutOffFails(t *testing.T) {
	t.Parallel()
	for want, rebooted := range map[string]bool{"the host rebooted under": true, "lost its supervisor": false} {
		r := trialOn(t, sshtest.Start(t), interrupted, nil)
		r.printed("begun")
		r.crash(rebooted)
		r.wantError(want, true)
		r.wantFile("runs", "ran\n")
		r.finish()
	}
}

func TestRestartEndsARestartingScript(t *testing.T) {
	r := newTrial(t, interrupted)
	r.call.Action.RestartsNode = maintenance.RestartsAlways
	r.printed("begun")
	r.crash(true)
	r.waiting("new boot ID")
	r.call.Restarted = true
	if got := r.result(); got.Error != "" || got.Output != "begun" || got.Outputs["kernel"] != "new" {
		t.Errorf("the result is %+v", got)
	}
	r.wantFile("runs", "ran\n")
	r.finish()

	refused := trialOn(t, r.Server, "echo Access denied; exit 1", nil)
	refused.call.Action.RestartsNode = maintenance.RestartsAlways
	refused.wantError("status 1: Access denied", false)

	early := trialOn(t, r.Server, "true", nil)
	early.until(func(report action.Report) bool { return report.Accepted })
	early.call.Restarted = true
	early.wantError("restarted before the script had begun", false)
}

func TestOutputIsBoundedOnTheHostToo(t *testing.T) {
	r := newTrial(t, "head -c 6000000 /dev/zero | tr '\\0' x; echo; echo flooded; "+untilGo+"; echo last")
	r.printed("flooded")
	eventually(t, "the log is cut", func() bool {
		info, err := os.Stat(filepath.Join(r.Leftovers()[0], "log"))
		return err == nil && info.Size() < action.TailLimit
	})
	r.Write("home/go", "")
	if got := r.result().Output; !strings.HasSuffix(got, "x\nflooded\nlast") || len(got) > 2*action.OutputLimit {
		t.Errorf("the output has %d bytes, and ends in %q", len(got), got[max(0, len(got)-30):])
	}
}

func TestNextRunSweepsUpWhatHasExpired(t *testing.T) {
	r := newTrial(t, "true")
	recent := trialOn(t, r.Server, "true", nil)
	r.wantOutput("")
	expired := r.Leftovers()[0]
	recent.wantOutput("")
	r.Write("home/"+filepath.Base(expired)+"/expiry", "1\n")
	trialOn(t, r.Server, "true", nil).wantOutput("")
	if _, err := os.Stat(expired); err == nil || len(r.Leftovers()) != 2 {
		t.Errorf("the host has %q", r.Leftovers())
	}
}

func TestHangingUpEndsTheCall(t *testing.T) {
	r := newTrial(t, untilGo)
	r.waiting("is running on node-1")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	runner.Run(ctx, r.call, func(report action.Report) { t.Errorf("a cancelled call reported %+v", report) })
	r.finish()
}
