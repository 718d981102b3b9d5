package inventory

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/labels"
)

func describe(pods []*Pod) (lines []string) {
	for _, pod := range pods {
		lines = append(lines, fmt.Sprint(pod.Key(), pod.Node, pod.Labels, pod.Budgets))
	}
	return lines
}

// indexed writes out all that the indexes hold.
func indexed(inv *Inventory) (lines []string) {
	for _, node := range []string{"a", "b"} {
		lines = append(append(lines, node), describe(inv.PodsOn(node))...)
	}
	for _, budget := range sortedBudgets(inv) {
		lines = append(append(lines, budget.Key()), describe(inv.PodsUnder(budget))...)
	}
	return lines
}

// scanned works the same out from the pods and the selectors alone.
func scanned(inv *Inventory) (lines []string) {
	selects := func(b *Budget, pod *Pod) bool { return b.Namespace == pod.Namespace && b.Selector.Matches(pod.Labels) }
	list := func(heading string, belongs func(*Pod) bool) {
		lines = append(lines, heading)
		for _, pod := range slices.SortedFunc(inv.Pods(), ComparePods) {
			want := *pod
			want.Budgets = nil
			for _, budget := range sortedBudgets(inv) {
				if selects(budget, pod) {
					want.Budgets = append(want.Budgets, budget.Name)
				}
			}
			if belongs(pod) {
				lines = append(lines, describe([]*Pod{&want})...)
			}
		}
	}
	for _, node := range []string{"a", "b"} {
		list(node, func(pod *Pod) bool { return pod.Node == node })
	}
	for _, budget := range sortedBudgets(inv) {
		list(budget.Key(), func(pod *Pod) bool { return selects(budget, pod) })
	}
	return lines
}

func sortedBudgets(inv *Inventory) []*Budget {
	budgets := inv.Budgets()
	slices.SortFunc(budgets, func(a, b *Budget) int { return slices.Compare([]byte(a.Key()), []byte(b.Key())) })
	return budgets
}

func TestIndexesFollowEveryChangeAndLeaveClonesAlone(t *testing.T) {
	random, inv := rand.New(rand.NewPCG(1, 2)), New()
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	// The first two both print as "".
	selectors := []labels.Selector{
		labels.Everything(), labels.Nothing(),
		labels.SelectorFromSet(labels.Set{"app": "web"}), labels.SelectorFromSet(labels.Set{"app": "db"}),
	}
	for step := range 2000 {
		clone, before := inv.Clone(), indexed(inv)
		switch namespace, name := pick("shop", "bank"), pick("p", "q", "r"); random.IntN(7) {
		case 0:
			inv.DeletePod(namespace, name)
		case 1:
			inv.DeleteBudget(namespace, name)
		case 2, 3:
			inv.PutBudget(&Budget{Namespace: namespace, Name: name, Selector: selectors[random.IntN(len(selectors))]})
		default:
			app := Labels{{"app", pick("web", "db")}}
			inv.PutPod(&Pod{Namespace: namespace, Name: name, Node: pick("a", "b", ""), Labels: app})
		}
		if got, want := indexed(inv), scanned(inv); !slices.Equal(got, want) {
			t.Fatalf("step %d: the indexes hold\n%q, want\n%q", step, got, want)
		}
		if after := indexed(clone); !slices.Equal(after, before) {
			t.Fatalf("step %d: a clone went from\n%q to\n%q", step, before, after)
		}
	}
}

func TestAPodsWorkload(t *testing.T) {
	hash := Labels{{TemplateHashLabel, "7f9"}}
	for _, tc := range []struct {
		pod  Pod
		want string
	}{
		{Pod{Owner: Owner{Kind: "ReplicaSet", Name: "web-7f9"}, Labels: hash}, "Deployment/web"},
		{Pod{Owner: Owner{Kind: "ReplicaSet", Name: "web"}, Labels: hash}, "ReplicaSet/web"},
		{Pod{Owner: Owner{Kind: "StatefulSet", Name: "db-7f9"}, Labels: hash}, "StatefulSet/db-7f9"},
		{Pod{Owner: Owner{Kind: "DaemonSet", Name: "agent"}}, ""},
		{Pod{Owner: Owner{Kind: "Job", Name: "batch"}, RunsToEnd: true}, ""},
		{Pod{Owner: Owner{Kind: "Node", Name: "a"}, Mirror: true}, ""},
		{Pod{}, ""},
	} {
		inv := New()
		inv.PutPod(&tc.pod)
		replicas := inv.PodsUnder(&Budget{Name: tc.want, Implied: true})
		if tc.pod.Workload != tc.want || (len(replicas) == 1) != (tc.want != "") {
			t.Errorf("a pod of %v is one of %d in %q, want %q", tc.pod.Owner, len(replicas), tc.pod.Workload, tc.want)
		}
	}
}

func TestWhichEvictionsSpendABudget(t *testing.T) {
	met, short := Budget{Healthy: 2, Desired: 2}, Budget{Healthy: 1, Desired: 2}
	for _, tc := range []struct {
		name   string
		budget Budget
		pod    Pod
		want   bool
	}{
		{"ready", met, Pod{Ready: true}, true},
		{"pending", short, Pod{Pending: true}, false},
		{"finished", short, Pod{Finished: true}, false},
		{"unready, with enough others healthy", met, Pod{}, false},
		{"unready, with too few healthy", short, Pod{}, true},
		{"unready, before the budget has a status", Budget{}, Pod{}, true},
		{"unready, and always allowed", Budget{Desired: 2, AlwaysAllowUnhealthy: true}, Pod{}, false},
	} {
		if got := tc.budget.Spends(&tc.pod); got != tc.want {
			t.Errorf("%s: got %v", tc.name, got)
		}
	}
}

func TestOnlyAPoolsNewestDevicesCount(t *testing.T) {
	devices := DeviceSlices{}
	fresh := DeviceSlice{Name: "fresh", Node: "a", Driver: "gpu", Pool: "one", Generation: 2, Devices: 3}
	devices.Put(DeviceSlice{Name: "old", Node: "a", Driver: "gpu", Pool: "one", Generation: 1, Devices: 4})
	devices.Put(DeviceSlice{Name: "other", Node: "a", Driver: "gpu", Pool: "two", Generation: 1, Devices: 10})
	devices.Put(fresh)
	devices.Put(fresh)
	if got := devices.On("a")["gpu"]; got != 13 || devices.On("b") != nil {
		t.Errorf("got %d", got)
	}
	if devices.Delete(fresh); devices.On("a")["gpu"] != 14 {
		t.Errorf("without the newest slice: %v", devices.On("a"))
	}
}
