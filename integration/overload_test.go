package integration_test

import (
	"bufio"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"k8s.io/client-go/rest"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// stalledUpload announces a body, waits until the server asks for it, and never sends it.
func stalledUpload(t *testing.T, server *harness.Server, length int) (net.Conn, *bufio.Reader) {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Addr)
	harness.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	harness.Must(t, conn.SetDeadline(time.Now().Add(harness.Patience)))
	_, err = fmt.Fprintf(conn, "POST /v1/windows HTTP/1.1\r\nHost: drydock\r\nAuthorization: "+
		"Bearer %s\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", server.Token, length)
	harness.Must(t, err)
	reader := bufio.NewReader(conn)
	if line, err := reader.ReadString('\n'); !strings.Contains(line, " 100 ") {
		t.Fatalf("the upload was not admitted: %q, %v", line, err)
	}
	return conn, reader
}

func requireOverloaded(t *testing.T, answer harness.Response, limit string) {
	t.Helper()
	if answer.Status != http.StatusTooManyRequests || answer.Header.Get("Retry-After") != "1" ||
		!strings.Contains(answer.Get("message").String(), limit) {
		t.Errorf("want 429 with Retry-After and the limit of %s, got %s with %v", limit, answer, answer.Header)
	}
}

func TestFullReplicaRefusesWorkAndAnswersProbes(t *testing.T) {
	t.Parallel()
	server := harness.StartServer(t, harness.ServerOptions{Args: []string{"--max-requests=20", "--client-timeout=10m"}})
	conn, err := grpc.NewClient(server.Addr, grpc.WithTransportCredentials(insecure.NewCredentials()))
	harness.Must(t, err)
	defer conn.Close()
	ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+server.Token)
	windows := v1.NewWindowServiceClient(conn)

	var stalled []net.Conn
	stall := func(count, length int) {
		for range count {
			upload, _ := stalledUpload(t, server, length)
			stalled = append(stalled, upload)
		}
	}
	stall(16, 1<<20)
	requireOverloaded(t, server.Do(http.MethodPost, "/v1/windows", strings.Repeat(" ", 65<<10)), "16 large bodies")
	server.Get("/v1/windows")
	stall(4, 10)
	for range 20 {
		requireOverloaded(t, server.Do(http.MethodGet, "/v1/windows", nil), "20 requests")
	}
	if _, err := windows.ListWindows(ctx, &v1.ListWindowsRequest{}); status.Code(err) != codes.ResourceExhausted ||
		len(status.Convert(err).Details()) != 2 {
		t.Errorf("gRPC gave %v, want RESOURCE_EXHAUSTED with a reason and a delay", err)
	}
	server.Get("/healthz")
	server.AwaitFunc("/readyz", "200", func(harness.Response) bool { return true })
	_, err = health.NewHealthClient(conn).Check(ctx, &health.HealthCheckRequest{})
	harness.Must(t, err)

	for _, upload := range stalled {
		harness.Must(t, upload.Close())
	}
	server.AwaitFunc("/v1/windows", "room again", func(harness.Response) bool { return true })
	// More calls than there are slots, so that a slot which is never freed shows. The uploads give
	// theirs up one by one.
	for range 20 {
		harness.Eventually(t, func() error {
			_, err := windows.GetWindow(ctx, &v1.GetWindowRequest{Name: strings.Repeat("x", 100<<10)})
			if status.Code(err) != codes.NotFound {
				return fmt.Errorf("a large call gave %.200s, want NOT_FOUND", fmt.Sprint(err))
			}
			return nil
		})
	}
	if _, err := windows.GetWindow(ctx,
		&v1.GetWindowRequest{Name: strings.Repeat("x", 5<<20)}); status.Code(err) != codes.ResourceExhausted {
		t.Errorf("an oversized call gave %.200v, want RESOURCE_EXHAUSTED", err)
	}
	server.WithToken(strings.Repeat("x", 80<<10)).Expect(http.StatusRequestHeaderFieldsTooLarge,
		http.MethodGet, "/v1/windows", nil)
}

func TestSlowSenderIsDroppedAndQuietWatcherIsNot(t *testing.T) {
	t.Parallel()
	server := harness.StartServer(t, harness.ServerOptions{Args: []string{"--client-timeout=5s"}})
	conn, err := grpc.NewClient(server.Addr, grpc.WithTransportCredentials(insecure.NewCredentials()))
	harness.Must(t, err)
	defer conn.Close()
	watch, err := v1.NewEventServiceClient(conn).WatchEvents(metadata.AppendToOutgoingContext(t.Context(),
		"authorization", "Bearer "+server.Token), &v1.WatchEventsRequest{})
	harness.Must(t, err)
	_, err = watch.Header()
	harness.Must(t, err)

	_, upload := stalledUpload(t, server, 10)
	if _, err := io.ReadAll(upload); err != nil {
		t.Fatalf("the server did not hang up: %v", err)
	}

	server.Post("/v1/actions?actionId=late", object{"webhook": object{"url": server.URL}})
	if event, err := watch.Recv(); event.GetSubject() != "actions/late" {
		t.Errorf("the watch gave %v, %v after a silence", event, err)
	}
}

func TestWatcherThatStopsReadingIsDropped(t *testing.T) {
	t.Parallel()
	server := harness.StartServer(t, harness.ServerOptions{Args: []string{"--client-timeout=2s"}})
	harness.RunSQL(t, server.Options.DatabaseURL, `
		INSERT INTO events (time, type, actor, subject, state, window_id, ticket, cluster_id, node, message)
		SELECT now(), 'filler', '', '', '', '', '', '', '', repeat('x', 4000) FROM generate_series(1, 5000)`)
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Addr)
	harness.Must(t, err)
	defer conn.Close()
	_, err = fmt.Fprintf(conn,
		"GET /v1/events:watch?cursor=0 HTTP/1.1\r\nHost: drydock\r\nAuthorization: Bearer %s\r\n\r\n", server.Token)
	harness.Must(t, err)

	server.AwaitFunc("/metrics", "the end of the watch", func(r harness.Response) bool {
		return strings.Contains(string(r.Body), `{code="Canceled",method="WatchEvents"} 1`)
	})
}

func TestPreflightsAreCapped(t *testing.T) {
	t.Parallel()
	cluster := harness.SharedCluster(t, "east")
	target, err := url.Parse(cluster.URL())
	harness.Must(t, err)
	upstream := httputil.NewSingleHostReverseProxy(target)
	upstream.Transport, err = rest.TransportFor(cluster.ConfigFor(""))
	harness.Must(t, err)
	var hold sync.RWMutex
	asked := make(chan struct{}, 1)
	slow := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/v1/pods" && !r.URL.Query().Has("watch") {
			if !hold.TryRLock() {
				select {
				case asked <- struct{}{}:
				default:
				}
				hold.RLock()
			}
			hold.RUnlock()
		}
		upstream.ServeHTTP(w, r)
	}))
	t.Cleanup(func() { slow.CloseClientConnections(); slow.Close() })
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: slow.Certificate().Raw})
	entry := controlplane.Context{Name: "east", URL: slow.URL, Token: cluster.Shipped().Token, CA: ca}
	s := sceneOn(t, cluster.NewPool(t, 1),
		harness.ServerOptions{Kubeconfig: harness.Kubeconfig(t, entry), Args: []string{"--max-preflights=1"}})
	// Once this has run, the scheduler has listed the pods for itself.
	s.book("warm", nil)
	s.awaitWindow("warm", "SUCCEEDED")

	const dryRun = "/v1/windows?validateOnly=true"
	hold.Lock()
	first := make(chan harness.Response, 1)
	go func() {
		answer, _ := s.server.Try(t.Context(), http.MethodPost, dryRun, s.window(nil))
		first <- answer
	}()
	select {
	case <-asked:
		requireOverloaded(t, s.server.Do(http.MethodPost, dryRun, s.window(nil)), "1 preflights")
	case answer := <-first:
		t.Errorf("the dry run did not read the pods: %s", answer)
		first <- answer
	}
	hold.Unlock()
	if answer := <-first; answer.Status != http.StatusOK {
		t.Errorf("the first dry run gave %s", answer)
	}
	s.server.Post(dryRun, s.window(nil))
}

func TestCLIWaitsAsLongAsAnOverloadedServerAsks(t *testing.T) {
	t.Parallel()
	server := harness.StartServer(t, harness.ServerOptions{Args: []string{"--max-requests=1", "--client-timeout=10m"}})
	other := server.WithToken(server.Post("/v1/tokens?tokenId=other", object{"role": "viewer"}).Get("secret").String())
	other.AwaitFunc("/v1/whoami", "room", func(harness.Response) bool { return true })
	upload, _ := stalledUpload(t, server, 10)
	refusals := func() int {
		_, rest, _ := strings.Cut(string(other.AwaitFunc("/metrics", "room", func(harness.Response) bool {
			return true
		}).Body), `drydock_api_refused_total{limit="requests"} `)
		count, _ := strconv.Atoi(strings.SplitN(rest, "\n", 2)[0])
		return count
	}
	before := refusals()
	job := userShellFor(t, server).start(argv("whoami --request-timeout 0"))
	harness.Eventually(t, func() error {
		if count := refusals() - before; count < 2 {
			return fmt.Errorf("the command has been refused %d times", count)
		}
		return nil
	})
	harness.Must(t, upload.Close())
	job.wait(0, "admin")
}
