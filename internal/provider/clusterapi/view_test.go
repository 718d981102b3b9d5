package clusterapi

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

func TestNoSingleNodeChoosesTheCluster(t *testing.T) {
	for votes, want := range map[string]string{
		"east east west": "east",
		"east - - -":     "east",
		"east west":      "",
		"-":              "",
	} {
		nodes := map[string]*inventory.Node{}
		for i, vote := range strings.Fields(votes) {
			nodes[strconv.Itoa(i)] = &inventory.Node{
				Annotations: map[string]string{clusterNamespaceKey: "fleet", clusterNameKey: strings.Trim(vote, "-")},
			}
		}
		if got := homeOf(nodes).name; got != want {
			t.Errorf("nodes that name %s belong to %q, want %q", votes, got, want)
		}
	}
}

func TestARecordThatDoesNotAddUpIsUnreadable(t *testing.T) {
	for text, want := range map[string]bool{
		`{"changes": [{"task": "a"}], "removal": {"for": {"task": "a"}}}`: false,
		`{"changes": [{"task": "a"}], "removal": {"for": {"task": "b"}}}`: true,
		`{"changes": [{"task": "a", "extra": 7}]}`:                        true,
		`{"changes": [null]}`: true,
		`{"changes": [`:       true,
	} {
		o := &object{}
		o.Annotations = map[string]string{recordKey: text}
		if p := newPool(o); p.unreadable != want || want && len(p.record.Changes) > 0 {
			t.Errorf("%s is read as %+v, unreadable: %t", text, p.record, p.unreadable)
		}
	}
}

func TestNodesCannotNameAnotherClusterOnceOneIsKnown(t *testing.T) {
	asked := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.URL.Path
		http.NotFound(w, r)
	}))
	defer server.Close()
	management := dynamic.NewForConfigOrDie(&rest.Config{Host: server.URL})
	liar := &inventory.Node{Annotations: map[string]string{clusterNamespaceKey: "bank", clusterNameKey: "vault"}}
	p := &Provider{
		Connect: func(context.Context) (dynamic.Interface, error) { return management, nil },
		Nodes:   func() map[string]*inventory.Node { return map[string]*inventory.Node{"n1": liar} },
		Cluster: func() string { return "shop/east" },
	}
	_, err := p.Obstacles(t.Context())
	if path := <-asked; !strings.Contains(path, "/namespaces/shop/") {
		t.Errorf("it has asked for %s (%v), want the namespace shop", path, err)
	}
}

func TestANodeIsNotRetiredOnceItsSuccessorHasGone(t *testing.T) {
	old := &machine{object: &object{}, pool: &pool{object: &object{}}}
	old.Name, old.Status.NodeRef.Name = "old", "n1"
	v := &view{cluster: &object{}, machines: []*machine{old}, nodes: map[string]*inventory.Node{
		"n1": {Name: "n1", UID: "uid", Annotations: map[string]string{machineKey: "old"}},
	}}
	task := maintenance.NewNodeTask("w", "east", "n1", "uid")
	task.Successor = maintenance.Successor{State: maintenance.SuccessorVerified, Node: "n2", UID: "gone"}
	err := v.retire(t.Context(), changeID{}, action.Call{Window: &maintenance.Window{}, Task: task})
	if !errors.As(err, new(refusalError)) || old.pool.record.Removal != nil {
		t.Errorf("got %v and the removal %v, want a refusal", err, old.pool.record.Removal)
	}
}
