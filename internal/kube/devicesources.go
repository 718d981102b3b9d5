package kube

import (
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
		put: func(inv *inventory.Inventory, slice inventory.DeviceSlice) Touch {
			inv.Devices.Put(slice)
			return Touch{Workloads: true, Node: slice.Node}
		},
		remove: func(inv *inventory.Inventory, slice inventory.DeviceSlice) Touch {
			inv.Devices.Delete(slice)
			return Touch{Workloads: true, Node: slice.Node}
		},
	}
}

func (c *Client) deviceClaimSource() source {
	return &feed[*resourcev1.ResourceClaimList, *resourcev1.ResourceClaim, inventory.DeviceClaim]{
		resource: "resourceclaims",
		client:   c.clientset.ResourceV1().ResourceClaims(metav1.NamespaceAll),
		trim:     trimDeviceClaim,
		without:  func(inv *inventory.Inventory) { inv.DeviceClaims = nil },
		replace: func(inv *inventory.Inventory, claims []inventory.DeviceClaim) {
			inv.DeviceClaims = make(map[string]inventory.DeviceClaim, len(claims))
			for _, claim := range claims {
				inv.DeviceClaims[claim.UID] = claim
			}
		},
		put: func(inv *inventory.Inventory, claim inventory.DeviceClaim) Touch {
			inv.DeviceClaims[claim.UID] = claim
			return Touch{Workloads: true}
		},
		remove: func(inv *inventory.Inventory, claim inventory.DeviceClaim) Touch {
			delete(inv.DeviceClaims, claim.UID)
			return Touch{Workloads: true}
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
