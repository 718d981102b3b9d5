package server

import (
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/server/limit"
)

func TestEveryWayOfShowingATokenIsOneCaller(t *testing.T) {
	t.Parallel()
	f := start(t)
	a := (&timeAPI{TB: t, url: f.url, token: testToken}).as("desk", `"role": "requester"`)
	session := got(f.server.store.Sessions.Open(f.ctx, a.token, time.Now().Add(time.Hour)))(f)
	feed := strings.TrimPrefix(a.feed("f"), "GET ")
	callers := newCallers(f.server.auth, f.server.store, f.server.newSite(f.conn))
	for _, c := range []struct{ path, header, value, want string }{
		{"/v1/windows", "Authorization", "Bearer " + a.token, "token:desk"},
		{
			"/v1/windows", "Authorization",
			"Basic " + base64.StdEncoding.EncodeToString([]byte("anyone:"+a.token)), "token:desk",
		},
		{"/inbox", "Cookie", "drydock-session=" + session, "token:desk"},
		{feed, "Accept", "*/*", "feeds of token:desk"},
		{"/v1/windows", "Cookie", "drydock-session=" + session, limit.Stranger},
		{"/v1/windows", "Authorization", "Bearer drydock_desk_wrong", limit.Stranger},
		{"/feeds/f/wrong.ics", "Accept", "*/*", limit.Stranger},
	} {
		r := httptest.NewRequestWithContext(f.ctx, http.MethodGet, c.path, nil)
		r.Header.Set(c.header, c.value)
		f.equal(callers.of(r), c.want)
	}
}
