package faults_test

import (
	"net/http"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
)

func TestDeliveriesGoThroughPgBouncer(t *testing.T) {
	t.Parallel()
	server := harness.StartServer(t,
		harness.ServerOptions{DatabaseURL: startPgBouncer(t, pgtest.URL(t)), Args: []string{"--no-notifications"}})
	receiver := harness.NewReceiver(t)
	receiver.Script(harness.Reply{Status: http.StatusBadGateway})
	server.Post("/v1/subscriptions?subscriptionId=all", harness.Object{"webhook": harness.Object{"url": receiver.URL}})
	server.Post("/v1/tokens?tokenId=ci", harness.Object{"role": "viewer"})
	server.Await("/v1/subscriptions/all/deliveries", "deliveries.1.state", "DELIVERED")
	if calls := receiver.Calls(); calls[len(calls)-1].Get("data.type").String() != "token.created" {
		t.Errorf("the last call is %s", calls[len(calls)-1].Body)
	}
}
