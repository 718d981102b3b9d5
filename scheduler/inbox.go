package scheduler

import (
	"sync"

	"github.com/drydock-k8s/drydock/internal/kube"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// inbox gathers news for one loop from other goroutines. Nothing that is put in it blocks.
type inbox struct {
	wake chan struct{}

	mutex sync.Mutex
	news  news
	// interest is that of the latest plan. Changes outside it do not wake the loop.
	interest pass.Interest
	// onWatch means that the next change of any kind should, because a preflight is waiting for one.
	onWatch bool
}

// news is what has happened since the loop last looked.
type news struct {
	everything bool
	rules      bool
	windows    map[string]bool
	// cluster means that something changed in the cache.
	cluster bool
	// deliveries run on the loop's goroutine, which alone touches the loop's state.
	deliveries []func()
}

func newInbox() *inbox {
	return &inbox{wake: make(chan struct{}, 1), news: news{everything: true}}
}

func (in *inbox) put(change func(*news)) {
	in.mutex.Lock()
	change(&in.news)
	in.mutex.Unlock()
	in.ring()
}

func (in *inbox) ring() {
	select {
	case in.wake <- struct{}{}:
	default:
	}
}

// changed notes a change in the database to a window, or to the rules if window is empty.
func (in *inbox) changed(window string) {
	in.put(func(n *news) {
		if window == "" {
			n.rules = true
			return
		}
		if n.windows == nil {
			n.windows = map[string]bool{}
		}
		n.windows[window] = true
	})
}

func (in *inbox) everythingChanged() { in.put(func(n *news) { n.everything = true }) }

func (in *inbox) deliver(delivery func()) {
	in.put(func(n *news) { n.deliveries = append(n.deliveries, delivery) })
}

// touched is called under the cache's lock, as is watch, so no change falls between a plan and its interest.
func (in *inbox) touched(touch kube.Change) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.news.cluster = true
	if touch.Nodes || in.onWatch || in.interest.AllWorkloads || in.interest.Namespaces[touch.Namespace] ||
		touch.Node != "" && in.interest.Nodes[touch.Node] {
		in.onWatch = false
		in.ring()
	}
}

func (in *inbox) watch(interest pass.Interest) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.interest = interest
}

// wakeOnAnyChange asks for one wake-up at the next change to the cache.
func (in *inbox) wakeOnAnyChange() {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if in.onWatch = !in.news.cluster; !in.onWatch {
		in.ring()
	}
}

func (in *inbox) take() news {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	taken := in.news
	in.news = news{}
	return taken
}
