package faults_test

import (
	"fmt"
	"net/http"

	"github.com/drydock-k8s/drydock/integration/faults/checker"
)

// edits is the traffic of windows that cannot evict their pod until an edit of them is approved.
type edits struct {
	tenant
	// reviewer is the token of someone who books nothing.
	reviewer string
}

func (r *round) newEdits() edits {
	return edits{
		r.newTenant("cache", map[string]string{"karpenter.sh/do-not-disrupt": "true"}, object{"requireApproval": true}),
		r.replicas[0].Post("/v1/tokens?tokenId=reviewer", object{"role": "operator"}).Get("secret").String(),
	}
}

func (o edits) keepEditing() {
	for n := 0; (n < 1 || !o.calm.Load()) && o.ctx.Err() == nil; n++ {
		id, pod := fmt.Sprintf("edit-%d", n), o.pod()
		path, w := "/v1/windows/"+id, &checker.Window{Edit: &checker.Edit{Pod: pod.Name}}
		o.move(id, &pod, w)
		o.mustAs(o.reviewer, http.MethodPost, path+":approve", object{"requestId": "approve-" + id})
		o.awaitBlocker(id, w, "WaitingForPod")
		o.must(http.MethodPatch, path+"?requestId=change-"+id, object{"drain": object{"ignoreDoNotDisrupt": true}})

		before := o.faultsSoFar()
		o.await("faults while the edit waits", func() bool { return o.faultsSoFar() >= before+2 || o.calm.Load() })
		// The scheduler has seen the edit once it has dealt with a window that came after it.
		laterID, later := id+"-later", &checker.Window{}
		o.move(laterID, &pod, later)
		o.awaitBlocker(laterID, later, "ApprovalRequired")
		o.cancel(laterID, later)
		if window := o.look(id, w); !window.Get("pendingEdit").Exists() {
			o.abort(fmt.Errorf("the edit of window %s does not wait for its approval: %s", id, window))
		}

		w.Edit.Approved = o.revision()
		o.mustAs(o.reviewer, http.MethodPost, path+":approve", object{"requestId": "approve-change-" + id})
		o.seeThrough(id, w)
	}
}
