package maintenance

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
)

// Sighting is what a subscriber was just seen to run.
type Sighting struct {
	// Error says why it could not be read.
	Error  string
	Server string
	Nodes  []SightedNode
}

// SightedNode is one of its nodes.
type SightedNode struct {
	Name   string
	Labels map[string]string
	NodeVersions
}

// need is the next thing that one subscriber needs. With neither a change type nor an obstacle, it has the release.
type need struct {
	cluster    string
	wave       int
	changeType ChangeType
	// from has the versions that the change takes it off.
	from     []string
	deadline Deadline
	obstacle string
}

func obstacle(format string, args ...any) need { return need{obstacle: fmt.Sprintf(format, args...)} }

func (r *Release) needOf(channel *Channel, cluster *Cluster, seen *Sighting) need {
	s := &r.Spec
	if !Selector(s.Within).Matches(labels.Set(cluster.Labels)) {
		return obstacle("Cluster %s is not among those with %s, to which the release's publisher is limited. "+
			"Someone else has to publish it again.", cluster.ID, s.Within)
	}
	if seen.Error != "" {
		return obstacle("Cluster %s cannot be read: %s.", cluster.ID, seen.Error)
	}
	if s.Component == Kubernetes {
		if n := r.controlPlaneNeed(cluster.ID, seen); n.changeType != "" || n.obstacle != "" {
			return n
		}
	}
	var n need
	want, selector := s.verify(VerifySpec{}), Selector(channel.NodeSelector)
	for _, node := range seen.Nodes {
		have := s.Component.of(node.NodeVersions)
		if selector.Matches(labels.Set(node.Labels)) && !want.Current(node.NodeVersions) &&
			!slices.Contains(n.from, have) {
			n.changeType, n.from = s.ChangeType, append(n.from, have)
		}
	}
	if s.Component != Kubernetes || n.changeType == "" {
		return n
	}
	target := minorOf(s.Version)
	if tooFarBehind(target, minorOf(seen.Server)) {
		return obstacle("Cluster %s %s Publish a later version.", cluster.ID, kubeletTooOld(seen.Server, s.Version))
	}
	// Whatever the publisher called it, an exclusion of minor upgrades has to apply.
	otherMinor := func(have string) bool { return minorOf(have) != target }
	if !n.changeType.Urgent() && slices.ContainsFunc(n.from, otherMinor) {
		n.changeType = MinorUpgrade
	}
	return n
}

func (r *Release) controlPlaneNeed(cluster string, seen *Sighting) need {
	s := &r.Spec
	server, target := minorOf(seen.Server), minorOf(s.Version)
	switch {
	case server < 0:
		return obstacle("Cluster %s %s", cluster, unknownServer(seen.Server))
	// The skew policy counts minor versions, so a kubelet may be a patch ahead.
	case atLeast(seen.Server, s.Version), s.ControlPlaneAction == "" && server == target:
		return need{}
	case s.ControlPlaneAction == "":
		return obstacle("Cluster %s has its API server at %s, and no kubelet may be newer. "+
			"Upgrade its control plane, or publish a release with a controlPlaneAction.", cluster, seen.Server)
	case slices.Contains(r.Upgraded, cluster):
		return obstacle("The control plane of cluster %s still reports %s after its action. "+
			"Its nodes wait until it reports %s.", cluster, seen.Server, s.Version)
	case target == server:
		return need{changeType: ControlPlanePatch, from: []string{seen.Server}}
	}
	kubelets := map[string]string{}
	for _, node := range seen.Nodes {
		kubelets[node.Name] = node.Kubelet
	}
	if problem := ServerSkew(seen.Server, s.Version, kubelets); problem != "" {
		return obstacle("Cluster %s %s", cluster, problem)
	}
	return need{changeType: ControlPlaneMinor, from: []string{seen.Server}}
}
