package maintenance

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
)

// The event types of changes that people make to clusters, and of a window's deletion.
const (
	ClusterCreated   EventType = "cluster.created"
	ClusterUpdated   EventType = "cluster.updated"
	ClusterDeleted   EventType = "cluster.deleted"
	ClusterAbandoned EventType = "cluster.abandoned"
	WindowDeleted    EventType = "window.deleted"
)

// Name is the cluster's resource name.
func (c *Cluster) Name() string { return "clusters/" + c.ID }

// Event starts an event about the cluster.
func (c *Cluster) Event(kind EventType, message string) Event {
	return Event{Type: kind, Subject: c.Name(), Cluster: c.ID, Message: message}
}

// Check refuses settings that are not valid. It leaves out the kubeconfig.
func (c *Cluster) Check() error {
	return FirstError(
		CheckText("displayName", c.DisplayName, 500),
		checkLabels(c.Labels, func(field, value string) error {
			if len(validation.IsValidLabelValue(value)) > 0 {
				return InvalidField(field, value, "is not a value that a selector can match", "eu-west-1")
			}
			return nil
		}),
	)
}

// CheckProvider refuses a provider whose management cluster is not known.
func (r *Rules) CheckProvider(c *Cluster) error {
	const field = "provider.clusterApi.managementCluster"
	switch id := c.Provider.Management(); {
	case c.Provider.ClusterAPI == nil || id == c.ID || r.Clusters[id] != nil:
		return nil
	case id == "":
		return WrongField(field, `is required: the ID of the cluster that has the Machines, such as "`+c.ID+`" itself`)
	default:
		return Unknown(field, "cluster", id, slices.Collect(maps.Keys(r.Clusters)))
	}
}
