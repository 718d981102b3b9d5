package planner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// checks each say what is wrong with a Ready node, or "".
var checks = []func(*pass, *item, *maintenance.VerifySpec) string{
	func(_ *pass, it *item, want *maintenance.VerifySpec) string {
		return differs("kubelet version", it.node.KubeletVersion, want.KubeletVersion)
	},
	func(_ *pass, it *item, want *maintenance.VerifySpec) string {
		return differs("kernel version", it.node.KernelVersion, want.KernelVersion)
	},
	func(_ *pass, it *item, want *maintenance.VerifySpec) string {
		return differs("OS image", it.node.OSImage, want.OSImage)
	},
	checkBootID,
	checkDaemonSets,
	checkAllocatable,
	checkDevices,
	checkPressure,
}

func differs(what, have, want string) string {
	if maintenance.VersionFits(have, want) {
		return ""
	}
	return fmt.Sprintf("its %s is %q, not %q", what, have, want)
}

func checkBootID(_ *pass, it *item, want *maintenance.VerifySpec) string {
	if want.BootIDChanged && it.node.BootID == it.Hold.BootID || it.Hold.EndingBoot != "" && it.node.BootID == it.Hold.EndingBoot {
		return "its boot ID has not changed"
	}
	return ""
}

func checkDaemonSets(p *pass, it *item, _ *maintenance.VerifySpec) string {
	if missing := p.missingDaemons(it, p.Inventory.PodsOn(it.Node)); len(missing) > 0 {
		return "these DaemonSets have no ready pod on it: " + maintenance.Some(missing)
	}
	return ""
}

func checkAllocatable(_ *pass, it *item, want *maintenance.VerifySpec) string {
	short := shortfalls(it.Hold.Allocatable, it.node.Allocatable, func(name string, before int64) int64 {
		switch {
		case !want.AllocatableRestored && !strings.Contains(name, "/"):
			// Only extended resources have a domain in their names. The others may change with the machine.
			return 0
		case name == string(corev1.ResourceMemory) || name == string(corev1.ResourceEphemeralStorage):
			// A new kernel or image keeps a little more or less for itself.
			return before - before/20
		default:
			return it.devicesOwed(before)
		}
	})
	if short == "" {
		return ""
	}
	return "its allocatable " + short
}

func checkDevices(p *pass, it *item, _ *maintenance.VerifySpec) string {
	owed := func(_ string, before int64) int64 { return it.devicesOwed(before) }
	if short := shortfalls(it.Hold.Devices, p.Inventory.Devices.On(it.Node), owed); short != "" {
		return "in its ResourceSlices, the count of devices from " + short
	}
	return ""
}

// devicesOwed is how many devices of one kind the node must have, given how many there were before.
func (it *item) devicesOwed(before int64) int64 {
	switch want := &it.lane.spec.Verify; {
	case want.AllocatableRestored:
		return before
	case want.ReadyOnly:
		return 0
	case it.retires():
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

func checkPressure(_ *pass, it *item, want *maintenance.VerifySpec) string {
	raised := slices.DeleteFunc(pressure(it.node), func(kind string) bool {
		return !want.NoPressure && (want.ReadyOnly || slices.Contains(it.Hold.Pressure, kind))
	})
	if len(raised) == 0 {
		return ""
	}
	return "it reports " + strings.Join(raised, ", ")
}

func pressure(node *inventory.Node) (kinds []string) {
	for _, kind := range node.Raised {
		if strings.HasSuffix(kind, "Pressure") || kind == string(corev1.NodeNetworkUnavailable) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// baseline records what the checks will compare with. A task that is tried again keeps its first one.
func (p *pass) baseline(it *item) {
	if it.node == nil {
		return
	}
	hold := &it.edit().Hold
	if hold.Labels = it.node.Labels; hold.Changed() {
		return
	}
	hold.BootID, hold.ControlPlane, hold.Topology = it.node.BootID, it.node.ControlPlane(), p.topology(it.node)
	hold.Allocatable, hold.Devices = it.node.Allocatable, p.Inventory.Devices.On(it.Node)
	hold.DaemonSets, hold.Pressure = p.daemonsBefore(it), pressure(it.node)
}
