package clusterapi

import (
	"strconv"
	"strings"
	"testing"

	"github.com/drydock-k8s/drydock/internal/inventory"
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
