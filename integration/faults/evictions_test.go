package faults_test

import (
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// evictionExpiry stands for the two minutes in which Kubernetes counts an eviction that was cut off against its
// budget. They cannot be configured, and a round would spend them with all drains, and so all faults, waiting.
const evictionExpiry = 10 * time.Second

// keepExpiringEvictions does what the disruption controller would do later, until the round ends.
func (r *round) keepExpiringEvictions() {
	budgets := r.pool.Cluster.Client.PolicyV1().PodDisruptionBudgets
	for ; r.ctx.Err() == nil; r.sleep(time.Second) {
		for _, namespace := range r.namespaces {
			list, err := budgets(namespace).List(r.ctx, metav1.ListOptions{})
			if err != nil {
				continue
			}
			for _, budget := range list.Items {
				counted := len(budget.Status.DisruptedPods)
				maps.DeleteFunc(budget.Status.DisruptedPods, func(_ string, since metav1.Time) bool {
					return time.Since(since.Time) > evictionExpiry
				})
				if len(budget.Status.DisruptedPods) < counted {
					// After a conflict, the next turn tries again.
					_, err := budgets(namespace).UpdateStatus(r.ctx, &budget, metav1.UpdateOptions{})
					r.t.Logf("an eviction that was cut off expires from budget %s (error: %v)", budget.Name, err)
				}
			}
		}
	}
}
