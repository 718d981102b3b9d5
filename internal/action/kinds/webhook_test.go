package kinds

import (
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
)

type delivery struct {
	header http.Header
	body   []byte
	time   time.Time
}

// hook checks each signature, and gives its answers in turn, repeating the last.
type hook struct {
	call action.Call
	host string

	mu         sync.Mutex
	deliveries []delivery
}

func newHook(t *testing.T, answers ...http.HandlerFunc) *hook {
	h, secret := &hook{}, outbound.NewSecret()
	verifier, err := standardwebhooks.NewWebhook(secret)
	must(t, err)
	url, host := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if err := verifier.Verify(body, r.Header); err != nil || r.Method != http.MethodPost || r.URL.Path != "/patch" {
			t.Errorf("%s %s: signature: %v", r.Method, r.URL, err)
		}
		h.mu.Lock()
		answer := answers[min(len(h.deliveries), len(answers)-1)]
		h.deliveries = append(h.deliveries, delivery{r.Header, body, time.Now()})
		h.mu.Unlock()
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		answer(w, r)
	})
	h.host = host
	h.call = newCall(patchAction("webhook", maintenance.Webhook{URL: url + "/patch"},
		maintenance.WebhookSecrets{Secret: secret, Headers: map[string]string{"X-Team": "ops"}}), "node-01")
	return h
}

func (h *hook) received() []delivery {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.deliveries)
}

func answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestWebhookRequest(t *testing.T) {
	h := newHook(t, answer(200, "patched\n"))
	h.call.Action.Parameters = []maintenance.Parameter{{Name: "channel", Default: "stable"}, {Name: "note"}}
	h.call.Task.Run.Parameters = map[string]string{"note": "\"$(x)\"\n"}
	h.call.Task.Attempt, h.call.Task.Run.Number = 2, 3
	h.call.Nodes = []string{"node-01", "node-02"}
	if got := start(t, h.call).result(); !reflect.DeepEqual(got, maintenance.Result{Output: "patched"}) {
		t.Errorf("result: %+v", got)
	}

	sent := h.received()[0]
	var got map[string]any
	must(t, json.Unmarshal(sent.body, &got))
	token := action.CallbackToken(testKey, action.Callback{
		Window: "kernel", WindowUID: h.call.Window.UID, Task: "east.node-01", Run: 3,
	})
	if diff := cmp.Diff(map[string]any{
		"window": "windows/kernel", "task": "windows/kernel/tasks/east.node-01", "cluster": "east", "node": "node-01",
		"nodes": []any{"node-01", "node-02"}, "attempt": 2.0, "ticket": "CHG1", "changeType": "MAINTENANCE",
		"kind": "NODE", "phase": "MAIN",
		"parameters":  map[string]any{"channel": "stable", "note": "\"$(x)\"\n"},
		"completeUrl": "https://drydock.example/base/v1/windows/kernel/tasks/east.node-01:complete?token=" + token,
		"shutdownUrl": "https://drydock.example/base/v1/clusters/east/nodes/node-01:reportShutdown?token=" + token,
	}, got); diff != "" {
		t.Error(diff)
	}
	if sent.header.Get("X-Team") != "ops" || sent.header.Get("Content-Type") != "application/json" {
		t.Errorf("headers: %v", sent.header)
	}
}

func TestWebhookAccepts(t *testing.T) {
	h := newHook(t, answer(503, ""), answer(202, "queued"))
	want := []action.Report{
		{Waiting: "retrying the webhook: " + h.host + " answered 503 Service Unavailable"}, {Accepted: true},
	}
	if diff := cmp.Diff(want, start(t, h.call).rest()); diff != "" {
		t.Error(diff)
	}
	wantText(t, string(h.received()[0].body), `"parameters":{}`)

	h.call.Task.Run.State = maintenance.RunAccepted
	if reports := start(t, h.call).rest(); len(reports) != 0 || len(h.received()) != 2 {
		t.Errorf("an accepted run was sent again: %+v", reports)
	}
}

func TestWebhookStatuses(t *testing.T) {
	const done, failed, retried = "done", "failed", "retried"
	for status, want := range map[int]string{
		200: done, 201: done, 204: done, 400: failed, 401: failed, 404: failed, 410: failed, 422: failed,
		301: retried, 302: retried, 307: retried, 408: retried, 429: retried, 500: retried, 503: retried,
	} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			t.Parallel()
			h := newHook(t, answer(status, "no such kernel", "Location", "/elsewhere"), answer(200, ""))
			result, got := start(t, h.call).result(), done
			if len(h.received()) > 1 {
				got = retried
			}
			if result.Error != "" {
				got = failed
				wantText(t, result.Error, h.host, http.StatusText(status), "no such kernel")
			}
			if got != want || result.Unknown {
				t.Errorf("%s with %+v, want %s", got, result, want)
			}
		})
	}
}

func TestWebhookRetriesAsTheSameMessage(t *testing.T) {
	t.Parallel()
	hangUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	h := newHook(t, hangUp, answer(429, "request 1", "Retry-After", "2"), answer(429, "request 2"), answer(200, ""))
	if reports := start(t, h.call).rest(); len(reports) != 3 || reports[2].Result == nil || reports[2].Waiting != "" {
		t.Errorf("want one report for each cause and then the result, got %+v", reports)
	}
	// Another replica takes the run over.
	start(t, h.call).result()

	sent := h.received()
	if gap := sent[2].time.Sub(sent[1].time); gap < 2*time.Second {
		t.Errorf("retried %v after Retry-After: 2", gap)
	}
	for _, later := range sent[1:] {
		if later.header.Get("webhook-id") != sent[0].header.Get("webhook-id") ||
			string(later.body) != string(sent[0].body) {
			t.Errorf("the message changed: %v", later.header)
		}
	}
	if sent[2].header.Get("webhook-timestamp") == sent[0].header.Get("webhook-timestamp") {
		t.Error("the timestamp was not renewed")
	}
}

func TestWebhookThatIsCutOffHasNoResult(t *testing.T) {
	h := newHook(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	run := start(t, h.call)
	eventually(t, "the hook is called", func() bool { return len(h.received()) == 1 })
	if reports := run.stop(); len(reports) != 0 {
		t.Errorf("got %+v", reports)
	}
}

func TestWebhookEchoKeepsTheTokenFromViewers(t *testing.T) {
	h := newHook(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		_, _ = io.Copy(w, io.MultiReader(r.Body, strings.NewReader(strings.Repeat("\x00", 1<<20))))
	})
	result := start(t, h.call).result()
	wantText(t, result.Output, `:complete?token=[hidden]"`)
	if text := result.Error + result.Output; len([]rune(text)) > action.OutputLimit+2*maintenance.MessageLimit ||
		strings.Contains(text, "\x00") {
		t.Errorf("%d bytes are not fit to store", len(text))
	}
}

func TestWhatCannotRunFails(t *testing.T) {
	for want, a := range map[string]*maintenance.Action{
		"is of no kind":      builtIn(maintenance.ActionManual),
		"must begin with":    patchAction("webhook", maintenance.Webhook{URL: "nowhere"}, nil),
		"job.template":       patchAction("job", map[string]any{"namespace": "default"}, nil),
		"reports no boot ID": builtIn(maintenance.ActionReboot),
	} {
		wantText(t, start(t, newCall(a, "node-01")).result().Error, want)
	}
	must(t, newTestRunner().Finish(t.Context(), newCall(patchAction("webhook", nil, nil), "node-01")))
}
