package action

import (
	"errors"
	"testing"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

func wantRefusal(t *testing.T, err error, field, text string) {
	t.Helper()
	refusal, ok := errors.AsType[*maintenance.Error](err)
	if !ok || refusal.Kind != maintenance.Invalid || refusal.Field != field {
		t.Errorf("got %#v, want a refusal of %s", err, field)
		return
	}
	wantText(t, refusal.Message, field, text)
}

func TestCheckJob(t *testing.T) {
	const one = `"containers": [{"name": "a", "image": "b"}]`
	must(t, CheckJob(&maintenance.Job{Namespace: "ops", Template: []byte(templateExample)}))
	wantRefusal(t, CheckJob(&maintenance.Job{Namespace: "Ops", Template: []byte(templateExample)}), "job.namespace", `"Ops"`)
	for _, tc := range []struct{ template, field, text string }{
		{``, "", "is empty"},
		{`[]`, "", "is not a pod template"},
		{`{` + one + `}`, "", `unknown field "containers"`},
		{`{"spec": {"containers": [{"name": "a", "imgae": "b"}]}}`, "", `"spec.containers[0].imgae"`},
		{`{"spec": {"hostPid": true, ` + one + `}}`, "", `"spec.hostPid"`},
		{`{"spec": {"hostPID": "yes", ` + one + `}}`, "", "hostPID"},
		{`{"spec": {` + one + `, ` + one + `}}`, "", "duplicate field"},
		{`{}`, ".spec.containers", "is empty"},
		{`{"spec": {"containers": [{"name": "a"}]}}`, ".spec.containers[0].image", "is not an image"},
		{`{"spec": {"containers": [{"image": "b"}]}}`, ".spec.containers[0].name", "for example patch"},
		{`{"spec": {"initContainers": [{"name": "a", "image": "b"}], ` + one + `}}`, ".spec.initContainers[0].name", "twice"},
		{`{"spec": {"restartPolicy": "OnFailure", ` + one + `}}`, ".spec.restartPolicy", "more than once"},
		{`{"spec": {"nodeName": "n", ` + one + `}}`, ".spec.nodeName", "leave it out"},
		{`{"metadata": {"labels": {"drydock.dev/action": "reboot"}}, "spec": {` + one + `}}`, ".metadata.labels", inventory.ActionLabel},
	} {
		wantRefusal(t, CheckJob(&maintenance.Job{Namespace: "ops", Template: []byte(tc.template)}), "job.template"+tc.field, tc.text)
	}
}

func TestCheckParameters(t *testing.T) {
	clash := map[string]string{"dry-run": "1", "dry_run": "0"}
	wantRefusal(t, CheckParameters(&maintenance.Action{Job: &maintenance.Job{}}, clash), "parameters", "DRYDOCK_PARAM_DRY_RUN")
	must(t, CheckParameters(&maintenance.Action{Webhook: &maintenance.Webhook{}}, clash))
}
