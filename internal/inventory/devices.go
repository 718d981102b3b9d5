package inventory

import "slices"

// DeviceSlice is a trimmed ResourceSlice: some devices that a DRA driver offers on one node.
type DeviceSlice struct {
	Name, Node   string
	Driver, Pool string
	// Generation rises when the driver publishes its pool anew, which outdates the pool's other slices.
	Generation int64
	Devices    int64
}

// DeviceSlices has the slices of each node. Its lists are replaced, never changed.
type DeviceSlices map[string][]DeviceSlice

// Put adds or replaces a slice. One that belongs to no single node is dropped.
func (d DeviceSlices) Put(slice DeviceSlice) {
	if d.Delete(slice); slice.Node != "" {
		d[slice.Node] = append(d[slice.Node], slice)
	}
}

// Delete removes a slice, if it is there.
func (d DeviceSlices) Delete(slice DeviceSlice) {
	rest := slices.DeleteFunc(slices.Clone(d[slice.Node]),
		func(other DeviceSlice) bool { return other.Name == slice.Name })
	if d[slice.Node] = rest; len(rest) == 0 {
		delete(d, slice.Node)
	}
}

// On counts a node's devices by driver. It is nil for a node that has none.
func (d DeviceSlices) On(node string) map[string]int64 {
	var counts map[string]int64
	for _, slice := range d[node] {
		outdated := slices.ContainsFunc(d[node], func(other DeviceSlice) bool {
			return other.Driver == slice.Driver && other.Pool == slice.Pool && other.Generation > slice.Generation
		})
		if outdated {
			continue
		}
		if counts == nil {
			counts = map[string]int64{}
		}
		counts[slice.Driver] += slice.Devices
	}
	return counts
}

// DeviceClaim is a trimmed ResourceClaim: the devices that one pod has to itself, by driver.
type DeviceClaim struct {
	UID, PodUID string
	Devices     []Request
}
