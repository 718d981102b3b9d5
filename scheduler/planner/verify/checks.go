package verify

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// subject is a Ready node, and the task whose baseline it is compared with.
type subject struct {
	*Verifier
	task *pass.Task
	node *inventory.Node
	want *maintenance.VerifySpec
}

// checks each say what is wrong with a subject, or "".
var checks = []func(s subject) string{
	func(s subject) string {
		return differs("kubelet version", s.node.KubeletVersion, s.want.KubeletVersion)
	},
	func(s subject) string { return differs("kernel version", s.node.KernelVersion, s.want.KernelVersion) },
	func(s subject) string { return differs("OS image", s.node.OSImage, s.want.OSImage) },
	checkBootID,
	checkDaemonSets,
	checkAllocatable,
	checkDevices,
	checkPressure,
}

// Baseline records what the checks will compare with. A task that is tried again keeps its first one.
func (v *Verifier) Baseline(t *pass.Task) {
	if t.Sight != pass.Seen {
		return
	}
	hold, node := &t.Edit().Hold, t.Observed
	if hold.Labels = node.Labels; !hold.Changed() {
		hold.BootID, hold.ControlPlane, hold.Pressure = node.BootID, node.ControlPlane(), pressure(node)
		hold.Allocatable, hold.Devices, hold.DaemonSets = node.Allocatable, v.Inventory.Devices.On(t.Node), v.daemons(t)
	}
}

// nodeProblem says what keeps the task's node, or its successor, from passing. It is nil if nothing does.
func (v *Verifier) nodeProblem(t *pass.Task, node *inventory.Node) *maintenance.Blocker {
	if v.marks.Unexplained(node) {
		return v.marks.Contested(node)
	}
	if !node.Ready {
		return v.Blocker(maintenance.NodeNotReady, pass.NodeSubject(node.Name),
			"%s", strings.TrimSpace("Node "+node.Name+" is not Ready. "+node.NotReadyMessage))
	}
	var unmet []string
	for _, check := range checks {
		if problem := check(subject{v, t, node, &t.Window.Spec.Verify}); problem != "" {
			unmet = append(unmet, problem)
		}
	}
	if len(unmet) == 0 {
		return nil
	}
	return v.Blocker(maintenance.CheckNotMet, pass.NodeSubject(node.Name),
		"Node %s does not pass: %s.", node.Name, strings.Join(unmet, "; "))
}

func differs(what, have, want string) string {
	if maintenance.VersionFits(have, want) {
		return ""
	}
	return fmt.Sprintf("its %s is %q, not %q", what, have, want)
}

// listed is "" for an empty list.
func listed(prefix, list string) string {
	if list == "" {
		return ""
	}
	return prefix + list
}

func checkBootID(s subject) string {
	hold, boot := &s.task.Hold, s.node.BootID
	if s.want.BootIDChanged && boot == hold.BootID || hold.EndingBoot != "" && boot == hold.EndingBoot {
		return "its boot ID has not changed"
	}
	return ""
}

func checkDaemonSets(s subject) string {
	missing := s.missingDaemons(s.task, s.node, s.Inventory.PodsOn(s.node.Name))
	return listed("these DaemonSets have no ready pod on it: ", maintenance.Some(missing))
}

func checkAllocatable(s subject) string {
	owed := func(name string, before int64) int64 {
		switch {
		case !s.want.AllocatableRestored && !strings.Contains(name, "/"):
			// Only extended resources have a domain in their names. The others may change with the machine.
			return 0
		case name == string(corev1.ResourceMemory) || name == string(corev1.ResourceEphemeralStorage):
			// A new kernel or image keeps a little more or less for itself.
			return before - before/20
		default:
			return s.devicesOwed(name, before)
		}
	}
	return listed("its allocatable ", shortfalls(s.task.Hold.Allocatable, s.node.Allocatable, owed))
}

func checkDevices(s subject) string {
	short := shortfalls(s.task.Hold.Devices, s.Inventory.Devices.On(s.node.Name), s.devicesOwed)
	if short != "" && s.Inventory.Devices == nil {
		return "it had devices, which cannot be counted without the right to watch ResourceSlices"
	}
	return listed("in its ResourceSlices, the count of devices from ", short)
}

// devicesOwed is how many devices of one kind the node must have, given how many there were before.
func (s subject) devicesOwed(_ string, before int64) int64 {
	switch {
	case s.want.AllocatableRestored:
		return before
	case s.want.ReadyOnly:
		return 0
	case s.task.Retires():
		// A successor may be a machine of another size.
		return min(before, 1)
	default:
		return before
	}
}

func shortfalls(before, now map[string]int64, least func(name string, before int64) int64) string {
	var short []string
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if now[name] < least(name, before[name]) {
			short = append(short, fmt.Sprintf("%s is %d and was %d", name, now[name], before[name]))
		}
	}
	return strings.Join(short, ", ")
}

func checkPressure(s subject) string {
	raised := slices.DeleteFunc(pressure(s.node), func(kind string) bool {
		return !s.want.NoPressure && (s.want.ReadyOnly || slices.Contains(s.task.Hold.Pressure, kind))
	})
	return listed("it reports ", strings.Join(raised, ", "))
}

func pressure(node *inventory.Node) (kinds []string) {
	for _, kind := range node.Raised {
		if strings.HasSuffix(kind, "Pressure") || kind == string(corev1.NodeNetworkUnavailable) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}
