package server

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

const scrapeTimeout = 5 * time.Second

var (
	databaseUpGauge = prometheus.NewDesc("drydock_database_up",
		"Whether this scrape could read the database.", nil, nil)
	windowsGauge = prometheus.NewDesc("drydock_windows", "Stored windows, by state.", []string{"state"}, nil)
	tasksGauge   = prometheus.NewDesc("drydock_tasks",
		"Tasks where their window is unfinished or still holds a node, by state.", []string{"state"}, nil)
	blockersGauge = prometheus.NewDesc("drydock_blockers",
		"Blockers of tasks and of windows in each cluster, by reason.", []string{"reason"}, nil)
	reachableGauge = prometheus.NewDesc("drydock_cluster_reachable",
		"Whether the cluster answered when it was last tried.", []string{"cluster"}, nil)
	claimsGauge = prometheus.NewDesc("drydock_cluster_unexplained_claims",
		"Nodes that carry this installation's claim although no task holds them.", []string{"cluster"}, nil)
)

// storedGauges reads the installation's gauges from the database at each scrape, so all replicas agree.
type storedGauges struct {
	store *store.Store
	log   *slog.Logger
}

func (c storedGauges) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{
		databaseUpGauge, windowsGauge, tasksGauge, blockersGauge, reachableGauge, claimsGauge,
	} {
		out <- desc
	}
}

func (c storedGauges) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	counts, err := c.store.Census(ctx)
	if err != nil {
		c.log.WarnContext(ctx, "the metrics lack what the database holds", "error", err)
		gauge(databaseUpGauge, 0)
		return
	}
	gauge(databaseUpGauge, 1)
	for _, state := range maintenance.WindowStates {
		gauge(windowsGauge, counts.Windows[string(state)], string(state))
	}
	for _, state := range maintenance.TaskStates {
		gauge(tasksGauge, counts.Tasks[string(state)], string(state))
	}
	for reason, count := range counts.Blockers {
		gauge(blockersGauge, count, reason)
	}
	for id, status := range counts.Clusters {
		var reachable int64
		if status.Reachable {
			reachable = 1
		}
		gauge(reachableGauge, reachable, id)
		gauge(claimsGauge, int64(len(status.UnexplainedClaims)), id)
	}
}

// metricsHandler adds the stored gauges to the metrics of the process.
func metricsHandler(db *store.Store, log *slog.Logger) http.Handler {
	own := prometheus.NewRegistry()
	own.MustRegister(storedGauges{store: db, log: log})
	return promhttp.HandlerFor(prometheus.Gatherers{prometheus.DefaultGatherer, own}, promhttp.HandlerOpts{})
}
