package web

import (
	"net/url"
	"strings"

	"github.com/drydock-k8s/drydock/internal/filter"
	"github.com/drydock-k8s/drydock/internal/timetext"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

const (
	fleetRows = 200
	// fromFleet marks the address of a booking form whose nodes are those of a search.
	fromFleet = "fleet"
)

var fleetFields = []string{"cluster", "kernel", "kubelet", "osImage", "labels", "notMaintainedSince"}

// fleet is the nodes that a search has found.
type fleet struct {
	nodes []*v1.Node
	// stale are the clusters whose nodes are the last known.
	stale []string
	// more means that there are others beyond these.
	more bool
}

// fleetPage counts up to one page of the API, so that a visit costs the same in any fleet.
func fleetPage(v *visit) (page, error) {
	found := &fleet{}
	search, refusal := v.fleetFilter()
	if refusal == nil {
		var reply *v1.ListNodesResponse
		reply, refusal = v.api.nodes.ListNodes(v.ctx, fleetRequest(search, ""))
		found = &fleet{reply.GetNodes(), reply.GetStaleClusters(), reply.GetNextPageToken() != ""}
	}
	return page{title: "Fleet", section: "Fleet", refusal: refusal, body: fleetView(form{v, refusal}, found)}, nil
}

func fleetRequest(search, token string) *v1.ListNodesRequest {
	return &v1.ListNodesRequest{Parent: "clusters/-", Filter: search, PageSize: largestPage, PageToken: token}
}

func (v *visit) fleetFilter() (string, error) {
	search := filter.NodeSearch{Kernel: v.value("kernel"), Kubelet: v.value("kubelet"), OSImage: v.value("osImage")}
	labelled, err := filter.OfSelector(v.value("labels"))
	if err != nil {
		return "", invalid("labels", err)
	}
	if since := v.value("notMaintainedSince"); since != "" {
		if search.NotMaintainedSince, err = timetext.ParsePast(since, v.now, v.zone); err != nil {
			return "", invalid("notMaintainedSince", err)
		}
	}
	return filter.All(search.Filter(), labelled, filter.Equals("cluster", v.value("cluster"))), nil
}

func (v *visit) linkToBookFleet() string {
	query := url.Values{"from": {fromFleet}}
	for _, name := range fleetFields {
		if v.value(name) != "" {
			query.Set(name, v.value(name))
		}
	}
	return v.linkWith("/book", query)
}

// suggestFleet fills the booking form with all the nodes of the search in its address, if it has one.
func (v *visit) suggestFleet() error {
	if v.value("from") != fromFleet {
		return nil
	}
	search, err := v.fleetFilter()
	if err != nil {
		return err
	}
	nodes, err := collect((*v1.ListNodesResponse).GetNodes, func(token string) (*v1.ListNodesResponse, error) {
		return v.api.nodes.ListNodes(v.ctx, fleetRequest(search, token))
	})
	var hosts strings.Builder
	for _, n := range nodes {
		hosts.WriteString(n.GetCluster() + "/" + n.GetNode() + "\n")
	}
	v.suggest("pick", "nodes")
	v.suggest("nodes", hosts.String())
	return err
}

func (f *fleet) size() string {
	if f.more {
		return "More than " + counted(len(f.nodes), "node")
	}
	return counted(len(f.nodes), "node")
}

func (f *fleet) shown() []*v1.Node { return f.nodes[:min(len(f.nodes), fleetRows)] }

func (v *visit) maintained(n *v1.Node) string {
	if n.GetLastMaintenanceTime() == nil {
		return "No record"
	}
	return v.day(timeOf(n.GetLastMaintenanceTime()))
}
