package maintenance

import (
	"slices"
	"strings"
)

// SplitNode takes apart an entry of a window's nodes. The cluster is empty for a bare name.
func SplitNode(entry string) (cluster, node string) {
	if cluster, node, qualified := strings.Cut(entry, "/"); qualified {
		return cluster, node
	}
	return "", entry
}

// NodesIn lists the names that the window's nodes can mean in a cluster: the bare ones, and those
// written as "{cluster}/{node}".
func (s *WindowSpec) NodesIn(cluster string) []string {
	var names []string
	for _, entry := range s.Nodes {
		if in, node := SplitNode(entry); in == "" || in == cluster {
			names = append(names, node)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// NodesIn leaves out the bare names that booking found in another cluster, whatever nodes this one has got since.
func (w *Window) NodesIn(cluster string) []string {
	return slices.DeleteFunc(w.Spec.NodesIn(cluster), func(name string) bool {
		home := w.Control.Homes[name]
		return home != "" && home != cluster && !slices.Contains(w.Spec.Nodes, cluster+"/"+name)
	})
}

// normalNodes also takes a node's resource name, "clusters/{cluster}/nodes/{node}".
func normalNodes(entries []string) []string {
	entries = slices.Clone(entries)
	for i, entry := range entries {
		if cluster, node, full := strings.Cut(IDIn("clusters", entry), "/nodes/"); full {
			entries[i] = cluster + "/" + node
		}
	}
	return IDsIn("nodes", entries)
}
