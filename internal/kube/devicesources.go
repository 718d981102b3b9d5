package kube

import (
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/utils/ptr"

	"github.com/drydock-k8s/drydock/internal/inventory"
)

func (c *Client) deviceSource() source {
	return &feed[*resourcev1.ResourceSliceList, *resourcev1.ResourceSlice, inventory.DeviceSlice]{
		resource: "resourceslices",
		client:   c.clientset.ResourceV1().ResourceSlices(),
		trim:     trimSlice,
		without:  func(inv *inventory.Inventory) { inv.Devices = nil },
		replace: func(inv *inventory.Inventory, slices []inventory.DeviceSlice) {
			inv.Devices = inventory.DeviceSlices{}
			for _, slice := range slices {
				inv.Devices.Put(slice)
			}
		},
		put: func(inv *inventory.Inventory, slice inventory.DeviceSlice) Change {
			inv.Devices.Put(slice)
			return Change{Workloads: true, Node: slice.Node}
		},
		remove: func(inv *inventory.Inventory, slice inventory.DeviceSlice) Change {
			inv.Devices.Delete(slice)
			return Change{Workloads: true, Node: slice.Node}
		},
	}
}

// trimDeviceClaim counts a claim that several pods share against the first of them.
func trimDeviceClaim(claim *resourcev1.ResourceClaim) inventory.DeviceClaim {
	c := inventory.DeviceClaim{UID: string(claim.UID)}
	if claim.Status.Allocation == nil || len(claim.Status.ReservedFor) == 0 {
		return c
	}
	c.PodUID = string(claim.Status.ReservedFor[0].UID)
	for _, device := range claim.Status.Allocation.Devices.Results {
		if device.ShareID == nil && !ptr.Deref(device.AdminAccess, false) {
			c.Devices = append(c.Devices, inventory.Request{Resource: intern(device.Driver), Amount: 1})
		}
	}
	return c
}

func trimSlice(slice *resourcev1.ResourceSlice) inventory.DeviceSlice {
	spec := &slice.Spec
	return inventory.DeviceSlice{
		Name: slice.Name, Driver: intern(spec.Driver), Pool: spec.Pool.Name, Generation: spec.Pool.Generation,
		Devices: int64(len(spec.Devices)), Node: ptr.Deref(spec.NodeName, ""),
	}
}
