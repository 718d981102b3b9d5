package planner

import (
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
	"github.com/drydock-k8s/drydock/scheduler/planner/verify"
)

func TestWithNoSettingsANodeMustBeNoWorseThanBefore(t *testing.T) {
	t.Parallel()
	now := time.Now()
	type inv = inventory.Inventory
	for name, tc := range map[string]struct {
		before, after func(*inventory.Node, *inv)
		want          string
	}{
		"nothing changes": {},
		"a DaemonSet's pod is gone": {
			after: func(_ *inventory.Node, i *inv) { i.DeletePod("sys", "cni-1") }, want: "sys/cni",
		},
		"it was never ready": {before: func(_ *inventory.Node, i *inv) { i.Pod("sys", "cni-1").Ready = false }},
		"the DaemonSet is deleted": {after: func(_ *inventory.Node, i *inv) {
			i.DeletePod("sys", "cni-1")
			i.DaemonSets = map[string]*inventory.DaemonSet{}
		}},
		"its status predates a boot": {after: func(n *inventory.Node, _ *inv) { n.BootID = "newer" }, want: "sys/cni"},
		"a GPU is missing": {
			after: func(n *inventory.Node, _ *inv) {
				n.Allocatable = map[string]int64{"nvidia.com/gpu": 3}
			}, want: "nvidia.com/gpu is 3 and was 4",
		},
		"it has less memory": {
			after: func(n *inventory.Node, _ *inv) {
				n.Allocatable = map[string]int64{"nvidia.com/gpu": 4, "memory": 50}
			},
		},
		"there is new pressure": {
			after: func(n *inventory.Node, _ *inv) { n.Raised = []string{"DiskPressure"} }, want: "DiskPressure",
		},
		"the pressure is old": {before: func(n *inventory.Node, _ *inv) { n.Raised = []string{"DiskPressure"} }},
		"the devices can no longer be watched": {
			before: func(_ *inventory.Node, i *inv) {
				i.Devices.Put(inventory.DeviceSlice{Name: "a", Node: "n", Driver: "gpu", Devices: 8})
			},
			after: func(_ *inventory.Node, i *inv) { i.Devices = nil },
			want:  "without the right to watch ResourceSlices",
		},
		"a pool is published smaller": {
			before: func(_ *inventory.Node, i *inv) {
				i.Devices.Put(inventory.DeviceSlice{Name: "a", Node: "n", Driver: "gpu", Devices: 8})
			},
			after: func(_ *inventory.Node, i *inv) {
				i.Devices.Put(inventory.DeviceSlice{Name: "b", Node: "n", Driver: "gpu", Devices: 7, Generation: 1})
			},
			want: "gpu is 7 and was 8",
		},
	} {
		for _, readyOnly := range []bool{false, true} {
			spec := maintenance.WindowSpec{Verify: maintenance.VerifySpec{ReadyOnly: readyOnly}}
			s, node, task := oneTask(spec, maintenance.Checking, now)
			s.Inventory.Devices = inventory.DeviceSlices{}
			if task.Hold = (maintenance.Hold{}); tc.before != nil {
				tc.before(node, s.Inventory)
			}
			p := begin(s, now)
			verifier, checked := verify.New(p.drainer.Pods, p.marks), p.Windows[0].Tasks[0]
			if verifier.Baseline(checked); tc.after != nil {
				tc.after(node, s.Inventory)
			}
			checked.Alive = maintenance.Alive{BootID: node.BootID, Since: now}
			verifier.Passes(checked)
			got := pass.Summarize(checked.Blocked)
			passes := readyOnly || tc.want == ""
			if passes != (got == "") || !passes && !strings.Contains(got, tc.want) {
				t.Errorf("%s, readyOnly %t: the node waits with %q", name, readyOnly, got)
			}
		}
	}
}
