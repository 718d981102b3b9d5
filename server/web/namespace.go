package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/drydock-k8s/drydock/internal/filter"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

const (
	namespacesOnPage = 200
	// movesOnPage is for each workload.
	movesOnPage = 3
)

var moveLooks = map[v1.Workload_Move_State]look{
	v1.Workload_Move_PLANNED:   {"Planned", "blue", "clock"},
	v1.Workload_Move_MOVING:    {"Moving", "violet", "drain"},
	v1.Workload_Move_DONE:      {"Moved", "green", "check"},
	v1.Workload_Move_CANCELLED: {"Called off", "grey", "ban"},
}

func ownsNamespaces(caller *v1.Caller) bool { return len(caller.GetNamespaces()) > 0 }

// homePage is the calendar, but for those who see only their own workloads.
func homePage(v *visit) (page, error) {
	switch own := v.caller.GetNamespaces(); len(own) {
	case 0:
		return calendarPage(v)
	case 1:
		return page{redirect: v.link("/namespaces/" + own[0])}, nil
	default:
		return page{redirect: v.link("/namespaces")}, nil
	}
}

func namespacesPage(v *visit) (page, error) {
	found, err := v.api.workloads.ListNamespaces(v.ctx,
		&v1.ListNamespacesRequest{Parent: "clusters/-", PageSize: namespacesOnPage})
	return page{title: "Namespaces", section: "Namespaces", live: true, body: namespacesView(v, found)}, err
}

// namespaceDetail is what a namespace's page shows.
type namespaceDetail struct {
	name      string
	workloads []*v1.Workload
	clusters  []string
	// cut means that there are more workloads.
	cut bool
}

func namespacePage(v *visit) (page, error) {
	d := &namespaceDetail{name: v.r.PathValue("namespace")}
	if ownsNamespaces(v.caller) && !slices.Contains(v.caller.GetNamespaces(), d.name) {
		return page{}, status.Error(codes.PermissionDenied, "This namespace is not one of yours.")
	}
	found, err := v.api.workloads.ListWorkloads(v.ctx, &v1.ListWorkloadsRequest{
		Parent: "clusters/-", Filter: filter.Equals("namespace", d.name), PageSize: largestPage,
	})
	d.workloads, d.cut = found.GetWorkloads(), found.GetNextPageToken() != ""
	for _, w := range d.workloads {
		d.clusters = append(d.clusters, w.GetCluster())
	}
	d.clusters = slices.Compact(d.clusters)
	slices.SortStableFunc(d.workloads, func(a, b *v1.Workload) int { return cmp.Compare(interest(b), interest(a)) })
	return page{title: d.name, section: "Namespaces", live: true, body: namespaceView(v, d)}, err
}

// interest puts what needs its owners' attention first.
func interest(w *v1.Workload) int {
	switch moves := w.GetMoves(); {
	case len(w.GetMistakes()) > 0:
		return 3
	case len(moves) > 0 && moves[0].GetEndTime() == nil:
		return 2
	default:
		return min(len(moves), 1)
	}
}

// moveText says when the pods move, or how it went.
func moveText(c clock, m *v1.Workload_Move) string {
	var parts []string
	if n := m.GetPodsMoved(); n > 0 {
		parts = append(parts, fmt.Sprintf("%s moved from %s", counted(n, "pod"), c.moment(timeOf(m.GetStartTime()))))
	}
	if n, f := m.GetPodsToMove(), m.GetForecast(); n > 0 && f != nil {
		parts = append(parts, counted(n, "pod")+" to move "+c.span(timeOf(f.GetStartTime()), timeOf(f.GetEndTime())))
	} else if n > 0 {
		parts = append(parts, counted(n, "pod")+" to move after "+c.moment(timeOf(m.GetWindowStartTime())))
	}
	if n := m.GetUnfitNodes(); n > 0 {
		parts = append(parts, counted(n, "node")+" not expected to fit")
	}
	if d := m.GetShortDuration(); d != nil {
		parts = append(parts, "short of replicas for "+length(d.AsDuration()))
	}
	if m.GetShortSince() != nil {
		parts = append(parts, "waiting for a replica")
	}
	return joined(append(parts, m.GetMessage())...)
}

func wishText(w *v1.Workload_Wishes) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(w.GetAnnotations())) {
		parts = append(parts, idOf(name)+": "+w.GetAnnotations()[name])
	}
	return strings.Join(parts, ", ")
}
