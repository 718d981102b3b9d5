package faults_test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"github.com/drydock-k8s/drydock/integration/faults/checker"
	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/cloud"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

const rolloutPoolSize = 2

// rollouts is the traffic that replaces nodes, rolls back and publishes releases. It meets the
// round's faults in a pool of its own, whose nodes come and go.
type rollouts struct {
	*round
	own      *harness.Pool
	receiver *harness.Receiver
	observer *harness.Observer
	evidence checker.Evidence
}

func (r *round) newRollouts() *rollouts {
	o := &rollouts{round: r, own: harness.NewPool(r.t, rolloutPoolSize)}
	r.namespaces = append(r.namespaces, o.own.Name)
	api := o.own.Workload("api", 2)
	o.own.Deploy(api.Deployment(), api.MinAvailable("1"))
	o.evidence = checker.Evidence{
		Windows: map[string]*checker.Window{}, Workloads: map[string]checker.Workload{"api": {MinReady: 1}},
	}
	o.observer, o.receiver = o.own.Observe(), o.own.NewReceiver()

	cluster := o.own.Cluster
	provider := cloud.New(cluster.Cluster)
	r.t.Cleanup(func() {
		for _, name := range provider.Made() {
			_ = cluster.Kubelets.Delete(context.Background(), name)
		}
	})
	o.receiver.Respond(func(call harness.Call) harness.Reply {
		if call.Path == "/install" {
			// A late repeat may find its node replaced, which is no fault.
			_ = cluster.Kubelets.Boot(r.ctx, call.Get("node").String(),
				kubelet.Versions{Kernel: call.Get("parameters.version").String()})
			return harness.Reply{}
		}
		answer := httptest.NewRecorder()
		provider.ServeHTTP(answer,
			httptest.NewRequestWithContext(r.ctx, http.MethodPost, call.Path, bytes.NewReader(call.Body)))
		return harness.Reply{Status: answer.Code}
	})
	server := r.replicas[0]
	for _, id := range []string{"provision", "retire", "install"} {
		server.Post("/v1/actions?actionId="+id, object{"webhook": object{"url": o.receiver.URL + "/" + id}})
	}
	server.Post("/v1/channels?channelId=rapid", object{"nodeSelector": o.own.Selector})
	server.Patch("/v1/clusters/"+cluster.Name, object{"channel": "rapid"})
	return o
}

// keepRolling goes through every kind once, and then on until the faults are over.
func (o *rollouts) keepRolling() {
	kinds := []func(id string){o.surge, o.waveRolledBack, o.blueGreen("complete",
		"SUCCEEDED"), o.release, o.blueGreen("rollback", "ROLLED_BACK")}
	for n := 0; (n < len(kinds) || !o.calm.Load()) && o.ctx.Err() == nil; n++ {
		kinds[n%len(kinds)](fmt.Sprintf("rollout-%d", n))
	}
}

func (o *rollouts) start(id string, fields object) {
	body := object{"clusters": []string{o.own.Cluster.Name}, "nodeSelector": o.own.Selector}
	maps.Copy(body, fields)
	o.evidence.Windows[id] = &checker.Window{Replaces: fields["strategy"] != nil}
	o.must(http.MethodPost, "/v1/windows?windowId="+id+"&requestId="+id, body)
}

func (o *rollouts) reach(path, field, want string) {
	o.await(fmt.Sprintf("%s of %s to be %s", field, path, want), func() bool {
		return slices.Contains(o.must(http.MethodGet, path, nil).Strings(field), want)
	})
}

func (o *rollouts) afterSoak(id, verb, state string) {
	o.reach("/v1/windows/"+id, "blockers.#.reason", "Soaking")
	o.must(http.MethodPost, "/v1/windows/"+id+":"+verb, object{"requestId": verb + id})
	o.reach("/v1/windows/"+id, "state", state)
}

func (o *rollouts) surge(id string) {
	o.start(id, object{"strategy": object{"surge": object{"provision": "provision", "retire": "retire"}}})
	o.reach("/v1/windows/"+id, "state", "SUCCEEDED")
}

func (o *rollouts) blueGreen(verb, state string) func(string) {
	return func(id string) {
		o.start(id, object{
			"strategy": object{"blueGreen": object{"provision": "provision", "retire": "retire", "poolSoak": "1h"}},
		})
		o.afterSoak(id, verb, state)
	}
}

func (o *rollouts) waveRolledBack(id string) {
	o.start(id, object{
		"action": "install", "steps": []object{{"phase": "ROLLBACK", "action": "install"}},
		"waves": []object{{"clusters": []string{o.own.Cluster.Name}, "canary": 1, "soak": "1h"}},
	})
	o.afterSoak(id, "rollback", "ROLLED_BACK")
}

// release withdraws its release once that is complete, so that it does not follow the next new nodes.
func (o *rollouts) release(id string) {
	path := "/v1/channels/rapid/releases"
	o.must(http.MethodPost, path+"?releaseId="+id+"&requestId="+id,
		object{"component": "KERNEL", "version": "7.0-" + id, "action": "install"})
	o.reach(path+"/"+id, "state", "COMPLETE")
	o.must(http.MethodPost, path+"/"+id+":withdraw", object{"requestId": "withdraw" + id})
}

func (o *rollouts) judge() error {
	o.evidence.History = o.observer.History()
	for _, call := range o.receiver.Calls() {
		if call.Path != "/provision" {
			o.evidence.Calls = append(o.evidence.Calls, checker.Call{
				ID: call.Header.Get("Webhook-Id"), Window: strings.TrimPrefix(call.Get("window").String(), "windows/"),
				Node: call.Get("node").String(), Phase: call.Get("phase").String(), Revision: call.Revision,
			})
		}
	}
	return checker.CheckRollouts(&o.evidence, rolloutPoolSize)
}
