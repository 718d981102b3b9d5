package bench

import (
	"flag"
	"os"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/postgres"
	"github.com/drydock-k8s/drydock/internal/sandbox/process"
)

var runs = flag.Int("runs", 3, "how many times each figure is measured")

type object = harness.Object

func TestMain(m *testing.M) {
	// client-go reports every watch that is stopped.
	klog.SetLogger(logr.Discard()) //nolint:forbidigo // No goroutine has started yet.
	os.Exit(harness.Main(m))
}

// scoped runs work and then its clean-ups, so that one run's processes are gone before the next starts.
func scoped(b *testing.B, work func(testing.TB)) {
	b.Helper()
	s := &scope{TB: b}
	defer func() {
		for i := len(s.cleanUps) - 1; i >= 0; i-- {
			s.cleanUps[i]()
		}
	}()
	work(s)
}

type scope struct {
	testing.TB
	cleanUps []func()
}

func (s *scope) Cleanup(cleanUp func()) { s.cleanUps = append(s.cleanUps, cleanUp) }

// serve starts Drydock on a Postgres that, unlike the tests' own, syncs every commit to disk.
func serve(tb testing.TB, kubeconfig string, args ...string) *harness.Server {
	tb.Helper()
	dir, err := process.NewTempDir(tb.Context(), "bench")
	harness.Must(tb, err)
	tb.Cleanup(func() { harness.Must(tb, dir.Remove()) })
	pg, err := postgres.Start(tb.Context(), postgres.Options{Dir: dir.Path})
	harness.Must(tb, err)
	tb.Cleanup(func() { harness.Must(tb, pg.Crash()) })
	return harness.StartServer(tb, harness.ServerOptions{Kubeconfig: kubeconfig, DatabaseURL: pg.URL(), Args: args})
}

// bothSizes runs a benchmark at a tenth of its size and then in full, into one table.
func bothSizes(b *testing.B, title string, measure func(tb testing.TB, tenths int, column *column)) {
	b.Helper()
	results := newTable(b, title)
	for _, size := range []struct {
		name   string
		tenths int
	}{{"tenth", 1}, {"full", 10}} {
		b.Run(size.name, func(b *testing.B) { measure(b, size.tenths, results.column(size.name)) })
	}
}
