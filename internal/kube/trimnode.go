package kube

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/inventory"
)

// unknownWriter stands for the writer of a condition that no field manager owns.
const unknownWriter = "unknown"

func trimNode(node *corev1.Node, installation string) *inventory.Node {
	info := &node.Status.NodeInfo
	n := &inventory.Node{
		Name: node.Name, UID: string(node.UID), Version: version(node.ResourceVersion),
		Labels: node.Labels, Annotations: node.Annotations,
		Unschedulable: node.Spec.Unschedulable, CordonedBy: cordoner(node), Taints: node.Spec.Taints,
		BootID: info.BootID, KubeletVersion: info.KubeletVersion, KernelVersion: info.KernelVersion,
		OSImage: info.OSImage, OS: intern(info.OperatingSystem),
		Allocatable: make(map[string]int64, len(node.Status.Allocatable)),
	}
	delete(n.Annotations, corev1.LastAppliedConfigAnnotation)
	if text, claimed := node.Annotations[inventory.ClaimAnnotation]; claimed {
		n.Claim = inventory.ParseClaim(text)
	}
	for name, quantity := range node.Status.Allocatable {
		n.Allocatable[intern(string(name))] = amount(name, quantity)
	}
	for _, address := range node.Status.Addresses {
		n.Addresses = n.Addresses.With(string(address.Type), address.Address)
	}
	for _, volume := range node.Status.VolumesAttached {
		n.Volumes = append(n.Volumes, string(volume.Name))
	}
	for _, c := range node.Status.Conditions {
		switch {
		case inventory.IsLifecycle(c.Type):
			message, stamp := inventory.CutStamp(c.Message)
			stamp.Cluster = intern(stamp.Cluster)
			n.Conditions = append(n.Conditions, inventory.Condition{
				Type: c.Type, Status: c.Status, Reason: intern(c.Reason), Message: intern(message), Stamp: stamp,
				Since: c.LastTransitionTime.UTC(),
			})
		case c.Type == corev1.NodeReady:
			if n.Ready = c.Status == corev1.ConditionTrue; !n.Ready {
				n.NotReadyMessage = c.Message
			}
		case c.Status == corev1.ConditionTrue:
			n.Raised = append(n.Raised, string(c.Type))
			if n.RaisedSince == nil {
				n.RaisedSince = map[string]time.Time{}
			}
			n.RaisedSince[string(c.Type)] = c.LastTransitionTime.UTC()
		}
	}
	if len(n.Conditions) > 0 {
		attribute(n.Conditions, node, FieldManager(installation))
	}
	return n
}

// attribute reads from managedFields who owns which part of each condition.
func attribute(conditions []inventory.Condition, node *corev1.Node, us string) {
	for _, entry := range node.ManagedFields {
		var owned struct {
			Status struct {
				Conditions map[string]map[string]json.RawMessage `json:"f:conditions"`
			} `json:"f:status"`
		}
		if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) != nil {
			continue
		}
		for i := range conditions {
			c := &conditions[i]
			for key := range owned.Status.Conditions[`k:{"type":"`+string(c.Type)+`"}`] {
				field, isField := strings.CutPrefix(key, "f:")
				if isField && entry.Manager == us {
					c.OurFields = append(c.OurFields, intern(field))
				} else if field == "status" {
					c.Writer = entry.Manager
				}
			}
		}
	}
	for i := range conditions {
		c := &conditions[i]
		slices.Sort(c.OurFields)
		if c.Writer == "" && !slices.Contains(c.OurFields, "status") {
			c.Writer = unknownWriter
		}
	}
}

// version reads a resourceVersion. For one built-in resource in one cluster they are ordered integers.
func version(text string) uint64 {
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0
	}
	return n
}

// cordoner returns the field manager that cordoned the node, or "" if it is schedulable.
func cordoner(node *corev1.Node) string {
	if !node.Spec.Unschedulable {
		return ""
	}
	for _, entry := range node.ManagedFields {
		if entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:unschedulable":`)) {
			return entry.Manager
		}
	}
	return ""
}
