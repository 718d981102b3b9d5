package remote

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/textfile"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

const nodesFromFlag = "nodes-from"

// addNodesFromFlag comes after the flags of a window's fields.
func addNodesFromFlag(cmd *cobra.Command) {
	cmd.Flags().String(nodesFromFlag, "", "a `file` with the hosts, as a list or a table, or - for standard input; "+
		"the clusters follow from them, and --cluster narrows the search")
	for _, other := range []string{"nodes", "node-selector", "all-nodes"} {
		cmd.MarkFlagsMutuallyExclusive(nodesFromFlag, other)
	}
}

// useHostList gives a window the nodes of --nodes-from, and their clusters. --nodes with no cluster counts too.
func (c *call) useHostList(ctx context.Context, window *v1.Window) error {
	source, hosts := "--nodes", strings.Join(window.GetNodes(), "\n")
	if flag := c.cmd.Flags().Lookup(nodesFromFlag); flag.Changed {
		name, text, err := textfile.Open(flag.Value.String(), c.cmd.InOrStdin())
		if err != nil {
			return client.Exit(client.ExitInvalid, "--%s: %w", nodesFromFlag, err)
		}
		source, hosts = name, string(text)
	} else if hosts == "" || len(window.GetClusters()) > 0 || window.GetClusterSelector() != "" {
		return nil
	}
	found, err := v1.NewNodeServiceClient(c.Conn).ResolveNodes(ctx, &v1.ResolveNodesRequest{
		Hosts: hosts, Clusters: window.GetClusters(), ClusterSelector: window.GetClusterSelector(),
	})
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	c.warn(found)
	if problems := found.GetProblems(); len(problems) > 0 {
		return client.Exit(client.ExitInvalid, "%s", hostProblems(source, problems))
	}
	window.Nodes, window.Clusters, window.ClusterSelector = found.GetNodes(), found.GetClusters(), ""
	fmt.Fprintf(c.err, "%s has %s in %s.\n", render.Line(source), render.Count(len(found.GetNodes()), "node"),
		strings.Join(found.GetClusters(), ", "))
	return nil
}

func hostProblems(source string, problems []*v1.ResolveNodesResponse_Problem) string {
	lines, counts := []string{"not every host is one known node, so nothing was booked"}, map[int32]int{}
	for _, p := range problems {
		lines = append(lines, fmt.Sprintf("%s:%d: %s", source, p.GetLine(), render.Line(p.GetMessage())))
		counts[p.GetLine()]++
	}
	if slices.ContainsFunc(problems, func(p *v1.ResolveNodesResponse_Problem) bool { return counts[p.GetLine()] > 1 }) {
		lines = append(lines, "Every word counts as a host, unless a header such as Rack,Host names the columns.")
	}
	return strings.Join(lines, "\n")
}
