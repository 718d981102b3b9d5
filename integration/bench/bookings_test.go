package bench

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/integration/harness"
)

const (
	bookers        = 16
	bookingsPerRun = 1000
)

func measureBookings(tb testing.TB, c *column, server *harness.Server) {
	tb.Helper()
	db, err := pgx.Connect(tb.Context(), server.Options.DatabaseURL)
	harness.Must(tb, err)
	defer db.Close(tb.Context())
	server.HTTP = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: bookers}}
	for run := range *runs {
		before := cpuTime(tb, server)
		c.add("Bookings a second", "%.0f", book(tb, server, fmt.Sprint("run-", run), bookingsPerRun), "50")
		spent := cpuTime(tb, server) - before
		c.add("Drydock's CPU time a booking", "%.2f ms", spent.Seconds()*1000/bookingsPerRun, "")
		harness.Eventually(tb, func() error {
			var waiting int
			harness.Must(tb, db.QueryRow(tb.Context(),
				"SELECT count(*) FROM shares WHERE open AND preflight IS NULL").Scan(&waiting))
			if waiting > 0 {
				return fmt.Errorf("%d windows have no preflight", waiting)
			}
			return nil
		})
	}
}

// book returns how many windows a second the server takes, while its scheduler takes them in too.
func book(tb testing.TB, server *harness.Server, prefix string, count int) float64 {
	tb.Helper()
	began := time.Now()
	harness.Must(tb, withWorkers(bookers, count, func(i int) error {
		answer, err := server.Try(tb.Context(), http.MethodPost,
			fmt.Sprintf("/v1/windows?windowId=%s-%d", prefix, i), object{
				"clusters": []string{simulatedName(i % historyClusters)},
				"nodes":    []string{nodeName(1 + i/historyClusters%(historyNodes-1))},
				"action":   "none", "startTime": tomorrow(),
			})
		if err == nil && answer.Status != http.StatusOK {
			err = fmt.Errorf("booking %d: %s", i, answer)
		}
		return err
	}))
	return float64(count) / time.Since(began).Seconds()
}
