package advice

import (
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/scheduler/planner"
)

var now = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

type cluster struct{ planner.Snapshot }

// sound has two nodes, and a StatefulSet with a pod on each under a budget.
func sound() *cluster {
	c := &cluster{
		planner.Snapshot{Cluster: &maintenance.Cluster{}, Rules: &maintenance.Rules{}, Inventory: inventory.New()},
	}
	c.Cluster.ID, c.Cluster.Status.Version = "east", "v1.34.3"
	c.budget("db")
	for _, name := range []string{"a", "b"} {
		c.Inventory.PutNode(&inventory.Node{
			Name: name, Ready: true, KubeletVersion: "v1.34.1", Allocatable: map[string]int64{"pods": 10},
		})
		c.Inventory.PutPod(&inventory.Pod{
			Namespace: "shop", Name: name, Node: name, Ready: true, Probed: true,
			Owner: inventory.Owner{Kind: "StatefulSet", Name: "db"},
		})
	}
	return c
}

func (c *cluster) budget(name string) *inventory.Budget {
	b := &inventory.Budget{
		Namespace: "shop", Name: name, Selector: labels.Everything(), Allowed: 1, Healthy: 2, Desired: 1, Expected: 2,
	}
	c.Inventory.PutBudget(b)
	return b
}

func (c *cluster) policy(id, cron string, length time.Duration) *maintenance.Policy {
	p := &maintenance.Policy{
		Hours: []maintenance.Hours{{Rule: recurrence.Rule{Cron: cron, TimeZone: "UTC"}, Duration: length}},
	}
	p.ID, p.Clusters = id, []string{"east"}
	c.Rules.Policies = append(c.Rules.Policies, p)
	return p
}

func (c *cluster) drainedSince(age time.Duration) {
	c.Inventory.Nodes["a"].Conditions = []inventory.Condition{
		{Type: inventory.Drained, Status: "True", Writer: "tool", Since: now.Add(-age)},
	}
}

func TestEachCheck(t *testing.T) {
	t.Parallel()
	for i, test := range []struct {
		want   string
		change func(*cluster)
	}{
		{"", func(*cluster) {}},
		{
			"BLOCKING UnsatisfiableBudget poddisruptionbudgets/shop/db", func(c *cluster) {
				b := c.budget("db")
				b.Allowed, b.Desired = 0, 2
			},
		},
		{
			"WARNING DisruptionBudget poddisruptionbudgets/shop/db", func(c *cluster) {
				b := c.budget("db")
				b.Allowed, b.Healthy = 0, 1
			},
		},
		{"BLOCKING OverlappingBudgets statefulsets/shop/db", func(c *cluster) { c.budget("other") }},
		{"WARNING SingleReplica statefulsets/shop/db", func(c *cluster) { c.Inventory.DeletePod("shop", "b") }},
		{"", func(c *cluster) { c.Inventory.DeleteBudget("shop", "db") }},
		{
			"INFO WaitingForOperator poddisruptionbudgets/shop/db", func(c *cluster) {
				b := c.budget("db")
				b.Allowed, b.Desired, b.Owner = 0, 2, "Kafka/db"
			},
		},
		{
			"BLOCKING LocalData statefulsets/shop/db", func(c *cluster) {
				c.Inventory.Pod("shop", "a").LocalData = "cache"
			},
		},
		{"", func(c *cluster) {
			c.Inventory.Pod("shop", "a").LocalData = "cache"
			c.policy("nights", "0 2 * * *", time.Hour).Drain.DeleteEmptyDirData = true
		}},
		{
			"WARNING NoReadinessProbe statefulsets/shop/db", func(c *cluster) {
				c.Inventory.Pod("shop", "a").Probed = false
			},
		},
		{
			"WARNING LongGracePeriod statefulsets/shop/db", func(c *cluster) {
				c.Inventory.Pod("shop", "a").Grace = 2 * time.Hour
			},
		},
		{"", func(c *cluster) {
			c.Inventory.Pod("shop", "a").Grace = 2 * time.Hour
			c.policy("nights", "0 2 * * *", time.Hour).Drain.Timeout = 3 * time.Hour
		}},
		{"WARNING NoRoom nodes/a", func(c *cluster) { c.Inventory.Nodes["b"].Allocatable["pods"] = 1 }},
		{
			"BLOCKING NoPermittedHours policies/days", func(c *cluster) {
				c.policy("days", "0 9 * * *", time.Hour)
				c.policy("nights", "0 2 * * *", time.Hour)
			},
		},
		{"WARNING HoursTooShort policies/brief", func(c *cluster) { c.policy("brief", "0 2 * * *", 15*time.Minute) }},
		{"", func(c *cluster) { c.policy("brief", "0 2 * * *", 15*time.Minute).MaxUnavailable = "2" }},
		{"INFO VersionSkew nodes/a", func(c *cluster) { c.Inventory.Nodes["a"].KubeletVersion = "v1.33.0" }},
		{"WARNING VersionSkew nodes/a", func(c *cluster) { c.Inventory.Nodes["a"].KubeletVersion = "v1.31.9-eks-1" }},
		{"WARNING VersionSkew nodes/b", func(c *cluster) { c.Inventory.Nodes["b"].KubeletVersion = "v1.35.0" }},
		{"WARNING DeprecatedAPI apis/a/v1beta1/b", func(c *cluster) {
			c.Inventory.Deprecations = &inventory.Deprecations{
				APIs: []inventory.DeprecatedAPI{{GroupVersion: "a/v1beta1", Resource: "b", Removed: "1.35"}},
			}
		}},
		{
			"INFO DeprecationsUnknown clusters/east", func(c *cluster) {
				c.Inventory.Deprecations = &inventory.Deprecations{Error: "forbidden"}
			},
		},
		{"BLOCKING StaleCondition nodes/a", func(c *cluster) { c.drainedSince(2 * time.Hour) }},
		{"", func(c *cluster) { c.drainedSince(time.Minute) }},
	} {
		c := sound()
		test.change(c)
		var got []string
		for _, r := range Recommend(&c.Snapshot, now) {
			got = append(got, string(r.Severity)+" "+string(r.Reason)+" "+r.Subject)
			if r.Fix == "" || r.Message == "" {
				t.Errorf("%+v lacks its cause or its fix", r)
			}
		}
		if want := slices.DeleteFunc([]string{test.want}, func(s string) bool { return s == "" }); !slices.Equal(got,
			want) {
			t.Errorf("case %d gave %q, want %q", i, got, want)
		}
	}
}
