package harness_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// TestMain doubles as a server that misbehaves on request, as the real one cannot be made to.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		os.Exit(standIn(os.Args[3]))
	}
	os.Exit(harness.Main(m))
}

func standIn(addr string) int {
	fmt.Println(os.Getenv("SAY"))
	if os.Getenv("REFUSE") != "" {
		return 1
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	server := &http.Server{Addr: addr, ReadHeaderTimeout: time.Minute}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		admin := r.Header.Get("Authorization") == "Bearer "+os.Getenv("DRYDOCK_ADMIN_TOKEN")
		fmt.Fprintf(w, `{"pid": %d, "admin": %t}`, os.Getpid(), admin)
	})
	go func() { _ = server.ListenAndServe() }()
	<-ctx.Done()
	return 0
}

func standInOptions(t *testing.T, env ...string) harness.ServerOptions {
	t.Helper()
	self, err := os.Executable()
	harness.Must(t, err)
	return harness.ServerOptions{Binary: self, PrivateDatabase: true, Env: env}
}

func TestServerRestartsAtTheSameAddress(t *testing.T) {
	t.Parallel()
	server := harness.StartServer(t, standInOptions(t))
	first := server.Await("/", "admin", "true").Get("pid").String()
	server.Restart()
	if second := server.Get("/").Get("pid").String(); second == first || second != strconv.Itoa(server.PID()) {
		t.Errorf("process %s answered, and then %s", first, second)
	}
	if server.WithToken("other").Get("/").Get("admin").Bool() {
		t.Error("WithToken sent the admin's token")
	}
}

func TestRefusalToStartShowsTheLog(t *testing.T) {
	t.Parallel()
	err := harness.NewServer(t, standInOptions(t, "REFUSE=1", "SAY=wrong key")).TryStart()
	if err == nil || !strings.Contains(err.Error(), "wrong key") {
		t.Errorf("got %v", err)
	}
}

type spy struct {
	testing.TB
	complaints []string
}

func (s *spy) Errorf(format string, args ...any) {
	s.complaints = append(s.complaints, fmt.Sprintf(format, args...))
}

func TestDataRaceInAKilledServerFailsTheTest(t *testing.T) {
	t.Parallel()
	var watched spy
	t.Run("racy", func(t *testing.T) {
		watched.TB = t
		harness.StartServer(&watched, standInOptions(t, "SAY=WARNING: DATA RACE")).Kill()
	})
	if len(watched.complaints) != 1 || !strings.Contains(watched.complaints[0], "DATA RACE") {
		t.Errorf("got %q", watched.complaints)
	}
}
