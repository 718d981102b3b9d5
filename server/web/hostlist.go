package web

import (
	"errors"
	"fmt"
	"strings"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// hostList gives the window the nodes that the form's list means, and their clusters. Clusters that the form picks
// narrow the search.
func (r *bookingReader) hostList(w *v1.Window) {
	// Without any hosts, the API says what a window needs.
	if r.value("nodes") == "" || r.mistake != nil {
		return
	}
	found, err := r.api.nodes.ResolveNodes(r.ctx, &v1.ResolveNodesRequest{
		Hosts: r.r.Form.Get("nodes"), Clusters: w.GetClusters(), ClusterSelector: w.GetClusterSelector(),
	})
	var problems []string
	for _, p := range found.GetProblems() {
		problems = append(problems, fmt.Sprintf("Line %d: %s.", p.GetLine(), p.GetMessage()))
	}
	if r.mistake = err; len(problems) > 0 {
		r.mistake = invalid("nodes", errors.New(strings.Join(problems, " ")))
	}
	w.Nodes, w.Clusters, w.ClusterSelector, r.warnings = found.GetNodes(), found.GetClusters(), "", found.GetWarnings()
}
