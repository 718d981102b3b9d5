package hostlist

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Fleet is the nodes among which a list's hosts are looked for.
type Fleet struct {
	// Cluster returns the IDs of the clusters that go by a name.
	Cluster func(name string) []string
	// Unseen, if set, is the only cluster, and its nodes are not known for sure. Any name may be one of them.
	Unseen string

	// exact and short have "{cluster}/{node}" by each name or address, and by the first part of each dotted name.
	exact, short map[string][]string
}

// Add takes in a node.
func (f *Fleet) Add(node *maintenance.NodeStatus) {
	if f.exact == nil {
		f.exact, f.short = map[string][]string{}, map[string][]string{}
	}
	entry := node.Cluster + "/" + node.Node
	for _, name := range append(node.Addresses.All(), node.Node) {
		name, first := normal(name)
		f.exact[name] = append(f.exact[name], entry)
		if first != "" {
			f.short[first] = append(f.short[first], entry)
		}
	}
}

// normal returns the form in which a host is compared, and its first part if it is a name with several.
func normal(host string) (name, first string) {
	name = strings.TrimSuffix(strings.ToLower(host), ".")
	if address, err := netip.ParseAddr(name); err == nil {
		return address.Unmap().String(), ""
	}
	if first, _, dotted := strings.Cut(name, "."); dotted && strings.Trim(name, "0123456789.") != "" {
		return name, first
	}
	return name, ""
}

// match is what one host may be.
type match struct {
	// nodes are sorted, each as "{cluster}/{node}".
	nodes []string
	// byFirstPart is the host's whole name, if only its first part is a node's.
	byFirstPart string
}

// find looks for a host, in one cluster if that is given here or before a slash. Different domains never match.
func (f *Fleet) find(host, cluster string) match {
	if at := strings.LastIndexByte(host, '/'); at >= 0 {
		// Before the slash may also be the "node" of kubectl, or the "clusters/east/nodes" of a resource name.
		if named := strings.TrimSuffix(host[:at], "/nodes"); named != "node" && named != "nodes" {
			cluster = named
		}
		host = host[at+1:]
	}
	var clusters []string
	if cluster != "" {
		clusters = f.Cluster(cluster)
	}
	within := func(nodes ...[]string) []string {
		found := slices.DeleteFunc(slices.Concat(nodes...), func(entry string) bool {
			in, _ := maintenance.SplitNode(entry)
			return cluster != "" && !slices.Contains(clusters, in)
		})
		slices.Sort(found)
		return slices.Compact(found)
	}
	name, first := normal(host)
	if nodes := within(f.exact[name], f.short[name]); len(nodes) > 0 || first == "" {
		return match{nodes: nodes}
	}
	// A node that is named in another domain may still report the first part as its hostname.
	return match{byFirstPart: name, nodes: slices.DeleteFunc(within(f.exact[first]), func(entry string) bool {
		_, node := maintenance.SplitNode(entry)
		return strings.HasPrefix(node, first+".")
	})}
}
