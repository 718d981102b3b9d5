package job

import (
	"errors"
	"strings"
	"testing"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

func TestTemplateIsChecked(t *testing.T) {
	const one = `"containers": [{"name": "a", "image": "b"}]`
	check := func(namespace, template string) error {
		_, err := settings{Namespace: namespace, Template: []byte(template)}.podTemplate()
		return err
	}
	if err := check("ops", templateExample); err != nil {
		t.Fatal(err)
	}
	wantRefusal(t, check("Ops", templateExample), "job.namespace", `"Ops"`)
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
		{
			`{"spec": {"initContainers": [{"name": "a", "image": "b"}], ` + one + `}}`, ".spec.initContainers[0].name",
			"twice",
		},
		{`{"spec": {"restartPolicy": "OnFailure", ` + one + `}}`, ".spec.restartPolicy", "more than once"},
		{`{"spec": {"nodeName": "n", ` + one + `}}`, ".spec.nodeName", "leave it out"},
		{
			`{"metadata": {"labels": {"drydock.dev/action": "reboot"}}, "spec": {` + one + `}}`, ".metadata.labels",
			inventory.ActionLabel,
		},
	} {
		wantRefusal(t, check("ops", tc.template), "job.template"+tc.field, tc.text)
	}
}

func wantRefusal(t *testing.T, err error, field, text string) {
	t.Helper()
	refusal, ok := errors.AsType[*maintenance.Error](err)
	if !ok || refusal.Kind != maintenance.Invalid || refusal.Field != field ||
		!strings.Contains(refusal.Message, field) || !strings.Contains(refusal.Message, text) {
		t.Errorf("got %#v, want a refusal of %s that says %q", err, field, text)
	}
}
