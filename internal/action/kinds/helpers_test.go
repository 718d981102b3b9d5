package kinds

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/action/reboot"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// patience only ends a test that has hung.
const patience = 3 * time.Minute

var testKey = []byte("0123456789abcdef0123456789abcdef")

var testConfig = action.Config{Installation: "test", ExternalURL: "https://drydock.example/base/", CallbackKey: testKey}

func newTestRunner() *action.Runner { return NewRunner(testConfig, reboot.Config{}) }

// patchAction is as the store would read it.
func patchAction(kind string, settings, secrets any) *maintenance.Action {
	return &maintenance.Action{
		Meta: maintenance.Meta{ID: "patch"}, Kind: kind,
		Settings: maintenance.DocumentOf(settings), Secrets: maintenance.DocumentOf(secrets),
	}
}

func builtIn(id string) *maintenance.Action {
	all := maintenance.BuiltInActions()
	return all[slices.IndexFunc(all, func(a *maintenance.Action) bool { return a.ID == id })]
}

func newCall(a *maintenance.Action, node string) action.Call {
	task := maintenance.NewNodeTask("kernel", "east", node, "node-uid")
	task.Run = maintenance.Run{
		Number: 1, Step: maintenance.Step{Phase: maintenance.PhaseMain, Action: a.ID},
		Deadline: time.Now().Add(time.Hour),
	}
	return action.Call{Config: testConfig, Action: a, Task: task, Window: &maintenance.Window{
		Meta: maintenance.Meta{ID: "kernel"}, UID: rand.Text(),
		Spec: maintenance.WindowSpec{Ticket: "CHG1", ChangeType: "MAINTENANCE"},
	}}
}

// running is a call of Run on its own goroutine, as the scheduler makes it.
type running struct {
	t       *testing.T
	reports chan action.Report
	cancel  context.CancelFunc
}

func start(t *testing.T, call action.Call) *running {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	r := &running{t: t, reports: make(chan action.Report, 1000), cancel: cancel}
	go func() {
		defer close(r.reports)
		newTestRunner().Run(ctx, call, func(report action.Report) { r.reports <- report })
	}()
	t.Cleanup(func() { r.stop() })
	return r
}

// rest waits for Run to return, and lists the reports that have not been read.
func (r *running) rest() (reports []action.Report) {
	for report := range r.reports {
		reports = append(reports, report)
	}
	return reports
}

func (r *running) stop() []action.Report {
	r.cancel()
	return r.rest()
}

func (r *running) waiting(text string) action.Report {
	r.t.Helper()
	var seen []string
	for report := range r.reports {
		if report.Result != nil {
			r.t.Fatalf("want a wait for %q, got the result %+v", text, *report.Result)
		}
		if strings.Contains(report.Waiting, text) {
			return report
		}
		seen = append(seen, report.Waiting)
	}
	r.t.Fatalf("want a wait for %q, got only %q", text, seen)
	return action.Report{}
}

func (r *running) result() maintenance.Result {
	r.t.Helper()
	reports := r.rest()
	if len(reports) == 0 || reports[len(reports)-1].Result == nil {
		r.t.Fatalf("no result in %+v", reports)
	}
	return *reports[len(reports)-1].Result
}

func serve(t *testing.T, handler http.HandlerFunc) (url, host string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL, server.Listener.Addr().String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from %q", part, got)
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for limit := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
