package faults_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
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
	// lingers keeps the runs of workLater that begin meanwhile from reporting their end.
	lingers atomic.Bool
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
			if r.hook.lingers.Load() {
				return
			}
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
	var reply harness.Reply
	if mischief := r.hook.mischief.Swap(nil); mischief != nil {
		reply = (*mischief)(call)
	}
	body, err := json.Marshal(report(call))
	r.check(err)
	reply.Body = string(body)
	return reply
}

// complete calls back, on whichever replica answers. A task that has gone on to its next step refuses that, and a
// restored database may know nothing of the run.
func (r *round) complete(call harness.Call) {
	address, err := url.Parse(call.Get("completeUrl").String())
	r.check(err)
	answer := r.ask(http.MethodPost, cmp.Or(address, &url.URL{}).RequestURI(), report(call))
	overtaken := hasSteps(call) && strings.Contains(string(answer.Body), "STALE_ATTEMPT")
	if answer.Status != http.StatusOK && !overtaken && !r.losesData {
		r.abort(fmt.Errorf("complete %s: %s", call.Get("task"), answer))
	}
}

// bootLater ends an outage that no status shows, and tells the checker of it.
func (r *round) bootLater(node string, since int64) {
	r.sleep(1500 * time.Millisecond)
	until := r.revision()
	r.check(r.pool.Cluster.Kubelets.Boot(r.ctx, node, kubelet.Versions{}))
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.evidence.Outages = append(r.evidence.Outages, checker.Outage{Node: node, From: since, Until: until})
}
