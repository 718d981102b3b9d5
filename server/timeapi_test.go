package server

import (
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
	"github.com/drydock-k8s/drydock/store"
)

// timeAPI is a server with no scheduler, spoken to in plain REST.
type timeAPI struct {
	testing.TB
	db         *store.Store
	url, token string
}

// startTimeAPI has the clusters east (env=prod) and west (env=test), neither of which answers.
func startTimeAPI(t testing.TB) *timeAPI {
	a := &timeAPI{TB: t, token: testToken}
	var err error
	a.db, err = store.Open(t.Context(), store.Options{URL: pgtest.URL(t) + "&pool_max_conns=6", Key: make([]byte, 32)})
	a.must(err)
	t.Cleanup(a.db.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	a.must(err)
	a.url = "http://" + listener.Addr().String()
	ended := make(chan error, 1)
	go func() {
		config := Config{Store: a.db, AdminToken: testToken, ExternalURL: a.url, Log: slog.New(slog.DiscardHandler)}
		ended <- New(config).Serve(t.Context(), listener)
	}()
	t.Cleanup(func() { a.must(<-ended) })
	a.addCluster("east", "prod")
	a.addCluster("west", "test")
	return a
}

// addCluster points the cluster at the server's own port, which speaks no TLS.
func (a *timeAPI) addCluster(id, env string) {
	config, err := controlplane.Kubeconfig(controlplane.Context{
		Name: id, URL: strings.Replace(a.url, "http", "https", 1), Token: clusterToken,
	})
	a.must(err)
	a.ok("POST /v1/clusters?clusterId="+id,
		`{"labels": {"env": "`+env+`"}, "kubeconfig": `+string(gjson.AppendJSONString(nil, string(config)))+`}`)
}

func (a *timeAPI) must(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

// call takes a request such as "GET /v1/calendar".
func (a *timeAPI) call(request, body string) (int, string) {
	a.Helper()
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequestWithContext(a.Context(), method,
		a.url+strings.ReplaceAll(path, " ", "%20"), strings.NewReader(body))
	a.must(err)
	if a.token != "" {
		req.Header.Set("Authorization", "Bearer "+a.token)
	}
	resp, err := http.DefaultClient.Do(req)
	a.must(err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	a.must(err)
	return resp.StatusCode, string(text)
}

func (a *timeAPI) text(request, body string) string {
	a.Helper()
	code, text := a.call(request, body)
	if code != http.StatusOK {
		a.Fatalf("%s %s: %d %s", request, body, code, text)
	}
	return text
}

func (a *timeAPI) ok(request, body string) gjson.Result {
	a.Helper()
	return gjson.Parse(a.text(request, body))
}

func (a *timeAPI) refuses(code int, request, body string, words ...string) {
	a.Helper()
	have, text := a.call(request, body)
	if have != code {
		a.Errorf("%s %s: got %d %s, want %d", request, body, have, text, code)
		return
	}
	a.says(gjson.Get(text, "message").String(), words...)
}

func (a *timeAPI) says(text string, words ...string) {
	a.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			a.Errorf("%q does not say %q", text, word)
		}
	}
}

func spaced(value gjson.Result) string {
	return strings.Join(each(value.Array(), gjson.Result.String), " ")
}

// is compares a value, or a list joined by spaces.
func (a *timeAPI) is(have gjson.Result, want string) {
	a.Helper()
	if spaced(have) != want {
		a.Errorf("got %s, want %s", have.Raw, want)
	}
}

func (a *timeAPI) await(request, field, want string) {
	a.Helper()
	for deadline := time.Now().Add(5 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		_, text := a.call(request, "")
		if spaced(gjson.Get(text, field)) == want {
			return
		}
		if time.Now().After(deadline) {
			a.Fatalf("%s: %s never became %q: %s", request, field, want, text)
		}
	}
}

// finish stands in for the scheduler.
func (a *timeAPI) finish(window string) {
	a.Helper()
	err := editWindow(a.Context(), a.db, window, func(e *store.Edit) error {
		e.Share("east").Finished = true
		return nil
	})
	a.must(err)
}
