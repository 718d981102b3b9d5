package faults_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/integration/faults/checker"
	"github.com/drydock-k8s/drydock/integration/harness"
)

const (
	// poolSize leaves out the nodes that wishes and edits add for themselves.
	poolSize = 7
	// The last node is cordoned by a person, and so takes one of the policy's slots all along.
	policyBudget = 5
)

// populate deploys the workloads, and returns them as the checker knows them.
func (r *round) populate() map[string]checker.Workload {
	p := r.pool
	web, db, solo := p.Workload("web", 4), p.Workload("db", 3), p.Workload("solo", 1)
	p.Deploy(web.Deployment(), web.MinAvailable("2"), db.StatefulSet(),
		db.MinAvailable("2"), solo.Deployment(), solo.MinAvailable("1"))
	p.Deploy(p.Workload("dns", 2).Deployment(), p.Workload("queue", 3).StatefulSet())
	p.PatchNode(p.Nodes[poolSize-1], `{"spec": {"unschedulable": true}}`)
	return map[string]checker.Workload{
		"web": {Replicas: 4, MinReady: 2}, "db": {Replicas: 3, MinReady: 2},
		"solo": {Replicas: 1, MinReady: 1, Replaced: true},
		"dns":  {Replicas: 2}, "queue": {Replicas: 3},
	}
}

// define makes the actions and the budget.
func (r *round) define() {
	server := r.replicas[0]
	server.Post("/v1/actions?actionId=hook", object{"restartsNode": "NEVER", "webhook": object{"url": r.hook.URL}})
	server.Post("/v1/actions?actionId=restart", object{"webhook": object{"url": r.hook.URL}})
	server.Post("/v1/policies?policyId=budget", object{
		"clusters": []string{r.pool.Cluster.Name}, "nodeSelector": r.pool.Selector,
		"maxUnavailable": r.evidence.MaxUnavailable,
	})
}

// bookForbidden books the windows that a gate and an exclusion must hold back for good.
func (r *round) bookForbidden() {
	clusters, server := []string{r.pool.Cluster.Name}, r.replicas[0]
	closed := harness.NewReceiver(r.t)
	closed.Always(http.StatusServiceUnavailable)
	server.Post("/v1/gates?gateId=closed", object{"webhook": object{"url": closed.URL}})
	server.Post("/v1/exclusions?exclusionId=freeze", object{
		"clusters": clusters, "scope": "MINOR", "startTime": time.Now(), "endTime": time.Now().Add(24 * time.Hour),
	})
	r.book("gated", r.pool.Nodes[:1], &checker.Window{Forbidden: "GateClosed"}, object{"gates": []string{"closed"}})
	r.book("excluded", r.pool.Nodes[1:2], &checker.Window{Forbidden: "Exclusion"},
		object{"changeType": "MINOR_UPGRADE"})
}

// keepBooking runs one window after another until the faults are over.
func (r *round) keepBooking(name string, random *rand.Rand) {
	for n := 0; (n < 2 || !r.calm.Load()) && r.ctx.Err() == nil; n++ {
		// Each booker begins with a window that fails and one that reboots, so that a short round has both.
		work := []string{workFail, workReboot}[min(n, 1)]
		if n > 1 {
			work = []string{
				workQuick, workQuick, workQuick, workReboot, workReboot, workLater, workLater, workFail,
			}[random.IntN(8)]
		}
		id, nodes := fmt.Sprintf("%s-%d", name, n), r.someNodes(random, 2+random.IntN(2))
		if work == workFail {
			nodes = nodes[:1]
		}
		w := &checker.Window{MaxUnavailable: 1 + random.IntN(2), Fails: work == workFail}
		parameters := object{"work": work}
		fields := object{"parameters": parameters}
		if work == workReboot {
			fields["action"] = "restart"
		}
		if n < 2 || random.IntN(2) == 0 {
			fields["steps"] = conditionalSteps(w, nodes, parameters)
		}
		r.book(id, nodes, w, fields)
		r.seeThrough(id, w)
	}
}

func (r *round) someNodes(random *rand.Rand, n int) (names []string) {
	for _, i := range random.Perm(poolSize)[:n] {
		names = append(names, r.pool.Nodes[i])
	}
	return names
}

func (r *round) book(id string, nodes []string, w *checker.Window, fields object) {
	w.MaxUnavailable = max(w.MaxUnavailable, 1)
	body := object{
		"clusters": []string{r.pool.Cluster.Name}, "nodes": nodes, "action": "hook", "maxUnavailable": w.MaxUnavailable,
		"drain": object{"replaceFirst": true, "excludeFromLoadBalancers": true},
	}
	maps.Copy(body, fields)
	r.must(http.MethodPost, "/v1/windows?windowId="+id+"&requestId="+id, body)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.evidence.Windows[id] = w
}

// seeThrough waits for a window's end, and releases the nodes that fail.
func (r *round) seeThrough(id string, w *checker.Window) {
	r.await("the end of window "+id, func() bool {
		window := r.look(id, w)
		for _, blocker := range window.Get(`blockers.#(reason=="TaskFailed")#`).Array() {
			node := blocker.Get("node").String()
			if _, released := w.Released[node]; !released {
				w.Released = map[string]int64{node: r.revision()}
				r.must(http.MethodPost, "/v1/"+blocker.Get("subject").String()+":release", object{})
			}
		}
		return hasEnded(window) && (!w.Fails || len(w.Released) > 0)
	})
}

func hasEnded(window harness.Response) bool {
	return slices.Contains([]string{"SUCCEEDED", "FAILED", "CANCELLED", "EXPIRED"}, window.Get("state").String())
}

func (r *round) awaitBlocker(id string, w *checker.Window, reason string) {
	r.await("the blocker "+reason+" on window "+id, func() bool {
		return slices.Contains(r.look(id, w).Strings("blockers.#.reason"), reason)
	})
}

// look reads a window, and notes what it says that it waits for.
func (r *round) look(id string, w *checker.Window) harness.Response {
	window := r.must(http.MethodGet, "/v1/windows/"+id, nil)
	for _, blocker := range window.Get("blockers").Array() {
		if reason := blocker.Get("reason").String(); blocker.Get("subject").Exists() &&
			blocker.Get("message").Exists() && !slices.Contains(w.Blockers, reason) {
			w.Blockers = append(w.Blockers, reason)
		}
	}
	return window
}

// cancel is refused only by a window that has ended.
func (r *round) cancel(id string, w *checker.Window) {
	w.Cancelled = r.ask(http.MethodPost, "/v1/windows/"+id+":cancel", object{}).Status == http.StatusOK
	r.seeThrough(id, w)
}

// gather ends the windows that were held back, and completes the evidence.
func (r *round) gather(observer *harness.Observer) {
	e := &r.evidence
	for id, w := range e.Windows {
		if w.Forbidden != "" {
			r.awaitBlocker(id, w, w.Forbidden)
			r.cancel(id, w)
		}
	}
	// A node is given back, and a condition swept away, a moment after its window has ended.
	r.await("the nodes to be given back", func() bool {
		return !slices.ContainsFunc(r.pool.Nodes, func(name string) bool {
			node := r.pool.Node(name)
			return node.Annotations["drydock.dev/claim"] != "" ||
				harness.Conditions(node)["MaintenancePlanned"] == "True"
		})
	})
	e.History = observer.History()
	for id, w := range e.Windows {
		w.State = r.ask(http.MethodGet, "/v1/windows/"+id, nil).Get("state").String()
		w.Events = r.events(id).Strings("events.#.type")
	}
	for _, call := range r.hook.Calls() {
		window := strings.TrimPrefix(call.Get("window").String(), "windows/")
		e.Calls = append(e.Calls, checker.Call{
			ID: call.Header.Get("Webhook-Id"), Window: window, Node: call.Get("node").String(), Revision: call.Revision,
			Phase: call.Get("phase").String(), Step: call.Get("parameters.step").String(),
		})
	}
	for name, app := range e.Workloads {
		apps := r.pool.Cluster.Client.AppsV1()
		getScale := apps.Deployments(r.pool.Name).GetScale
		if name == "db" || name == "queue" {
			getScale = apps.StatefulSets(r.pool.Name).GetScale
		}
		scale, err := getScale(r.t.Context(), name, metav1.GetOptions{})
		harness.Must(r.t, err)
		app.Left = int(scale.Spec.Replicas)
		e.Workloads[name] = app
	}
}
