package bench

import (
	"slices"
	"sync"
	"testing"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// record is one roll as the benchmark's own watches saw it.
type record struct {
	fleet      *fleet
	began      time.Time
	observer   *harness.Observer
	history    harness.History
	endBudgets func()
	spends     []spend
	// earlier is how many requests rollers had made before this one, and requests how many it made.
	earlier, requests float64

	mutex sync.Mutex
	works map[string]work
}

// work is the maintenance of one node.
type work struct {
	revision   int64
	start, end time.Time
}

// spend is an eviction that a budget let through: when the budget opened, and when it counted the pod.
type spend struct {
	pod            string
	allowed, taken time.Time
}

func watchRoll(tb testing.TB, f *fleet) *record {
	tb.Helper()
	r := &record{fleet: f, observer: f.Observe(tb), works: map[string]work{}, earlier: requestsSoFar(tb, f)}
	budgets, err := f.Client.PolicyV1().PodDisruptionBudgets(namespace).Watch(tb.Context(),
		metav1.ListOptions{ResourceVersion: "0"})
	harness.Must(tb, err)
	var following sync.WaitGroup
	following.Go(func() {
		allowed := map[string]time.Time{}
		for event := range budgets.ResultChan() {
			budget, isBudget := event.Object.(*policyv1.PodDisruptionBudget)
			if !isBudget {
				return
			}
			since, open := allowed[budget.Name]
			if budget.Status.DisruptionsAllowed > 0 && !open {
				allowed[budget.Name] = time.Now()
			} else if budget.Status.DisruptionsAllowed == 0 && open {
				delete(allowed, budget.Name)
				for pod := range budget.Status.DisruptedPods {
					r.spends = append(r.spends, spend{pod: pod, allowed: since, taken: time.Now()})
				}
			}
		}
	})
	r.endBudgets = func() { budgets.Stop(); following.Wait() }
	return r
}

// hook starts a webhook that maintains the node of each call.
func (r *record) hook(tb testing.TB, p profile) *harness.Receiver {
	hook := r.fleet.NewReceiver(tb)
	hook.Respond(func(call harness.Call) harness.Reply {
		r.maintain(call.Get("node").String(), call.Revision, call.Time, p.work)
		return harness.Reply{}
	})
	return hook
}

// maintain is the work on a node, which every roller waits for.
func (r *record) maintain(node string, revision int64, start time.Time, length time.Duration) {
	time.Sleep(time.Until(start.Add(length)))
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.works[node] = work{revision: revision, start: start, end: time.Now()}
}

// finish ends the record, and fails the benchmark unless the roll was safe.
func (r *record) finish(tb testing.TB) *record {
	tb.Helper()
	r.history, r.requests = r.observer.History(), requestsSoFar(tb, r.fleet)-r.earlier
	r.endBudgets()
	if r.requests < 2*fleetNodes {
		tb.Fatalf("the API server counted %.0f requests, too few even to cordon and uncordon", r.requests)
	}
	if most := r.history.MostCordoned(); most > fleetSlots {
		tb.Fatalf("%d nodes were out at once", most)
	}
	for app, replicas := range r.fleet.guarded {
		if fewest := r.history.FewestReady(app); fewest < replicas-1 {
			tb.Fatalf("%s fell to %d of %d ready pods", app, fewest, replicas)
		}
	}
	for _, node := range r.fleet.nodes {
		r.checkNode(tb, node)
	}
	return r
}

func (r *record) checkNode(tb testing.TB, node string) {
	tb.Helper()
	cordons, done := r.on(node, "Cordoned", "Uncordoned"), r.works[node]
	if len(cordons) != 2 || done.revision < cordons[0].Revision || done.revision >= cordons[1].Revision {
		tb.Fatalf("%s was not maintained within one cordon: revision %d, and\n%s", node, done.revision, cordons)
	}
	for _, pod := range r.history.Until(done.revision).PodsOn(node) {
		if pod.Namespace == namespace {
			tb.Fatalf("%s was maintained under pod %s", node, pod.Name)
		}
	}
	evicted := r.on(node, "PodEvicted")
	if len(evicted) != len(r.on(node, "PodTerminating")) {
		tb.Fatalf("a pod left %s other than by eviction", node)
	}
	if slices.ContainsFunc(evicted, func(e harness.Event) bool {
		return e.Revision < cordons[0].Revision || e.Revision > done.revision
	}) {
		tb.Fatalf("a pod was evicted from %s outside its drain", node)
	}
}

func (r *record) on(node string, patterns ...string) harness.History {
	return r.history.Changes().OnNode(node).Matching(patterns...)
}

func (r *record) length() time.Duration {
	uncordons := r.history.Changes().Matching("Uncordoned")
	return uncordons[len(uncordons)-1].Time.Sub(r.began)
}

func (r *record) report(c *column, p profile) {
	c.add("Request to last uncordon", "%.1f s", r.length().Seconds(), "")
	r.reportSeconds(c)
	c.add("Above the floor", "%.0f%%", 100*(r.length().Seconds()/p.floor().Seconds()-1), "")
	c.add("Evictions a pod", "%.2f",
		float64(len(r.history.Changes().Matching("PodEvicted")))/float64(r.fleet.pods), "at most kubectl's, aim 1.17")
	c.add("Requests to the API server", "%.0f", r.requests, "")
}

// reportReactions says how soon the roller answered each thing that it had been waiting for.
func (r *record) reportReactions(tb testing.TB, c *column) {
	tb.Helper()
	const target = "250 ms, aim 100 ms"
	changes := r.history.Changes()
	cordons, uncordons := changes.Matching("Cordoned"), changes.Matching("Uncordoned")
	var toEviction, toCordon, toFirst, toWork, toUncordon []time.Duration
	for i, next := range cordons[fleetSlots:] {
		toCordon = append(toCordon, next.Time.Sub(uncordons[i].Time))
	}
	for _, node := range r.fleet.nodes {
		cordoned, evicted, gone := r.on(node, "Cordoned")[0].Time, r.on(node, "PodEvicted"), r.on(node, "PodGone")
		toUncordon = append(toUncordon, r.on(node, "Uncordoned")[0].Time.Sub(r.works[node].end))
		if len(evicted) == 0 {
			continue
		}
		toFirst, toWork = append(toFirst, evicted[0].Time.Sub(cordoned)), append(toWork,
			r.works[node].start.Sub(gone[len(gone)-1].Time))
		for _, s := range r.spends {
			// A StatefulSet uses a name again, so the time has to fit as well.
			if s.allowed.After(cordoned) && s.taken.Before(r.works[node].start) &&
				len(evicted.Matching("PodEvicted "+s.pod)) > 0 {
				toEviction = append(toEviction, s.taken.Sub(s.allowed))
			}
		}
	}
	if len(r.spends) == 0 {
		tb.Fatal("the watch of budgets saw no eviction")
	}
	if len(toEviction) > 0 {
		c.addMillis("Budget allows, to eviction, p99", percentile(toEviction, 99), target)
	}
	c.addMillis("Slot freed, to next cordon, p99", percentile(toCordon, 99), target)
	c.addMillis("Request to first cordon", cordons[0].Time.Sub(r.began), "")
	c.addMillis("Slot freed, to next cordon, p50", percentile(toCordon, 50), "")
	c.addMillis("Cordon to first eviction, p50", percentile(toFirst, 50), "")
	c.addMillis("Last pod gone, to action, p50", percentile(toWork, 50), "")
	c.addMillis("Action done, to uncordon, p50", percentile(toUncordon, 50), "")
}
