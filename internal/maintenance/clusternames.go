package maintenance

import "strings"

// ClusterCalled finds, among some IDs, the cluster that a person means: by its ID in any case, or else by its display
// name, which is that of its kubeconfig context unless someone has changed it. It returns several IDs if they share
// the name.
func (r *Rules) ClusterCalled(name string, among []string) []string {
	name = IDIn("clusters", name)
	var exact, loose []string
	for _, id := range among {
		switch cluster := r.Clusters[id]; {
		case cluster == nil || name == "":
		case id == name:
			return []string{id}
		case cluster.DisplayName == name:
			exact = append(exact, id)
		case strings.EqualFold(id, name) || strings.EqualFold(cluster.DisplayName, name):
			loose = append(loose, id)
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return loose
}
