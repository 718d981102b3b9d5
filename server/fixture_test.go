package server

import (
	"bytes"
	"context"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/store"
)

const (
	testToken    = "the-admin-token"
	clusterToken = "the-cluster-token"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// fixture is a server on a database of its own, with no scheduler.
type fixture struct {
	*testing.T
	server   *Server
	database string
	url      string
	log      lockedBuffer
	// ctx carries the admin token.
	ctx  context.Context
	conn *grpc.ClientConn
	stop func()

	actions  v1.ActionServiceClient
	clusters v1.ClusterServiceClient
	events   v1.EventServiceClient
	gates    v1.GateServiceClient
	tasks    v1.TaskServiceClient
	windows  v1.WindowServiceClient
}

func start(t *testing.T) *fixture { return startOn(t, pgtest.URL(t)) }

func startOn(t *testing.T, database string, adjust ...func(*Config)) *fixture {
	f := &fixture{T: t, database: database, ctx: bearing(t.Context(), testToken)}
	db, err := store.Open(t.Context(), store.Options{URL: database + "&pool_max_conns=6", Key: make([]byte, 32)})
	f.must(err)
	t.Cleanup(db.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	f.must(err)
	f.url = "http://" + listener.Addr().String()
	config := Config{
		Store: db, AdminToken: testToken,
		Log: slog.New(slog.NewTextHandler(&f.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
	// A watcher that a test reads last must not be dropped because the machine is slow.
	config.Capacity.ClientTimeout = time.Hour
	for _, change := range adjust {
		change(&config)
	}
	f.server = New(config)
	f.server.SetReady()
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- f.server.Serve(ctx, listener) }()
	f.stop = sync.OnceFunc(func() { cancel(); f.must(<-ended) })
	t.Cleanup(f.stop)
	t.Cleanup(http.DefaultClient.CloseIdleConnections)
	f.conn, err = grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	f.must(err)
	t.Cleanup(func() { _ = f.conn.Close() })
	f.use(f.conn)
	return f
}

func (f *fixture) use(conn grpc.ClientConnInterface) {
	f.actions, f.clusters = v1.NewActionServiceClient(conn), v1.NewClusterServiceClient(conn)
	f.events = v1.NewEventServiceClient(conn)
	f.gates, f.tasks = v1.NewGateServiceClient(conn), v1.NewTaskServiceClient(conn)
	f.windows = v1.NewWindowServiceClient(conn)
}

// overBoth runs a test once over each transport, with the cluster east, which does not answer.
func overBoth(t *testing.T, test func(*fixture)) {
	for _, transport := range []string{"gRPC", "REST"} {
		t.Run(transport, func(t *testing.T) {
			f := start(t)
			if transport == "REST" {
				f.use(restConn{f.url})
			}
			f.addCluster("east", map[string]string{"env": "prod"})
			test(f)
		})
	}
}

func (f *fixture) addCluster(id string, labels map[string]string) {
	f.Helper()
	down := httptest.NewUnstartedServer(http.NotFoundHandler())
	down.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelInfo)
	down.StartTLS()
	f.Cleanup(down.Close)
	config := got(controlplane.Kubeconfig(controlplane.Context{Name: id, URL: down.URL, Token: clusterToken}))(f)
	got(f.clusters.CreateCluster(f.ctx, &v1.CreateClusterRequest{
		ClusterId: id, Cluster: &v1.Cluster{Labels: labels, Kubeconfig: string(config)},
	}))(f)
}

// book takes the window's fields as JSON, without the braces.
func (f *fixture) book(id, fields string) (*v1.Window, error) {
	f.Helper()
	return f.windows.CreateWindow(f.ctx, &v1.CreateWindowRequest{WindowId: id, Window: parse(f, &v1.Window{}, fields)})
}

const allOfEast = `"clusters": ["east"], "allNodes": true`

// edit stands in for the scheduler.
func (f *fixture) edit(window string, change func(*store.Edit)) {
	f.Helper()
	f.must(editWindow(f.ctx, f.server.store, window, func(e *store.Edit) error { change(e); return nil }))
}

func editWindow(ctx context.Context, db *store.Store, window string, change func(*store.Edit) error) error {
	_, err := db.Write(ctx, store.Request{Actor: maintenance.SchedulerActor}, func(w *store.Writer) ([]byte, error) {
		_, err := w.Windows.Edit(ctx, window, change)
		return nil, err
	})
	return err
}

// dump is all that callers can have stored, as text.
func (f *fixture) dump() string {
	f.Helper()
	conn := got(pgx.Connect(f.ctx, f.database))(f)
	defer conn.Close(f.ctx)
	_, err := conn.Exec(f.ctx, "SET bytea_output = 'escape'")
	f.must(err)
	var all strings.Builder
	for _, table := range []string{
		"installation", "clusters", "leases", "definitions", "windows", "shares", "tasks", "events",
		"requests", "wakeups",
	} {
		var text string
		query := "SELECT coalesce(string_agg(t::text, '\n' ORDER BY t::text), '') FROM " + table + " t"
		f.must(conn.QueryRow(f.ctx, query).Scan(&text))
		all.WriteString(text + "\n")
	}
	return all.String()
}

func (f *fixture) eventTypes(filter string) string {
	f.Helper()
	page := got(f.events.ListEvents(f.ctx, &v1.ListEventsRequest{Filter: filter}))(f)
	return strings.Join(each(page.GetEvents(), (*v1.Event).GetType), " ")
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatalf("%v\n%s", err, f.log.String())
	}
}

func (f *fixture) equal(have, want any) {
	f.Helper()
	if have != want {
		f.Errorf("got %v, want %v", have, want)
	}
}

// refused checks an error's reason, and that its message has each of the words.
func (f *fixture) refused(err error, reason string, words ...string) {
	f.Helper()
	st, have := status.Convert(err), ""
	for _, detail := range st.Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			have = info.GetReason()
		}
	}
	if have != reason {
		f.Errorf("got %s (%v), want %s about %q", have, err, reason, words)
		return
	}
	for _, word := range words {
		if !strings.Contains(st.Message(), word) {
			f.Errorf("%q does not say %q", st.Message(), word)
		}
	}
}

func got[T any](value T, err error) func(*fixture) T {
	return func(f *fixture) T {
		f.Helper()
		f.must(err)
		return value
	}
}

func errOf[T any](_ T, err error) error { return err }

func parse[M proto.Message](f *fixture, into M, fields string) M {
	f.Helper()
	f.must(protojson.Unmarshal([]byte("{"+fields+"}"), into))
	return into
}

func bearing(ctx context.Context, token string) context.Context {
	return metadata.NewOutgoingContext(ctx, metadata.Pairs("authorization", "Bearer "+token))
}

type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func each[From, To any](items []From, convert func(From) To) (converted []To) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}
