package auth

import (
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

func TestOverridesTakeTheirRole(t *testing.T) {
	rules := &maintenance.Rules{Clusters: map[string]*maintenance.Cluster{"east": {Meta: maintenance.Meta{ID: "east"}}}}
	for least, specs := range map[Role][]maintenance.WindowSpec{
		Admin:    {{ExtraSlots: 1}, {Drain: maintenance.DrainSpec{DeleteAfterTimeout: true}}},
		Operator: {{ChangeType: maintenance.Repair}, {ChangeType: maintenance.Emergency}, {Deadline: time.Unix(1, 0)}},
	} {
		for _, spec := range specs {
			if (Principal{Role: least}).MayBook(&spec, rules) != nil ||
				(Principal{Role: least - 1}).MayBook(&spec, rules) == nil {
				t.Errorf("%+v does not take exactly the %s role", spec, least)
			}
		}
	}
	east := &maintenance.WindowSpec{Scope: maintenance.Scope{Clusters: []string{"east"}}}
	if (Principal{Role: Admin, ClusterSelector: "env=staging"}).MayBook(east, rules) == nil {
		t.Error("a window reached beyond its principal's clusters")
	}
}
