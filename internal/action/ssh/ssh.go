// Package ssh is the kind of action that logs in to the node and runs an admin's script there.
//
// The script runs apart from the connection, under a supervisor that keeps its state in a folder on the host, so any
// replica can take a run up at any time. host.sh is that half, and says why a script cannot run twice.
package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Kind declares it.
var Kind = action.Kind{
	Name:   "ssh",
	Traits: maintenance.Traits{OnNode: true, Repeatable: true, LogsIn: true},
	Run:    run,
	Finish: finish,
	Probe:  probe,
	Define: define,
	// These decide whose home holds the run's folder.
	Fixed:           []string{"user", "sudo"},
	CheckParameters: action.CheckParameterVariables,
}

const (
	retryPause = 2 * time.Second
	// refusedPause is longer, since hosts ban an address that keeps failing to log in.
	refusedPause = 30 * time.Second
	// stopMargin is how long before a run's deadline its script is stopped, so that no later step meets it.
	stopMargin = 10 * time.Second
	// patience is how long a host is tried for what a run can do without.
	patience = 15 * time.Second
)

func probe(ctx context.Context, a *maintenance.Action, host maintenance.Host) error {
	d, err := stored(a)
	if err != nil {
		return err
	}
	return d.ask(ctx, host, "probe", nil, nil)
}

// attempt is one connection's worth of a run.
type attempt struct {
	action.Call
	*definition
	progress *action.Progress
}

// run makes one attempt and returns, so that the next has the action as an admin may have corrected it meanwhile.
func run(ctx context.Context, call action.Call, p *action.Progress) {
	d, settingsErr := stored(call.Action)
	environment, environmentErr := call.Environment()
	if err := cmp.Or(settingsErr, environmentErr); err != nil {
		p.Fail("the script cannot be run: %v", err)
		return
	}
	a := attempt{Call: call, definition: d, progress: p}
	var err error
	switch {
	case call.Restarted:
		a.collect(ctx)
	case !call.Task.Run.Accepted():
		if err = a.ask(ctx, "prepare", nil); err == nil {
			p.Accept()
			return
		}
	default:
		program, option := interpreter(d.script())
		err = a.ask(ctx, "follow", a.judge,
			action.Variable{Name: "script", Value: d.script()},
			action.Variable{Name: "interpreter", Value: program},
			action.Variable{Name: "option", Value: option},
			action.Variable{Name: "environment", Value: assignments("export ", environment)})
	}
	if p.Current().Result != nil || ctx.Err() != nil {
		return
	}
	pause := retryPause
	if err != nil {
		p.Wait("retrying: %v", err)
		if action.ReasonOf(err) == maintenance.LoginRefused || action.ReasonOf(err) == maintenance.SudoRefused {
			pause = refusedPause
		}
	}
	new(action.Backoff).Sleep(ctx, pause)
}

func (a attempt) ask(ctx context.Context, operation string, heard func(report), values ...action.Variable) error {
	values = append(values,
		action.Variable{Name: "id", Value: a.RunID()}, action.Variable{Name: "limit", Value: strconv.Itoa(a.limit())})
	return a.definition.ask(ctx, a.Task.Run.Host, operation, values, heard)
}

// limit is how many seconds the script has left.
func (a attempt) limit() int {
	run := &a.Task.Run
	left := time.Until(run.Deadline) - min(stopMargin, run.Deadline.Sub(run.StartTime)/4)
	return int(max(left, 0).Round(time.Second).Seconds())
}

// endedByShutdown has the ways in which a shutdown ends a script: unseen, or by SIGHUP, SIGKILL or SIGTERM.
var endedByShutdown = []string{stateLost, stateRebooted, "129", "137", "143"}

func (a attempt) judge(r report) {
	node := a.Task.Run.Host.Node
	restarting := a.Action.Restarts() == maintenance.RestartsAlways
	switch a.progress.Output(r.tail); {
	case r.state == stateRunning:
		a.progress.Wait("the script is running on %s", node)
	case r.state == stateUnstarted && a.limit() > 0:
		a.progress.Wait("the script has not started on %s; check that its disk has room", node)
	case restarting && (r.state == "0" || slices.Contains(endedByShutdown, r.state)):
		a.progress.Wait("node %s has not yet come back with a new boot ID", node)
	default:
		a.end(r)
	}
}

func (a attempt) end(r report) {
	result := maintenance.Result{Output: action.LastOf(r.tail), Unknown: true}
	script := "the script on " + a.Task.Run.Host.Node
	switch r.state {
	case "0":
		result.Unknown = false
		result.SetOutputs(maintenance.ParseOutputs(r.outputs))
	case stateUnstarted:
		result.Unknown, result.Error = false, script+" did not start in time"
	case stateStopped:
		result.Error = script + " was stopped at the action's timeout"
	case stateGone:
		result.Error = "the folder of " + script + " is gone, and its result with it; the script is not run again"
	case stateLost:
		result.Error = script + " lost its supervisor, as when the host shuts down, so its result is not known"
	case stateRebooted:
		result.Error = "the host rebooted under " + script + ", so its result is not known; " +
			"if the script is meant to reboot, set the action's restartsNode to ALWAYS"
	default:
		result.Unknown, result.Error = false, fmt.Sprintf("%s exited with status %.10s", script, r.state)
		last := result.Output[strings.LastIndexByte(result.Output, '\n')+1:]
		result.Error = maintenance.WithDetail(result.Error, maintenance.Shorten(last, maintenance.MessageLimit))
	}
	a.progress.End(result)
}

// collect ends a run whose node has come back from its restart. That is the success, so the host is asked only for
// what the script had to say.
func (a attempt) collect(ctx context.Context) {
	var last report
	_ = persist(ctx, func(ctx context.Context) error { return a.ask(ctx, "look", func(r report) { last = r }) })
	switch {
	case ctx.Err() != nil:
	case last.state == stateUnstarted || !a.Task.Run.Accepted():
		a.progress.Fail("node %s restarted before the script had begun", a.Task.Node)
	default:
		last.state = "0"
		a.progress.Output(last.tail)
		a.end(last)
	}
}

// finish stops the script if it still runs, and removes its folder.
func finish(ctx context.Context, call action.Call) error {
	d, err := stored(call.Action)
	if err != nil || call.Task.Run.Host.Node == "" {
		return err
	}
	a := attempt{Call: call, definition: d}
	return persist(ctx, func(ctx context.Context) error { return a.ask(ctx, "finish", nil) })
}

// persist tries again while the host cannot be reached, for a short while.
func persist(ctx context.Context, try func(context.Context) error) error {
	began := time.Now()
	for retries := new(action.Backoff); ; {
		err := try(ctx)
		if action.ReasonOf(err) != maintenance.HostUnreachable || time.Since(began) > patience {
			return err
		}
		if !retries.Sleep(ctx, 0) {
			return errors.Join(err, ctx.Err())
		}
	}
}
