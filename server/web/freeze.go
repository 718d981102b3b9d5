package web

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"time"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

var freezeScopes = map[v1.Exclusion_Scope]string{
	v1.Exclusion_ALL:           "All changes",
	v1.Exclusion_MINOR_OR_NODE: "Minor upgrades, and work that drains nodes",
	v1.Exclusion_MINOR:         "Minor upgrades only",
}

func scopeOptions() (options []option) {
	for _, scope := range []v1.Exclusion_Scope{v1.Exclusion_ALL, v1.Exclusion_MINOR_OR_NODE, v1.Exclusion_MINOR} {
		options = append(options, option{scope.String(), freezeScopes[scope]})
	}
	return options
}

func newFreezePage(v *visit) (page, error) {
	v.setTime("startTime", v.today().Plus(0, 1).Begins(v.zone))
	v.setTime("endTime", v.today().Plus(0, 2).Begins(v.zone))
	return freezeForm(v, nil, nil), nil
}

// harm is what a freeze would do to the windows that are booked.
type harm struct {
	warnings []string
	// digest stands for the freeze as it was tried.
	digest string
}

func freezeForm(v *visit, h *harm, refusal error) page {
	return page{title: "Add a freeze", section: "Calendar", refusal: refusal, body: freezeFormView(form{v, refusal}, h)}
}

// submitFreeze asks first if the freeze would keep a window from finishing.
func submitFreeze(v *visit) (page, error) {
	start, end, err := v.times()
	if err != nil {
		return freezeForm(v, nil, err), nil
	}
	request := &v1.CreateExclusionRequest{
		ExclusionId: v.newID("freeze"), ValidateOnly: true,
		Exclusion: &v1.Exclusion{
			Title: v.value("title"), Clusters: v.values("clusters"), ClusterSelector: v.value("clusterSelector"),
			NodeSelector: v.value("nodeSelector"), StartTime: stampOf(start), EndTime: stampOf(end),
			Rrule:    v.freezeRule(start),
			TimeZone: v.zone.String(), Scope: v1.Exclusion_Scope(v1.Exclusion_Scope_value[v.value("scope")]),
		},
	}
	digest := digestOf(request.GetExclusion())
	confirmed := v.value("confirm") == digest
	if !confirmed {
		// A refusal comes again below, unless the form has gone through before.
		if tried, _ := v.api.exclusions.CreateExclusion(v.ctx, request); len(tried.GetUnfitWindows()) > 0 {
			return freezeForm(v, &harm{tried.GetWarnings(), digest}, nil), nil
		}
	}
	request.ValidateOnly, request.RequestId = false, v.value("requestId")
	freeze, err := v.api.exclusions.CreateExclusion(v.ctx, request)
	if err != nil {
		return freezeForm(v, nil, err), nil
	}
	calendar := v.linkWith("/", v.viewOf(freeze))
	if len(freeze.GetWarnings()) > 0 && !confirmed {
		return page{title: "The freeze was added", section: "Calendar", body: freezeAddedView(v, freeze, calendar)}, nil
	}
	return page{redirect: calendar}, nil
}

// freezeRepeats take their day and their time of day from the form's start.
var freezeRepeats = []option{
	{"", "Never"}, {"FREQ=DAILY", "Every day"}, {"FREQ=WEEKLY", "Every week"},
	{sameWeekday, "Every month, on that weekday"}, {"FREQ=YEARLY", "Every year"},
}

func (v *visit) freezeRule(start time.Time) string {
	if v.value("repeat") == sameWeekday {
		return monthlyOn(cmp.Or(start, v.now).In(v.zone))
	}
	return v.value("repeat")
}

// repeatOf puts a freeze's rule into words, if it is one that the form offers.
func repeatOf(freeze *v1.Exclusion) string {
	for _, o := range freezeRepeats[1:] {
		if o.value == freeze.GetRrule() {
			return o.label
		}
	}
	return freeze.GetRrule()
}

var notInID = regexp.MustCompile(`[^a-z0-9]+`)

// newID comes from the title. It is the same for a form that is sent twice, as its request ID requires.
func (v *visit) newID(untitled string) string {
	stem := notInID.ReplaceAllString(strings.ToLower(v.value("title")), "-")
	stem = cmp.Or(strings.Trim(stem[:min(len(stem), 40)], "-"), untitled)
	return fmt.Sprintf("%s-%.3x", stem, sha256.Sum256([]byte(v.value("requestId"))))
}

// freezePage shows a freeze, and lifts it when its form is sent.
func freezePage(v *visit) (page, error) {
	name := "exclusions/" + v.r.PathValue("freeze")
	var refusal error
	if v.posted() {
		_, refusal = v.api.exclusions.DeleteExclusion(v.ctx, &v1.DeleteExclusionRequest{
			Name: name, Etag: v.value("etag"), RequestId: v.value("requestId"),
		})
		if refusal == nil {
			return page{redirect: v.next(v.link("/"))}, nil
		}
	}
	freeze, err := v.api.exclusions.GetExclusion(v.ctx, &v1.GetExclusionRequest{Name: name})
	v.r.Form.Set("etag", freeze.GetEtag())
	return page{title: "Freeze", section: "Calendar", refusal: refusal, body: freezeView(form{v, refusal}, freeze)}, err
}
