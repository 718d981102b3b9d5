package remote

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func taskCommands(kind *resource.Kind) []*cobra.Command {
	cmd := &cobra.Command{
		Use: "logs " + kind.Placeholder(), Short: "Show the end of what each of a task's runs has printed",
		ValidArgsFunction: completeTarget(kind),
	}
	follow := cmd.Flags().BoolP("follow", "f", false, "go on showing what is printed, until the task ends")
	cmd.RunE = connected(func(ctx context.Context, c *call, args []string) error {
		name, err := parseName(kind, args)
		if err != nil {
			return err
		}
		r := &logReader{tasks: v1.NewTaskServiceClient(c.Conn), name: name, out: c.out}
		defer r.endLine()
		if err = r.read(ctx); err == nil && *follow {
			err = r.follow(ctx, c.err)
		}
		if err == nil && r.run == 0 {
			fmt.Fprintf(c.err, "No run of %s has printed anything.\n", render.Line(name))
		}
		return err
	})
	return []*cobra.Command{cmd}
}

// logReader writes what is new in a task's logs.
type logReader struct {
	tasks v1.TaskServiceClient
	name  string
	out   io.Writer
	// run is the latest that has been shown, and tail is how it stood then.
	run  int32
	tail string
}

func (r *logReader) read(ctx context.Context) error {
	logs, err := r.tasks.GetTaskLogs(ctx, &v1.GetTaskLogsRequest{Name: r.name, FromRun: r.run})
	for _, run := range logs.GetRuns() {
		if run.GetRun() != r.run {
			r.endLine()
			r.run, r.tail = run.GetRun(), ""
			fmt.Fprintf(r.out, "==> run %d: %s (%s) <==\n", r.run, run.GetAction(), render.Line(run.GetStep()))
		}
		// A tail may begin or end in the middle of a character.
		tail := strings.Trim(run.GetTail(), "\uFFFD")
		fmt.Fprint(r.out, unseen(r.tail, tail))
		r.tail = tail
	}
	return err
}

func (r *logReader) endLine() {
	if r.tail != "" && !strings.HasSuffix(r.tail, "\n") {
		fmt.Fprintln(r.out)
	}
}

// follow reads once more after the task has ended, since logs are stored a moment after they are printed.
func (r *logReader) follow(ctx context.Context, notes io.Writer) error {
	link := outage{out: notes}
	for {
		task, taskErr := r.tasks.GetTask(ctx, &v1.GetTaskRequest{Name: r.name})
		select {
		case <-ctx.Done():
			return client.Exit(client.ExitInterrupted, "stopped following, but the task goes on")
		case <-time.After(pollInterval):
		}
		err := taskErr
		if err == nil {
			err = r.read(ctx)
		}
		if ctx.Err() == nil && (!link.tolerates(err) || err == nil && task.GetEndTime() != nil) {
			return err
		}
	}
}

// unseen returns what a tail has beyond an earlier one of the same run, and marks a gap between the two.
func unseen(earlier, tail string) string {
	// A shorter overlap, such as a line break, may be chance.
	const proof = 32
	for cut := 0; cut == 0 || cut <= len(earlier)-proof; cut++ {
		if rest, overlaps := strings.CutPrefix(tail, earlier[cut:]); overlaps {
			return rest
		}
	}
	return "\n[some output is left out]\n" + tail
}
