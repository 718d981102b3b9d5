package integration_test

import (
	"slices"
	"testing"
	"time"
)

func (f *fleet) bookRack(action string) {
	f.t.Helper()
	f.book("rack", object{
		"clusters": []string{"east", "west"}, "nodes": slices.Concat(f.Nodes, f.production.Nodes),
		"together": true, "action": action,
	})
}

func TestARackThatSpansClustersGoesAsOneGroup(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2, 1)
	east := "/v1/windows/rack/tasks/east." + f.production.Nodes[0]
	// West can start, and east cannot.
	f.server.Post("/v1/exclusions?exclusionId=x",
		object{"clusters": []string{"east"}, "endTime": time.Now().Add(time.Hour)})
	f.bookRack("manual")
	f.awaitBlocker("rack", "WaitingForGroup", "those in east cannot start")
	if touched := f.observer.History().Matching("Cordoned"); len(touched) > 0 {
		t.Fatalf("west went ahead: %v", touched)
	}

	f.server.Delete("/v1/exclusions/x")
	f.server.Await(east, "state", "MAINTAINING")
	f.awaitTask("rack", f.Nodes[1], "MAINTAINING")
	f.server.Post(east+":complete", object{})
	f.awaitWindow("rack", "SUCCEEDED")
	f.requireClean()
	if err := leftovers(f.production.Node(f.production.Nodes[0])); err != nil {
		t.Error(err)
	}
}
