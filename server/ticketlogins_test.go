package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/drydock-k8s/drydock/internal/gate"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func TestJiraCommentsAreInternalAndWaitForANewToken(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.addCluster("east", nil)
	jira := f.mailbox(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Basic renewed" {
			w.Header().Set("X-Seraph-LoginReason", "AUTHENTICATED_FAILED")
			http.Error(w, `{"errorMessages": ["Issue does not exist"]}`, http.StatusNotFound)
		}
	})
	got(f.subscribe("jira", `"jira": {"url": %q, "headers": {"Authorization": "Basic expired"}}`, jira.url))(f)
	got(f.book("w", allOfEast+`, "ticket": "OPS-7"`))(f)
	update := func(token string) {
		got(v1.NewSubscriptionServiceClient(f.conn).UpdateSubscription(f.ctx, parse(f, &v1.UpdateSubscriptionRequest{},
			`"updateMask": "jira.headers",
			"subscription": {"name": "subscriptions/jira", "jira": {"headers": {"Authorization": "`+token+`"}}}`)))(f)
	}
	// An issue that does not exist is given up at the fifth attempt. An update ends the wait for the next.
	for attempts := int32(1); attempts <= 5; attempts++ {
		update("Basic expired")
		f.waitUntil("an attempt", func() bool { return f.deliveries("jira", "")[0].GetAttempts() >= attempts })
	}
	delivery := f.deliveries("jira", "")[0]
	if delivery.GetState() != v1.Delivery_PENDING || !strings.Contains(delivery.GetResult(), "may have expired") {
		t.Fatalf("the delivery is %v", delivery)
	}
	update("Basic renewed")
	f.waitUntil("the comment", func() bool { return len(f.deliveries("jira", "state = DELIVERED")) > 0 })
	for _, comment := range jira.all() {
		f.equal(comment.field("properties"), "[map[key:sd.public.comment value:map[internal:true]]]")
	}
}

// oauthInstance is a ServiceNow that takes no Basic auth.
type oauthInstance struct {
	sync.Mutex
	secret, token string
	life, issued  int
}

func (i *oauthInstance) set(change func()) {
	i.Lock()
	defer i.Unlock()
	change()
}

func (i *oauthInstance) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	i.Lock()
	defer i.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch {
	case r.URL.Path != "/oauth_token.do" && (i.token == "" || r.Header.Get("Authorization") != "Bearer "+i.token):
		w.WriteHeader(http.StatusUnauthorized)
	case r.URL.Path != "/oauth_token.do":
		fmt.Fprint(w, `{"result": [{"sys_id": "abc123", "number": "CHG1", "state": "-1"}]}`)
	case r.PostFormValue("grant_type")+" "+r.PostFormValue("client_id")+" "+r.PostFormValue("client_secret") !=
		"client_credentials drydock "+i.secret:
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprint(w, `{"error": "server_error", "error_description": "access_denied"}`)
	default:
		i.issued++
		i.token = fmt.Sprint("access-token-", i.issued)
		_ = json.NewEncoder(w).Encode(map[string]any{
			"access_token": i.token, "token_type": "Bearer", "expires_in": i.life,
		})
	}
}

func TestServiceNowGetsAndRenewsOAuthTokens(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.addCluster("east", nil)
	const secret = "s3cret &+=/"
	instance := &oauthInstance{secret: secret, life: 1799}
	server := httptest.NewServer(instance)
	defer server.Close()
	system := fmt.Sprintf(`"serviceNow": {"url": %q, "oauth": {"clientId": "drydock", "clientSecret": %q}}`,
		server.URL, secret)
	made := got(f.gates.CreateGate(f.ctx,
		&v1.CreateGateRequest{GateId: "change", Gate: parse(f, &v1.Gate{}, system)}))(f)
	f.equal(made.GetServiceNow().GetOauth().GetClientId(), "drydock")
	// What a read shows can be sent back.
	made.Description = "Edited"
	got(f.gates.UpdateGate(f.ctx, &v1.UpdateGateRequest{Gate: made}))(f)

	gates, call := gate.NewClient(""), gate.Call{
		Gate:   got(f.server.store.Rules(f.ctx))(f).Gates["change"],
		Window: &maintenance.Window{Spec: maintenance.WindowSpec{Ticket: "CHG1"}},
	}
	read := func(want string, issued int) {
		t.Helper()
		_, why := gates.Read(f.ctx, call)
		f.equal(why, want)
		instance.set(func() { f.equal(instance.issued, issued) })
	}
	read("", 1)
	read("", 1)
	instance.set(func() { instance.token, instance.life = "", 1 })
	read("", 2)
	instance.set(func() { instance.life = 1799 })
	read("", 3)
	instance.set(func() { instance.token, instance.secret = "", "s3cret-2" })
	read("it cannot be read: no OAuth token, since "+server.Listener.Addr().String()+" answered 401 Unauthorized: "+
		"server_error; check the client's ID and secret, and its grant", 3)

	subscription := got(f.subscribe("snow", "%s", system))(f)
	got(f.book("w", allOfEast+`, "ticket": "CHG1"`))(f)
	f.waitUntil("an attempt", func() bool { return f.deliveries("snow", "")[0].GetAttempts() > 0 })
	f.equal(f.deliveries("snow", "")[0].GetState(), v1.Delivery_PENDING)
	got(v1.NewSubscriptionServiceClient(f.conn).UpdateSubscription(f.ctx, parse(f, &v1.UpdateSubscriptionRequest{},
		`"subscription": {"name": "subscriptions/snow", "serviceNow": {"oauth": {"clientSecret": "s3cret-2"}}},
		"updateMask": "serviceNow.oauth.clientSecret"`)))(f)
	f.waitUntil("the note", func() bool { return len(f.deliveries("snow", "state = DELIVERED")) > 0 })
	shown := fmt.Sprint(made, subscription, f.dump(), f.log.String())
	f.equal(strings.Contains(shown, "s3cret") || strings.Contains(shown, "access-token-"), false)

	for settings, field := range map[string]string{
		`"serviceNow": {"url": %q, "oauth": {"clientSecret": "s"}}`:            "serviceNow.oauth.clientId",
		`"serviceNow": {"url": %q, "oauth": {"clientId": "c"}}`:                "serviceNow.oauth.clientSecret",
		`"jira": {"url": %q, "oauth": {"clientId": "c", "clientSecret": "s"}}`: "jira.oauth.tokenUrl",
		`"jira": {"url": %q, "oauth": {"clientId": "c", "clientSecret": "s",
			"tokenUrl": "auth.example"}}`: "jira.oauth.tokenUrl",
		`"serviceNow": {"url": %q, "headers": {"authorization": "Basic eA=="},
			"oauth": {"clientId": "c", "clientSecret": "s"}}`: "header Authorization",
	} {
		f.refused(errOf(f.subscribe("bad", settings, server.URL)), "INVALID_FIELD", field)
	}

	got(f.subscribe("jira", `"jira": {"url": %q, "oauth": {"clientId": "drydock", "clientSecret": %q,
		"tokenUrl": "%[1]s/oauth_token.do"}}`, server.URL, "s3cret-2"))(f)
	trial := &v1.TestSubscriptionRequest{Name: "subscriptions/jira", Ticket: "OPS-7"}
	f.equal(got(v1.NewSubscriptionServiceClient(f.conn).TestSubscription(f.ctx, trial))(f).GetDelivered(), true)
}
