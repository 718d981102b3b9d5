package gate

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
	"github.com/drydock-k8s/drydock/internal/sandbox/process"
	"github.com/drydock-k8s/drydock/internal/sandbox/programs"
)

// startMonitor runs Prometheus or Alertmanager under a path prefix, in a directory that holds files.
func startMonitor(t *testing.T, program string, files map[string]string, args ...string) (url string, stop func()) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	for try := 1; ; try++ {
		port, err := process.FreePort()
		must(t, err)
		url = "http://" + process.Loopback(port) + "/prefix"
		var log strings.Builder
		cmd := exec.Command(program, append(args, "--config.file=config.yml",
			"--web.listen-address="+process.Loopback(port), "--web.external-url="+url)...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &log, &log
		child, err := process.Start(cmd, syscall.SIGKILL)
		must(t, err)
		t.Cleanup(child.Kill)

		ctx, cancel := context.WithTimeout(t.Context(), patience)
		err = child.Await(ctx, func(ctx context.Context) error { return send(ctx, url+"/-/ready", nil) })
		cancel()
		if err == nil {
			return url, child.Kill
		}
		// Another process may have taken the port.
		if child.Kill(); try == 3 {
			t.Fatalf("%v\n%s", err, &log)
		}
	}
}

func send(ctx context.Context, url string, body []byte) error {
	answer, err := outbound.NewClient().Do(ctx, outbound.Request{URL: url, Body: body})
	if err == nil && !answer.OK() {
		err = fmt.Errorf("%s: %s", answer.Summary(), answer.Body)
	}
	return err
}

// wantGate takes an empty why to mean open.
func wantGate(t *testing.T, gate *maintenance.Gate, why string) {
	t.Helper()
	must(t, Check(gate))
	call := Call{Gate: gate, Cluster: "east", Window: &maintenance.Window{Meta: maintenance.Meta{ID: "kernel"}}}
	call.Window.Spec = maintenance.WindowSpec{Ticket: "CHG1", ChangeType: "MAINTENANCE"}
	open, got := NewClient("test").Read(t.Context(), call)
	if open != (why == "") || !strings.Contains(got, why) {
		t.Errorf("open = %v because %q, want %q", open, got, why)
	}
	if _, again := NewClient("test").Read(t.Context(), call); again != got {
		t.Errorf("the cause changed from %q to %q", got, again)
	}
}

func TestPrometheusGate(t *testing.T) {
	t.Parallel()
	program, err := programs.Path(t.Context(), "prometheus")
	must(t, err)
	url, stop := startMonitor(t, program, map[string]string{"config.yml": "{}"}, "--storage.tsdb.path=data")
	const mixed = `label_replace(vector(0), "job", "b", "", "") or label_replace(vector(1), "job", "ok", "", "")` +
		` or label_replace(vector(0), "job", "a", "", "")`
	for _, tc := range []struct {
		query     string
		whenEmpty bool
		why       string
	}{
		{"vector(1)", false, ""},
		{"1 + -2.5", false, ""},
		{"vector(0) < bool 1", false, ""},
		{"vector(0)", true, "the query returned 0"},
		{"0", false, "the query returned 0"},
		{mixed, false, `the query returned 0 for {job="a"}, {job="b"}`},
		{"missing", false, "no samples"},
		{"missing", true, ""},
		{"vector(0) / 0", true, "the query returned NaN"},
		{"scalar(missing)", true, "the query returned NaN"},
		{"vector(1) / 0", false, "the query returned +Inf"},
		{"sum(", true, "it cannot be read: the query failed"},
		{"missing[5m]", true, "returns a matrix"},
		{`"text"`, true, "returns a string"},
	} {
		t.Run(tc.query, func(t *testing.T) {
			wantGate(t, &maintenance.Gate{
				Prometheus: &maintenance.PrometheusGate{URL: url + "/", Query: tc.query, OpenWhenEmpty: tc.whenEmpty},
			}, tc.why)
		})
	}
	wantGate(t, &maintenance.Gate{
		Prometheus: &maintenance.PrometheusGate{URL: url + "/wrong", Query: "1"},
	}, "answered 404")
	wantGate(t, &maintenance.Gate{Alertmanager: &maintenance.AlertmanagerGate{URL: url}}, "it cannot be read")
	stop()
	wantGate(t, &maintenance.Gate{
		Prometheus: &maintenance.PrometheusGate{URL: url, Query: "1", OpenWhenEmpty: true},
	}, "connection refused")
}

func TestAlertmanagerGate(t *testing.T) {
	t.Parallel()
	program, err := programs.Alertmanager(t.Context())
	must(t, err)
	url, stop := startMonitor(t, program, map[string]string{"config.yml": `
route: {receiver: nobody}
receivers: [{name: nobody}]
inhibit_rules: [{source_matchers: [alertname=DiskFull], target_matchers: [alertname=SlowWrites]}]
`}, "--storage.path=data", "--cluster.listen-address=")
	matching := func(matchers ...string) *maintenance.Gate {
		return &maintenance.Gate{Alertmanager: &maintenance.AlertmanagerGate{
			URL: url, Matchers: matchers, WarmUp: new(time.Duration),
		}}
	}
	post := func(path, format string, args ...any) {
		t.Helper()
		must(t, send(t.Context(), url+"/api/v2/"+path, fmt.Appendf(nil, format, args...)))
	}
	at := func(offset time.Duration) string { return maintenance.Stamp(time.Now().Add(offset)) }
	wantGate(t, matching(), "")

	post("alerts", `[
		{"labels": {"alertname": "SlowWrites", "severity": "warning", "team": "a, \"b\""}, "endsAt": %[1]q},
		{"labels": {"alertname": "DiskFull", "severity": "critical", "node": "n1"}, "endsAt": %[1]q},
		{"labels": {"alertname": "DiskFull", "severity": "critical", "node": "n2"}, "endsAt": %[1]q},
		{"labels": {"alertname": "Resolved", "severity": "critical"}, "startsAt": %[2]q, "endsAt": %[3]q}]`,
		at(time.Hour), at(-2*time.Hour), at(-time.Hour))
	wantGate(t, matching(), "alerts are firing: DiskFull, SlowWrites;")
	wantGate(t, matching("severity=critical"), "firing: DiskFull;")
	wantGate(t, matching(`node=~"n\d"`), "firing: DiskFull;")
	wantGate(t, matching(`team = "a, \"b\""`), "firing: SlowWrites;")
	wantGate(t, matching("severity=critical", `node!~"n1|n2"`), "")

	silence := func(node string) {
		post("silences", `{"matchers": [{"name": "node", "value": %q, "isRegex": false}],
			"startsAt": %q, "endsAt": %q, "createdBy": "test", "comment": "known"}`,
			node, at(-time.Minute), at(time.Hour))
	}
	silence("n1")
	wantGate(t, matching("severity=critical"), "DiskFull")
	silence("n2")
	wantGate(t, matching("severity=critical"), "")

	stop()
	wantGate(t, matching("severity=critical"), "it cannot be read")
}

func TestMonitoringGatesBehindAProxy(t *testing.T) {
	for body, why := range map[string]string{
		`<html>Sign in</html>`: "does not answer as",
		`null`:                 "does not answer as",
		`{}`:                   "does not answer as",
		`{"status": "success", "warnings": ["store down"],
			"data": {"resultType": "vector", "result": []}}`: "it cannot be read",
	} {
		url, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("X-Scope-OrgID") != "ops" || r.URL.Query().Get("tenant") != "ops" {
				t.Errorf("%s came with %v", r.URL, r.Header)
			}
			_, _ = io.WriteString(w, body)
		})
		url += "?tenant=ops"
		secrets := maintenance.WebhookSecrets{Headers: map[string]string{"X-Scope-OrgID": "ops"}}
		wantGate(t, &maintenance.Gate{
			Secrets: secrets, Prometheus: &maintenance.PrometheusGate{URL: url, Query: "up", OpenWhenEmpty: true},
		}, why)
		wantGate(t, &maintenance.Gate{Secrets: secrets, Alertmanager: &maintenance.AlertmanagerGate{URL: url}}, why)
	}
}

func TestPrometheusAdviceIsNoWarning(t *testing.T) {
	url, _ := serve(t, answer(200, `{"status": "success", "warnings": ["PromQL info: metric might not be a counter"],
		"data": {"resultType": "scalar", "result": [0, "1"]}}`))
	wantGate(t, &maintenance.Gate{Prometheus: &maintenance.PrometheusGate{URL: url, Query: "rate(requests[5m])"}}, "")
}

func TestWebhookGate(t *testing.T) {
	for _, tc := range []struct {
		status    int
		body, why string
	}{
		{204, ``, ""},
		{200, `OK`, ""},
		{200, `{"status": "fine"}`, ""},
		{200, `{"open": true, "reason": "quiet"}`, ""},
		{200, `{"open": false, "reason": "Ceph is rebalancing"}`, "Ceph is rebalancing"},
		{200, ` {"open": false}`, "says that it is closed"},
		{200, `{"open": "false"}`, "true or false"},
		{200, `{"open": null}`, "true or false"},
		{200, `{"open": fal`, "malformed"},
		{302, ``, "redirects are not followed"},
		{409, `{"reason": "backup running"}`, "409 Conflict: backup running"},
		{500, `{"open": true}`, "answered 500"},
	} {
		const want = `{"gate":"gates/ceph","cluster":"east","window":"windows/kernel","ticket":"CHG1",` +
			`"changeType":"MAINTENANCE"}`
		secret, ids := outbound.NewSecret(), make(chan string, 10)
		verifier, err := standardwebhooks.NewWebhook(secret)
		must(t, err)
		url, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if err := verifier.Verify(body, r.Header); err != nil || r.Method != http.MethodPost ||
				string(body) != want {
				t.Errorf("%s %s: signature: %v", r.Method, body, err)
			}
			ids <- r.Header.Get("webhook-id")
			answer(tc.status, tc.body, "Location", "/elsewhere")(w, r)
		})
		wantGate(t, &maintenance.Gate{
			Meta: maintenance.Meta{ID: "ceph"}, Webhook: &maintenance.Webhook{URL: url},
			Secrets: maintenance.WebhookSecrets{Secret: secret},
		}, tc.why)
		if len(ids) != 2 || <-ids == <-ids { //nolint:staticcheck // Each receive gives the next ID.
			t.Error("want two readings with their own IDs")
		}
	}
}

func TestGateThatNeverAnswersIsClosed(t *testing.T) {
	t.Parallel()
	url, host := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	open, why := NewClient("test").Read(t.Context(), Call{
		Gate: &maintenance.Gate{Webhook: &maintenance.Webhook{URL: url}},
	})
	if want := "it cannot be read: cannot reach " + host + ": no answer in time"; open || why != want {
		t.Errorf("open = %v because %q", open, why)
	}
}

func TestCheck(t *testing.T) {
	const url = "https://monitoring.example"
	hook := &maintenance.Webhook{URL: url}
	matching := func(matchers ...string) *maintenance.Gate {
		return &maintenance.Gate{Alertmanager: &maintenance.AlertmanagerGate{URL: url, Matchers: matchers}}
	}
	must(t, Check(&maintenance.Gate{Webhook: hook}))
	must(t, Check(matching(`severity=critical`, ` team != "a, b" `, `node=~"n\d+"`, `env=""`)))
	for _, tc := range []struct {
		gate        *maintenance.Gate
		field, text string
	}{
		{&maintenance.Gate{}, "gate", "exactly one of prometheus, alertmanager, webhook"},
		{&maintenance.Gate{Webhook: hook, Prometheus: &maintenance.PrometheusGate{}}, "gate", "exactly one"},
		{&maintenance.Gate{Webhook: hook, OpenFor: -1}, "openFor", "negative"},
		{
			&maintenance.Gate{Webhook: hook, Secrets: maintenance.WebhookSecrets{Secret: "x"}}, "webhook.secret",
			"whsec_",
		},
		{&maintenance.Gate{
			Webhook: hook, Secrets: maintenance.WebhookSecrets{Headers: map[string]string{"a b": ""}},
		}, "webhook.headers", "name"},
		{&maintenance.Gate{Prometheus: &maintenance.PrometheusGate{URL: url, Query: " "}}, "prometheus.query", "empty"},
		{
			&maintenance.Gate{Prometheus: &maintenance.PrometheusGate{URL: "prometheus:9090", Query: "up"}},
			"prometheus.url", "http://",
		},
		{
			&maintenance.Gate{Alertmanager: &maintenance.AlertmanagerGate{URL: url, WarmUp: new(-time.Second)}},
			"alertmanager.warmUp", "negative",
		},
		{matching("a=b", "critical"), "alertmanager.matchers[1]", `"critical"`},
		{matching("a=b,c=d"), "alertmanager.matchers[0]", "one label"},
		{matching("a==b"), "alertmanager.matchers[0]", "one label"},
		{matching("a='b'"), "alertmanager.matchers[0]", "one label"},
		{matching(`a=~"("`), "alertmanager.matchers[0]", "regular expression"},
	} {
		wantRefusal(t, Check(tc.gate), tc.field, tc.text)
	}
}
