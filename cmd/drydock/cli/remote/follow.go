package remote

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// Follow writes a window's events and blockers until it ends or halts, and fails unless it succeeded.
func Follow(ctx context.Context, conn *grpc.ClientConn, out io.Writer, name string) error {
	f := &follower{conn: conn, out: render.Safe(out), name: name}
	window, err := f.run(ctx)
	if err != nil {
		return err
	}
	return f.verdict(window)
}

type follower struct {
	conn *grpc.ClientConn
	out  io.Writer
	name string
	// enough, if set, ends the following before the window ends.
	enough func(*v1.Window) bool

	cursor   string
	blockers map[string]int
	// shown is the forecast that was last written.
	shown *v1.Forecast
}

func (f *follower) run(ctx context.Context) (window *v1.Window, err error) {
	defer func() {
		if ctx.Err() != nil {
			err = client.Exit(client.ExitInterrupted,
				"stopped following, but the window goes on; to stop it: drydock window cancel %s",
				resource.Short(f.name))
		}
	}()
	windows, request := v1.NewWindowServiceClient(f.conn), &v1.GetWindowRequest{Name: f.name}
	if _, err := windows.GetWindow(ctx, request); err != nil {
		return nil, err
	}
	// An earlier window may have had the same name.
	created, err := f.latest(ctx, ` AND type="window.created"`)
	if err != nil {
		return nil, err
	}
	if f.cursor = "0"; created != nil {
		f.event(created)
	}
	watchCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	events, broken := make(chan *v1.Event), make(chan error, 1)
	go func(cursor string) {
		broken <- client.WatchEvents(watchCtx, f.conn, windowFilter(f.name), cursor, func(event *v1.Event) error {
			select {
			case events <- event:
				return nil
			case <-watchCtx.Done():
				return watchCtx.Err()
			}
		})
	}(f.cursor)

	link, poll := outage{out: f.out}, time.NewTicker(pollInterval)
	defer poll.Stop()
	for {
		select {
		case event := <-events:
			f.event(event)
		case err := <-broken:
			return nil, err
		case <-poll.C:
			window, err := windows.GetWindow(ctx, request)
			if !link.tolerates(err) {
				return nil, err
			} else if err != nil {
				continue
			}
			if window.GetFinishTime() == nil && window.GetState() != v1.Window_HALTED &&
				(f.enough == nil || !f.enough(window)) {
				f.showBlockers(ctx, window)
				f.showForecast(window.GetForecast())
			} else if last, err := f.latest(ctx, ""); !link.tolerates(err) {
				return nil, err
			} else if err == nil && (last == nil || last.GetCursor() == f.cursor) {
				return window, nil
			}
		}
	}
}

func (f *follower) latest(ctx context.Context, condition string) (*v1.Event, error) {
	page, err := v1.NewEventServiceClient(f.conn).ListEvents(ctx,
		&v1.ListEventsRequest{Filter: windowFilter(f.name) + condition, OrderBy: "time desc", PageSize: 1})
	if len(page.GetEvents()) == 0 {
		return nil, err
	}
	return page.GetEvents()[0], nil
}

func (f *follower) event(event *v1.Event) {
	f.cursor = event.GetCursor()
	_, what, _ := strings.Cut(event.GetType(), ".")
	f.line(event.GetTime().AsTime(), render.Place(event.GetCluster(), event.GetNode()), what, event.GetMessage())
}

func (f *follower) line(at time.Time, place, what, message string) {
	if place == "" {
		place = "window"
	}
	fmt.Fprintf(f.out, "%s  %-14s %-12s %s\n",
		at.Local().Format(time.TimeOnly), place, render.Line(what), render.Line(message))
}

// showForecast writes one that differs enough from the last to be news. While something is not known, the end only
// slides along with the clock.
func (f *follower) showForecast(fresh *v1.Forecast) {
	const least = 30 * time.Second
	end, unknown := fresh.GetEndTime().AsTime(), len(fresh.GetUnknowns()) > 0
	moved := !unknown && end.Sub(f.shown.GetEndTime().AsTime()).Abs() > max(least, time.Until(end)/5)
	if fresh != nil && (f.shown == nil || moved || unknown != (len(f.shown.GetUnknowns()) > 0) ||
		len(fresh.GetUnfit()) != len(f.shown.GetUnfit())) {
		f.shown = fresh
		f.line(time.Now(), "", "forecast", render.Outlook(fresh))
	}
}

// routineWaits are part of every node's life, and are news only when they last.
var routineWaits = []string{
	"ActionPending", "CheckNotMet", "PodTerminating", "WindowBudget", "WaitingForTurn", "WaitingForCheck",
}

// showBlockers writes each wait once, when a later look still finds it. Most waits pass at once.
func (f *follower) showBlockers(ctx context.Context, window *v1.Window) {
	seen := map[string]int{}
	for _, b := range window.GetBlockers() {
		looks, message := 2, b.GetMessage()
		if slices.Contains(routineWaits, b.GetReason()) {
			looks = 15
		}
		key := strings.Join([]string{b.GetCluster(), b.GetNode(), b.GetReason(), b.GetSubject()}, " ")
		if b.GetReason() == "ManualAction" {
			task, err := v1.NewTaskServiceClient(f.conn).GetTask(ctx, &v1.GetTaskRequest{Name: b.GetSubject()})
			if err != nil || task.GetAction() != maintenance.ActionManual {
				continue
			}
			message = fmt.Sprintf("When the work (%s) is done: %s", task.GetStep(), completeCommand(task))
			key += message
		}
		if seen[key] = f.blockers[key] + 1; seen[key] == looks {
			f.line(time.Now(), render.Place(b.GetCluster(), b.GetNode()), "waiting", b.GetReason()+": "+message)
		}
	}
	f.blockers = seen
}

// completeCommand names the run, so that a line which is pasted late completes no other step.
func completeCommand(task *v1.Task) string {
	return fmt.Sprintf("drydock task complete %s --run %d", resource.Short(task.GetName()), task.GetRun())
}

func (f *follower) verdict(window *v1.Window) error {
	progress := window.GetProgress()
	summary := fmt.Sprintf("%s is %s: %d of %s succeeded",
		f.name, window.GetState(), progress.GetSucceeded(), render.Count(int(progress.GetTotal()), "task"))
	if current := progress.GetCurrent(); current > 0 {
		summary += fmt.Sprintf(", %d found current", current)
	}
	if window.GetState() == v1.Window_SUCCEEDED {
		fmt.Fprintln(f.out, summary)
		return nil
	}
	if held := progress.GetHolding(); held > 0 {
		summary += ", and it still holds " + render.Count(int(held), "node")
	}
	return client.Exit(client.ExitUnfinished, "%s; see drydock window show %s", summary, resource.Short(f.name))
}

// outage lets a command that polls sit out a restart of the service, and say so once.
type outage struct {
	out  io.Writer
	down bool
}

func (o *outage) tolerates(err error) bool {
	switch {
	case err == nil && o.down:
		fmt.Fprintln(o.out, "The service answers again.")
	case client.Transient(err) && !o.down:
		fmt.Fprintln(o.out, "Trying again:", err)
	}
	o.down = err != nil
	return err == nil || client.Transient(err)
}
