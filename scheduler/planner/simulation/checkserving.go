package simulation

import (
	"fmt"
	"slices"
	"time"
)

// workloadsKeepServing is promise 9. The API server holds a declared budget, so this judges the workloads
// that have none, for as long as nothing but Drydock has taken their pods.
func workloadsKeepServing(k *checker, m moment) error {
	e, ok := m.(evicted)
	if !ok || !e.pod.Ready {
		return nil
	}
	app := e.c.workloadOf(e.pod)
	optedOut := slices.ContainsFunc(k.w.store.records, func(r *record) bool {
		return r.window.Spec.Drain.IgnoreUnbudgeted
	})
	if e.forced || optedOut || k.w.now.Sub(app.whole) < doubt {
		app.whole = time.Time{}
	}
	least := map[int]int{2: 1, 3: 2}[app.replicas]
	if ready := e.c.ready(app); app.minAvailable == 0 && !app.whole.IsZero() && ready < least {
		return fmt.Errorf("the eviction of %s leaves %d of %d pods ready", e.pod.Name, ready, app.replicas)
	}
	return nil
}
