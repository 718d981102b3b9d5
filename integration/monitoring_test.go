package integration_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/process"
	"github.com/drydock-k8s/drydock/internal/sandbox/programs"
)

// monitor is a real Prometheus or Alertmanager on loopback.
type monitor struct {
	t *testing.T
	*harness.Client
}

func startMonitor(t *testing.T, program, config string, args ...string) monitor {
	t.Helper()
	dir := t.TempDir()
	harness.Must(t, os.WriteFile(filepath.Join(dir, "config.yml"), []byte(config), 0o600))
	port, err := process.FreePort()
	harness.Must(t, err)
	cmd := exec.Command(program,
		append(args, "--config.file=config.yml", "--web.listen-address="+process.Loopback(port))...)
	cmd.Dir = dir
	child, err := process.Start(cmd, syscall.SIGKILL)
	harness.Must(t, err)
	t.Cleanup(child.Kill)
	m := monitor{t, (&harness.Client{URL: "http://" + process.Loopback(port), HTTP: &http.Client{}}).For(t)}
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	harness.Must(t, child.Await(ctx, func(ctx context.Context) error {
		answer, err := m.Try(ctx, http.MethodGet, "/-/ready", nil)
		if err == nil && answer.Status != http.StatusOK {
			return fmt.Errorf("not ready: %s", answer)
		}
		return err
	}))
	return m
}

func startAlertmanager(t *testing.T) monitor {
	t.Helper()
	program, err := programs.Alertmanager(t.Context())
	harness.Must(t, err)
	return startMonitor(t, program,
		"route: {receiver: nobody}\nreceivers: [{name: nobody}]", "--storage.path=data", "--cluster.listen-address=")
}

// alert fires an alert for so long, or resolves it with zero.
func (m monitor) alert(labels object, length time.Duration) {
	m.t.Helper()
	m.Post("/api/v2/alerts",
		[]object{{"labels": labels, "startsAt": time.Now().Add(-time.Minute), "endsAt": time.Now().Add(length)}})
}

// awaitSilenced waits until there is one active silence for each of the nodes, and no other.
func (m monitor) awaitSilenced(nodes ...string) harness.Response {
	m.t.Helper()
	var answer harness.Response
	harness.Eventually(m.t, func() error {
		answer = m.Get("/api/v2/silences")
		got := answer.Strings(`#(status.state=="active")#.matchers.#(name=="node").value`)
		if !slices.Equal(got, nodes) {
			return fmt.Errorf("silenced are %q, want %q", got, nodes)
		}
		return nil
	})
	return answer
}

func TestFiringAlertHoldsTheRollThoughItsNodeIsSilenced(t *testing.T) {
	t.Parallel()
	s, am := newScene(t, 2), startAlertmanager(t)
	s.server.Post("/v1/gates?gateId=alerts", object{"interval": "0.2s", "alertmanager": object{
		"url": am.URL, "matchers": []string{"severity=critical"}, "warmUp": "1s",
	}})
	s.server.Patch("/v1/clusters/east", object{"nodeSettings": object{"silence": object{"gate": "alerts"}}})
	s.server.Expect(http.StatusBadRequest, http.MethodDelete, "/v1/gates/alerts", nil)
	early := object{"alertname": "SiteDown", "severity": "critical"}
	am.alert(early, time.Hour)
	s.hook.Script(harness.Reply{Status: http.StatusAccepted})
	s.book("w", object{"gates": []string{"alerts"}})
	s.awaitBlocker("w", "GateClosed", "SiteDown")
	if cordons := s.observer.History().Matching("Cordoned"); len(cordons) > 0 {
		t.Fatalf("a node was cordoned past a closed gate:\n%s", cordons)
	}

	am.alert(early, 0)
	first := s.hook.Await(1)[0].Get("node").String()
	am.awaitSilenced(first)
	// A restart before the hook's answer is stored would have the call repeated.
	s.awaitBlocker("w", "ActionPending", "has yet to call :complete")
	s.server.Stop()
	s.server.Start()
	broken := object{"alertname": "DiskBroken", "severity": "critical", "node": first}
	am.alert(broken, time.Hour)
	state := am.Get("/api/v2/alerts").Get(`#(labels.alertname=="DiskBroken").status.silencedBy.#`).Int()
	if state != 1 {
		t.Errorf("the node's alert has %d silences, want 1", state)
	}
	s.server.Post(s.task("w", first)+":complete", object{})
	s.awaitTask("w", first, "VERIFYING")
	s.awaitBlocker("w", "GateClosed", "DiskBroken")
	if calls := len(s.hook.Calls()); calls != 1 || !s.Node(first).Spec.Unschedulable {
		t.Fatalf("after %d calls, the roll is not held at its first node", calls)
	}

	am.alert(broken, 0)
	s.awaitWindow("w", "SUCCEEDED")
	all := am.awaitSilenced().Strings(`#.matchers.#(name=="node").value`)
	if slices.Sort(all); len(slices.Compact(slices.Clone(all))) != len(all) {
		t.Errorf("a node was silenced twice: %q", all)
	}
	s.requireClean()
}

func TestPromQLGateHoldsTheRoll(t *testing.T) {
	t.Parallel()
	s, target := newScene(t, 2), harness.NewReceiver(t)
	var errorRatio atomic.Int64
	errorRatio.Store(1)
	target.Respond(func(harness.Call) harness.Reply {
		return harness.Reply{Header: http.Header{"Content-Type": {"text/plain"}}, Body: fmt.Sprintf("error_ratio %d\n",
			errorRatio.Load())}
	})
	program, err := programs.Path(t.Context(), "prometheus")
	harness.Must(t, err)
	prometheus := startMonitor(t, program,
		fmt.Sprintf("scrape_configs: [{job_name: shop, scrape_interval: 1s, static_configs: [{targets: [%q]}]}]",
			target.URL[len("http://"):]),
		"--storage.tsdb.path=data")
	s.server.Post("/v1/gates?gateId=errors",
		object{"prometheus": object{"url": prometheus.URL, "query": "error_ratio < bool 0.01"}, "interval": "0.2s"})
	s.book("w", object{"gates": []string{"errors"}})
	s.awaitBlocker("w", "GateClosed", "shop")
	if cordons := s.observer.History().Matching("Cordoned"); len(cordons) > 0 {
		t.Fatalf("a node was cordoned past a closed gate:\n%s", cordons)
	}
	errorRatio.Store(0)
	s.awaitWindow("w", "SUCCEEDED")
}

func TestNodeAlertRules(t *testing.T) {
	t.Parallel()
	promtool, err := programs.Path(t.Context(), "promtool")
	harness.Must(t, err)
	rulesTest := exec.CommandContext(t.Context(), promtool, "test", "rules", "../deployments/alerts/nodes_test.yaml")
	if out, err := rulesTest.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
