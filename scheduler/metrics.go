package scheduler

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

var (
	clustersOwned = promauto.NewGauge(prometheus.GaugeOpts{
		Name: "drydock_clusters_owned",
		Help: "Clusters whose lease this replica holds.",
	})
	planSeconds = promauto.NewHistogram(prometheus.HistogramOpts{
		Name:    "drydock_plan_duration_seconds",
		Help:    "Time taken by one planning pass over one cluster.",
		Buckets: prometheus.ExponentialBuckets(0.0005, 2, 12),
	})
	commitSeconds = promauto.NewHistogram(prometheus.HistogramOpts{
		Name:    "drydock_commit_duration_seconds",
		Help:    "Time taken to store the result of one planning pass.",
		Buckets: prometheus.ExponentialBuckets(0.001, 2, 12),
	})
	effectsTotal = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "drydock_effects_total",
		Help: "Node writes, evictions, live reads, actions and gate readings, by kind and result.",
	}, []string{"kind", "result"})
)

func countEffect(kind string, answer *effect.Answer) {
	result := "ok"
	switch verdict := answer.Eviction.Verdict; {
	case answer.Outdated || verdict == inventory.EvictionMissed:
		result = "outdated"
	case answer.Result != nil && answer.Result.Error == "":
	case answer.Error != "" || answer.Result != nil || verdict > inventory.EvictionAccepted:
		result = "refused"
	}
	effectsTotal.WithLabelValues(kind, result).Inc()
}
