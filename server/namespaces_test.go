package server

import (
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/web"
)

// Every method and page has to be in one of these lists, by someone who has thought about what it gives away.
var (
	methodsForTenants = strings.Fields(`GetCalendar ListNamespaces ListRecommendations ListWorkloads WhoAmI`)
	methodsNotForThem = strings.Fields(`
		GetAction ListActions CreateAction UpdateAction DeleteAction ScanHostKeys
		GetChannel ListChannels CreateChannel UpdateChannel DeleteChannel
		GetRelease ListReleases CreateRelease PromoteRelease WithdrawRelease
		GetCluster ListClusters CreateCluster UpdateCluster DeleteCluster AbandonCluster
		GetGate ListGates CreateGate UpdateGate DeleteGate GetEvent ListEvents WatchEvents
		GetSet ListSets CreateSet UpdateSet DeleteSet ResolveNodes
		GetNode ListNodes ReportShutdown GetPolicy ListPolicies CreatePolicy UpdatePolicy DeletePolicy
		GetExclusion ListExclusions CreateExclusion UpdateExclusion DeleteExclusion
		GetSchedule ListSchedules CreateSchedule UpdateSchedule PauseSchedule ResumeSchedule SkipSchedule DeleteSchedule
		GetFeed ListFeeds CreateFeed DeleteFeed FindSlots
		GetTask GetTaskLogs ListTasks CompleteTask RetryTask SkipTask ReleaseTask
		GetSubscription ListSubscriptions CreateSubscription UpdateSubscription DeleteSubscription TestSubscription
		ListDeliveries ResendDelivery GetRestore ResumeRestore GetReport ExportReport SyncTicket
		GetToken ListTokens CreateToken RevokeToken DeleteToken
		GetWindow ListWindows CreateWindow UpdateWindow PauseWindow CancelWindow ResumeWindow ApproveWindow
		StartNowWindow CompleteWindow RollbackWindow DeleteWindow`)

	pagesForTenants = strings.Fields(`/{$} /namespaces /namespaces/{namespace} /clusters/{cluster}/recommendations`)
	pagesNotForThem = strings.Fields(`
		/inbox /fleet /book /freezes/{freeze} /schedules/{schedule} /clusters /clusters/{cluster}
		/clusters/{cluster}/nodes/{node} /windows/{window} /windows/{window}/report/{format} /windows/{window}/{verb}
		/windows/{window}/tasks/{task}/logs /windows/{window}/tasks/{task}/{verb}`)
	// These read nothing of the fleet.
	pagesWithoutData = strings.Fields(`/static/{version}/{file} /live /signin /signin/oidc /signin/callback /signout
		/freeze /signin/authorize /signin/token /signin/revoke`)
)

// tenants stores the workloads of shop and of its rival, which one window moves. All that is not shop's says "rival".
func (f *fixture) tenants() {
	f.addCluster("east", nil)
	f.addCluster("rival-cluster", nil)
	window := got(f.book("patch", allOfEast+`, "title": "For the rival", "ticket": "RIVAL-1"`))(f)
	db := f.server.store
	f.must(db.Replicas.Join(f.ctx, "replica", time.Hour))
	leases, _, err := db.Replicas.Balance(f.ctx, "replica")
	f.must(err)
	for _, lease := range leases {
		var workloads []*maintenance.Workload
		homes := map[string][]string{"east": {"shop", "rival"}, "rival-cluster": {"rival"}}
		for _, namespace := range homes[lease.Cluster] {
			workloads = append(workloads, &maintenance.Workload{
				Namespace: namespace, Kind: "Deployment", Workload: namespace + "-web", Pods: 1,
				Moves: []maintenance.Move{{
					Window: "patch", WindowUID: window.GetUid(), WindowStartTime: time.Now(), PodsToMove: 1,
					State: maintenance.MovePlanned, Nodes: []string{"n1"}, Delay: time.Hour,
				}},
			})
		}
		f.must(db.Owner(lease).SaveWorkloads(f.ctx, workloads, nil, nil))
	}
}

func (f *fixture) requireDiscreet(what, text string) {
	f.Helper()
	if strings.Contains(strings.ToLower(text), "rival") {
		f.Errorf("%s gives another tenant away: %s", what, text)
	}
}

// answer calls a method that reads, about all clusters or else east.
func (m rpc) answer(ctx context.Context, f *fixture) string {
	request, reply := dynamicpb.NewMessage(m.Input()), dynamicpb.NewMessage(m.Output())
	if parent := m.Input().Fields().ByName("parent"); parent != nil {
		cluster := map[bool]string{false: "-", true: "east"}[m.Name() == "ListRecommendations"]
		request.Set(parent, protoreflect.ValueOfString("clusters/"+cluster))
	}
	if err := f.conn.Invoke(ctx, m.full, request, reply); err != nil {
		return errorReason(err) + " " + err.Error()
	}
	return protojson.Format(reply)
}

func among(list []string, name string) bool {
	return strings.Contains(" "+strings.Join(list, " ")+" ", " "+name+" ")
}

func TestATenantSeesOnlyItsOwnWorkloads(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.tenants()
	secret := f.mint("shop", &v1.Token{Role: v1.Token_VIEWER, Namespaces: []string{"shop"}})
	ctx := bearing(t.Context(), secret)

	for _, m := range allRPCs() {
		switch name := string(m.Name()); {
		case among(methodsForTenants, name):
			// The fixture's clusters do not answer, which a recommendation needs.
			answer := m.answer(ctx, f)
			f.requireDiscreet(name, answer)
			if !strings.Contains(answer, "shop") && !strings.Contains(answer, "UNREACHABLE") {
				t.Errorf("%s says nothing of shop: %s", name, answer)
			}
		case among(methodsNotForThem, name):
			f.refused(m.call(ctx, f.conn), "NAMESPACE_NOT_ALLOWED")
		default:
			t.Errorf("nobody has said whether a caller who is limited to namespaces may call %s", name)
		}
	}

	tenant, variable := f.signedIn(secret), regexp.MustCompile(`\{[^}]*\}`)
	values := map[string]string{
		"{namespace}": "shop", "{cluster}": "east", "{window}": "patch", "{task}": "east.n1", "{node}": "n1",
		"{verb}": "cancel", "{format}": "csv", "{freeze}": "any", "{schedule}": "any",
	}
	for _, pattern := range web.Patterns() {
		method, path, _ := strings.Cut(pattern, " ")
		address := variable.ReplaceAllStringFunc(path, func(name string) string { return values[name] })
		if among(pagesWithoutData, path) {
			continue
		}
		page := tenant.get(address)
		if method == http.MethodPost {
			page = tenant.submit(tenant.get("/namespaces"), address)
		}
		switch f.requireDiscreet(pattern, page.text); {
		case among(pagesForTenants, path):
			page.is(http.StatusOK)
		case !among(pagesNotForThem, path):
			t.Errorf("nobody has said whether a caller who is limited to namespaces may see %s", pattern)
		case page.StatusCode < http.StatusBadRequest:
			t.Errorf("%s answers %d", pattern, page.StatusCode)
		}
	}
	tenant.get("/").is(http.StatusOK, "shop-web", "patch", "1 pod to move")
	tenant.get("/namespaces/other").is(http.StatusForbidden)

	fetch := func(address string, code int) string {
		request := got(http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil))(f)
		request.Header.Set("Authorization", "Bearer "+secret)
		answer := got(http.DefaultClient.Do(request))(f) //nolint:bodyclose // It is closed on the next line.
		defer answer.Body.Close()
		body := string(got(io.ReadAll(answer.Body))(f))
		f.equal(address+" "+http.StatusText(answer.StatusCode), address+" "+http.StatusText(code))
		f.requireDiscreet(address, body)
		return body
	}
	feed := got(v1.NewFeedServiceClient(f.conn).CreateFeed(f.ctx,
		&v1.CreateFeedRequest{FeedId: "shop", Feed: &v1.Feed{Namespaces: []string{"shop"}}}))(f)
	for _, address := range []string{f.url + "/v1/calendar.ics", f.url + feed.GetUrl()} {
		f.equal(strings.Count(fetch(address, http.StatusOK), "SUMMARY:Node maintenance moves shop/shop-web"), 1)
	}
	fetch(f.url+"/metrics", http.StatusForbidden)
	fetch(f.url+"/v1/calendar?namespaces=other", http.StatusForbidden)
	fetch(f.url+"/v1/clusters/east/recommendations?namespace=other", http.StatusForbidden)
	fetch(f.url+"/v1/calendar?clusters=riva-cluster", http.StatusBadRequest)
	fetch(f.url+"/v1/clusters/-/workloads?filter=namespace!=shop", http.StatusOK)
}

func TestOnlyAViewerCanBeLimitedToNamespaces(t *testing.T) {
	t.Parallel()
	f := start(t)
	mint := func(role v1.Token_Role, namespace string) error {
		return errOf(v1.NewTokenServiceClient(f.conn).CreateToken(f.ctx,
			&v1.CreateTokenRequest{TokenId: "team", Token: &v1.Token{Role: role, Namespaces: []string{namespace}}}))
	}
	f.refused(mint(v1.Token_OPERATOR, "shop"), "INVALID_FIELD", "role", "VIEWER")
	f.refused(mint(v1.Token_VIEWER, ""), "INVALID_FIELD", "namespaces[0]")
	f.refused(mint(v1.Token_VIEWER, "shop/*"), "INVALID_FIELD", "namespaces[0]", "shop/*")
}
