package faults_test

import (
	"cmp"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/drydock-k8s/drydock/integration/faults/checker"
	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

// The values of a window's parameter "work", which tells the hook what to do.
const (
	workQuick  = "quick"
	workReboot = "reboot"
	workLater  = "later"
	workFail   = "fail"
)

// hook does the maintenance, once for each webhook-id.
type hook struct {
	*harness.Receiver
	runs sync.Map
	// started counts the runs, which is how progress is measured.
	started atomic.Int64
	// mischief, if set, answers the next call that would succeed at once.
	mischief atomic.Pointer[func(harness.Call) harness.Reply]
}

func (r *round) answer(call harness.Call) harness.Reply {
	work, node := call.Get("parameters.work").String(), call.Get("node").String()
	run, _ := r.hook.runs.LoadOrStore(call.Header.Get("Webhook-Id"), sync.OnceFunc(func() {
		r.hook.started.Add(1)
		switch work {
		case workReboot:
			r.check(r.pool.Cluster.Kubelets.PowerOff(node))
			r.spawn(func() { r.bootLater(node, call.Revision) })
		case workLater:
			r.spawn(func() {
				r.sleep(300 * time.Millisecond)
				r.complete(call)
			})
		}
	}))
	run.(func())()
	switch work {
	case workFail:
		return harness.Reply{Status: http.StatusBadRequest}
	case workLater:
		return harness.Reply{Status: http.StatusAccepted}
	}
	if mischief := r.hook.mischief.Swap(nil); mischief != nil {
		return (*mischief)(call)
	}
	return harness.Reply{}
}

// complete calls back, on whichever replica answers.
func (r *round) complete(call harness.Call) {
	address, err := url.Parse(call.Get("completeUrl").String())
	r.check(err)
	r.must(http.MethodPost, cmp.Or(address, &url.URL{}).RequestURI(), object{})
}

// bootLater ends an outage that no status shows, and tells the checker of it.
func (r *round) bootLater(node string, since int64) {
	r.sleep(1500 * time.Millisecond)
	until, err := r.pool.Cluster.Revision(r.ctx)
	r.check(err)
	r.check(r.pool.Cluster.Kubelets.Boot(r.ctx, node, kubelet.Versions{}))
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.evidence.Outages = append(r.evidence.Outages, checker.Outage{Node: node, From: since, Until: until})
}
