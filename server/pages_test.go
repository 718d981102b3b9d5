package server

import (
	"net/url"
	"regexp"
	"strings"
	"testing"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

const in2055 = `, "startTime": "2055-01-09T02:00:00Z", "endTime": "2055-01-09T06:00:00Z"`

func TestPagesKeepToRolesAndClusters(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.addCluster("east", map[string]string{"env": "prod"})
	f.addCluster("west", map[string]string{"env": "dev"})
	got(f.book("mine", allOfEast+in2055))(f)
	got(f.book("hidden", `"clusters": ["west"], "allNodes": true`+in2055))(f)
	got(f.book("both", `"clusters": ["east", "west"], "allNodes": true`+in2055))(f)
	verbs := func(v *visitor, window string) string {
		page := v.get("/windows/" + window).is(200)
		found := regexp.MustCompile(`id="windows/\w+:(\w+)"`).FindAllStringSubmatch(page.text, -1)
		return strings.Join(each(found, func(match []string) string { return match[1] }), " ")
	}

	viewer := f.signedIn(f.mint("viewer", &v1.Token{Role: v1.Token_VIEWER}))
	viewer.get("/?date=2055-01-09").is(200, "lane-west", "!/book", "!add-freeze")
	f.equal(verbs(viewer, "mine"), "")
	viewer.submit(viewer.get("/"), "/windows/mine/pause").is(403, "takes the requester role")
	viewer.submit(viewer.get("/"), "/freeze", "clusters", "east", "endTime", "2055-01-01T00:00").is(403,
		"takes the operator role")

	requester := f.signedIn(f.mint("requester", &v1.Token{Role: v1.Token_REQUESTER}))
	requester.get("/book").is(200, "PATCH_UPGRADE", "!EMERGENCY", `value="manual" selected`)
	f.equal(verbs(requester, "mine"), "pause")
	requester.get("/windows/mine/cancel").is(403, "was booked by admin", `!id="confirm"`)

	scoped := f.signedIn(f.mint("scoped", &v1.Token{Role: v1.Token_OPERATOR, ClusterSelector: "env=prod"}))
	for _, path := range []string{"/?date=2055-01-09", "/?date=2055-01-09&view=agenda", "/clusters", "/book"} {
		scoped.get(path).is(200, "east", "!west", "!/hidden")
	}
	for _, path := range []string{
		"/windows/hidden", "/windows/hidden/report/csv", "/windows/hidden/pause", "/clusters/west",
	} {
		scoped.get(path).is(404)
	}
	f.equal(verbs(scoped, "mine"), "start pause reschedule cancel")
	f.equal(verbs(scoped, "both"), "")
	scoped.submit(scoped.get("/windows/mine/pause"), "/windows/mine/pause").is(200)
	f.equal(verbs(scoped, "mine"), "resume start reschedule cancel")
	scoped.submit(scoped.get("/windows/mine/cancel"), "/windows/mine/cancel").is(200)
	f.equal(verbs(scoped, "mine"), "")
}

func TestAnApprovalIsOfWhatWasSeen(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.addCluster("east", nil)
	got(f.book("w", allOfEast+in2055))(f)
	approver, admin := f.signedIn(f.mint("operator", &v1.Token{Role: v1.Token_OPERATOR})), f.signedIn(testToken)
	form := approver.get("/windows/w/approve").is(200)
	admin.submit(admin.get("/windows/w/reschedule"), "/windows/w/reschedule?tz=Asia/Tokyo",
		"startTime", "2055-01-09T12:00", "endTime", "").
		is(200, "12:00 JST, no set end")
	approver.submit(form, "/windows/w/approve").is(409, "It has changed since you looked", "!etag:")
	f.equal(f.eventTypes(`type = "window.*"`), "window.created window.updated")
}

func TestPagesNameMistakesAndKeepWhatWasTyped(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.addCluster("east", nil)
	v := f.signedIn(testToken)
	for query, word := range map[string]string{
		"view=year": "year", "date=tomorrow": "tomorrow", "date=9999-12-31": "9999",
		"tz=Mars/Olympus": "Mars", "state=late": "late", "hide=all": "recurring",
		"selector=%3D%3D": "is not a label selector", "q=%ff": "UTF-8", "q=%zz": "cannot be read",
	} {
		v.get("/?"+query).is(400, word)
	}
	for _, path := range []string{
		"/nowhere", "/windows/absent", "/freezes/absent", "/schedules/absent",
		"/clusters/east/nodes/absent", "/signin/oidc",
	} {
		v.get(path).is(404, "Not found")
	}
	v.get("/clusters/east").is(200, "Unreachable", "No nodes seen yet")
	v.get("/clusters/east/recommendations").is(200, "could not be read")

	form := v.get("/book")
	fields := []string{
		"title", "typed by hand", "clusters", "east", "pick", "allNodes", "startTime", "2055-01-09T02:00",
	}
	v.submit(form, "/book", append(fields, "maxUnavailable", "some")...).is(400, "typed by hand",
		`value="some" placeholder="5 or 10%" aria-invalid="true"`)
	v.submit(form, "/book", append(fields, "parameters", "version")...).is(400, "version=6.12")

	review := v.submit(form, "/book", fields...).is(200, "This time is free")
	digest := regexp.MustCompile(`name="confirm" value="(\w+)"`).FindStringSubmatch(review.text)[1]
	v.submit(review, "/book", append(fields, "confirm", digest, "maxUnavailable", "100%")...).is(200, "Book the window")
	f.equal(f.eventTypes(`type = "window.*"`), "")
	for range 2 {
		v.submit(review, "/book", append(fields, "confirm", digest)...).is(200, "<h1>typed by hand</h1>")
	}
	f.equal(f.eventTypes(`type = "window.*"`), "window.created")

	v.get("/?date=2055-01-09&q="+url.QueryEscape("BY HAND")).is(200, "typed by hand", "Clear filters")
	v.get("/?date=2055-01-09&state=failed").is(200, "Nothing matches")
}
