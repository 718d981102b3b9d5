package actions

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"reflect"
	"testing"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/action/webhook"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/provider"
)

func TestOnlyAProvisionHookIsSentTheOrder(t *testing.T) {
	// The hook answers with the order that it got.
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body map[string]json.RawMessage
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
			t.Error(err)
		}
		_, _ = w.Write(body["successor"])
	}))
	defer hook.Close()
	call := action.Call{
		Action: &maintenance.Action{Kind: webhook.Kind.Name, Settings: maintenance.Document{"url": hook.URL}},
		Window: &maintenance.Window{}, Task: maintenance.NewNodeTask("w", "east", "old", "uid"),
	}
	call.Task.Successor = maintenance.Successor{Token: "t1", Zone: "a"}
	var nodes provider.Provider = Provider{action.NewRunner(action.Config{}, webhook.Kind)}
	var result *maintenance.Result
	keep := func(report action.Report) { result = report.Result }

	nodes.Provision(t.Context(), call, provider.OrderOf(call.Task), keep)
	const order = `{"token":"t1","zone":"a","labels":{"drydock.dev/successor":"t1"}}`
	if result == nil || !reflect.DeepEqual(*result, maintenance.Result{Output: order}) {
		t.Errorf("provision: %+v", result)
	}
	nodes.Retire(t.Context(), call, keep)
	if result == nil || !reflect.DeepEqual(*result, maintenance.Result{}) {
		t.Errorf("retire: %+v", result)
	}
}
