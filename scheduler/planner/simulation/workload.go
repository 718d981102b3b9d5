package simulation

import (
	"reflect"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const (
	namespace = "shop"
	podGrace  = 30 * time.Second

	deployment  = "ReplicaSet"
	statefulSet = "StatefulSet"
	daemonSet   = "DaemonSet"
)

// workload is a controller, its pods and its budget.
type workload struct {
	name, kind string
	replicas   int
	// minAvailable of zero means that there is no budget.
	minAvailable int
	localData    string
	// unwatched means that Drydock cannot see how many replicas it wants.
	unwatched       bool
	startUp, stopIn time.Duration
	// pods are names, oldest first.
	pods    []string
	created int
	// version guards the labels of its pods.
	version uint64
	// whole is when all its pods were first ready since anything but a guarded eviction took one, or zero.
	whole time.Time
	// asks is what its owners have annotated its pods with.
	asks *maintenance.Wishes
}

func (c *cluster) addWorkload(app *workload) {
	c.workloads = append(c.workloads, app)
	if key := namespace + "/Deployment/" + app.name; !app.unwatched && app.kind != daemonSet {
		if app.kind == statefulSet {
			key = namespace + "/StatefulSet/" + app.name + "-v1"
		}
		c.truth.Replicas[key] = app.replicas
		c.publish(budgetStream, touch{}, func(cache *inventory.Inventory) { cache.Replicas[key] = app.replicas })
	}
	c.reconcile()
}

func (c *cluster) workload(name string) *workload {
	return c.workloads[slices.IndexFunc(c.workloads, func(app *workload) bool { return app.name == name })]
}

func (c *cluster) workloadOf(pod *inventory.Pod) *workload { return c.workload(pod.Labels.Get("app")) }

func (c *cluster) reconcileSoon() {
	if !c.reconciling {
		c.reconciling = true
		c.after(50*time.Millisecond, func() {
			c.reconcile()
			c.reconciling = false
		})
	}
}

func (c *cluster) reconcile() {
	for _, app := range c.workloads {
		if app.kind == daemonSet {
			c.runDaemons(app)
			continue
		}
		c.scale(app)
		for _, name := range app.pods {
			if pod := c.truth.Pod(namespace, name); pod.Node == "" {
				c.schedule(pod)
			}
		}
		c.updateBudget(app)
		if app.whole.IsZero() && c.ready(app) == app.replicas {
			app.whole = c.now
		}
	}
}

func (c *cluster) ready(app *workload) (n int) {
	for _, name := range app.pods {
		if c.truth.Pod(namespace, name).Ready {
			n++
		}
	}
	return n
}

func (c *cluster) runDaemons(app *workload) {
	for _, m := range c.machines {
		if name := app.name + "-" + m.name; c.truth.Nodes[m.name] != nil && c.truth.Pod(namespace, name) == nil {
			c.bind(c.createPod(app, name), m.name)
		}
	}
}

func (c *cluster) scale(app *workload) {
	if app.kind == statefulSet {
		for i := range app.replicas {
			if name := app.name + "-" + strconv.Itoa(i); c.truth.Pod(namespace, name) == nil {
				c.createPod(app, name)
			}
		}
		return
	}
	missing := app.replicas
	for _, name := range slices.Clone(app.pods) {
		if pod := c.truth.Pod(namespace, name); pod.Live() && pod.Owner.Kind != "" {
			if missing--; missing < 0 {
				c.terminate(pod)
			}
		}
	}
	for range missing {
		c.createPod(app, app.name+"-"+strconv.Itoa(app.created))
		app.created++
	}
}

func (c *cluster) createPod(app *workload, name string) *inventory.Pod {
	pod := &inventory.Pod{
		Namespace: namespace, Name: name, UID: "pod-" + strconv.FormatUint(c.next(), 10),
		CreateTime: c.now.Truncate(time.Second),
		Grace:      podGrace, LocalData: app.localData, Pending: true, Asks: app.asks,
	}
	app.adopt(pod)
	app.pods = append(app.pods, name)
	c.putPod(*pod)
	return pod
}

func (app *workload) adopt(pod *inventory.Pod) {
	pod.Labels = inventory.Labels{{Key: "app", Value: app.name}, {Key: inventory.TemplateHashLabel, Value: "v1"}}
	pod.Owner = inventory.Owner{Kind: app.kind, Name: app.name + "-v1", UID: app.name}
}

// schedule picks the emptiest node, and one with a taint only if there is no other.
func (c *cluster) schedule(pod *inventory.Pod) {
	best, least := "", 0
	for _, m := range c.machines {
		node, load := c.truth.Nodes[m.name], len(c.tenants(m.name))
		if node == nil || !node.Ready || node.Unschedulable || load >= m.slots {
			continue
		}
		if load += 100 * len(node.Taints); best == "" || load < least {
			best, least = m.name, load
		}
	}
	if best != "" {
		c.bind(pod, best)
	} else if pod.Unschedulable == "" {
		homeless := *pod
		homeless.Unschedulable = "too many pods"
		c.putPod(homeless)
	}
}

// tenants are the pods that a drain has to move.
func (c *cluster) tenants(node string) []*inventory.Pod {
	return slices.DeleteFunc(slices.Clone(c.truth.PodsOn(node)), func(pod *inventory.Pod) bool {
		return pod.Owner.Kind == daemonSet
	})
}

func (c *cluster) bind(pod *inventory.Pod, node string) {
	bound := *pod
	bound.Node, bound.Unschedulable = node, ""
	c.putPod(bound)
	c.startPod(&bound)
}

func (c *cluster) startPod(pod *inventory.Pod) {
	app := c.workloadOf(pod)
	c.byKubelet(pod.Node, app.startUp, func() {
		if now := c.current(pod); now != nil && now.Live() {
			started := *now
			started.Pending, started.Ready, started.StartUp, started.LastStart = false, true, app.startUp,
				c.now.UnixNano()
			c.putPod(started)
			c.reconcileSoon()
		}
	})
}

func (c *cluster) terminate(pod *inventory.Pod) {
	if pod.Node == "" {
		c.dropPod(pod)
		return
	}
	stopping := *pod
	stopping.DeleteTime, stopping.Ready = c.now.Add(podGrace), false
	c.putPod(stopping)
	c.reconcileSoon()
	c.byKubelet(pod.Node, c.workloadOf(pod).stopIn, func() {
		if now := c.current(pod); now != nil {
			c.dropPod(now)
		}
	})
}

// current returns the pod as it is now, or nil if it has gone or another has its name.
func (c *cluster) current(pod *inventory.Pod) *inventory.Pod {
	if now := c.truth.Pod(namespace, pod.Name); now != nil && now.UID == pod.UID {
		return now
	}
	return nil
}

func (c *cluster) putPod(pod inventory.Pod) {
	pod.Version++
	c.truth.PutPod(new(pod))
	c.publish(podStream, touch{node: pod.Node}, func(cache *inventory.Inventory) { cache.PutPod(new(pod)) })
}

func (c *cluster) dropPod(pod *inventory.Pod) {
	app := c.workloadOf(pod)
	app.pods = slices.DeleteFunc(app.pods, func(name string) bool { return name == pod.Name })
	c.truth.DeletePod(namespace, pod.Name)
	c.publish(podStream, touch{node: pod.Node}, func(cache *inventory.Inventory) {
		cache.DeletePod(namespace, pod.Name)
	})
	c.reconcileSoon()
}

func (c *cluster) updateBudget(app *workload) {
	if app.minAvailable == 0 {
		return
	}
	old := c.truth.Budget(namespace, app.name)
	budget := inventory.Budget{Namespace: namespace, Name: app.name}
	if old != nil {
		budget = *old
	} else {
		budget.Selector, budget.Rule = labels.SelectorFromSet(labels.Set{"app": app.name}),
			"minAvailable: "+strconv.Itoa(app.minAvailable)
	}
	budget.Expected, budget.Desired, budget.Healthy = app.replicas, app.minAvailable, c.ready(app)
	if budget.Allowed = max(budget.Healthy-budget.Desired, 0); !reflect.DeepEqual(old, &budget) {
		budget.Version = c.next()
		c.truth.PutBudget(&budget)
		c.publish(budgetStream, touch{}, func(cache *inventory.Inventory) { cache.PutBudget(&budget) })
	}
}

// evict follows the API server's rules.
func (c *cluster) evict(seen *inventory.Pod, force bool) inventory.EvictionAnswer {
	pod := c.current(seen)
	if pod == nil || !force && seen.LeavesOnlyAsSeen() && pod.Version != seen.Version {
		return inventory.EvictionAnswer{Verdict: inventory.EvictionMissed}
	}
	app := c.workloadOf(pod)
	c.updateBudget(app)
	budget := c.truth.Budget(namespace, app.name)
	if !force && budget != nil && budget.Spends(pod) && budget.Allowed == 0 {
		return inventory.EvictionAnswer{Verdict: inventory.EvictionOverBudget, Message: "the budget allows nothing"}
	}
	if pod.Live() {
		c.say("%s/%s: pod %s is %s", c.id, pod.Node, pod.Name,
			map[bool]string{false: "evicted", true: "deleted"}[force])
		c.terminate(pod)
		c.updateBudget(app)
		c.checker.see(evicted{c: c, pod: pod, forced: force})
	}
	return inventory.EvictionAnswer{Verdict: inventory.EvictionAccepted}
}
