package web

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/internal/timetext"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

const (
	suggestedLength = 4 * time.Hour
	suggestedHour   = 22 * time.Hour
)

// review is what a booking would meet. It is shown before the booking can be confirmed.
type review struct {
	*v1.Window
	// digest stands for the form as it was reviewed.
	digest string
	// slot is the next free time of that length, if there is one, and free says that it is the one asked for.
	slot *v1.Slot
	free bool
	// noSlot is why the search for one failed.
	noSlot error
}

func (v *visit) mayBook() bool { return v.may(v1.WindowService_CreateWindow_FullMethodName, "") }

// bookingPage starts from a slot's instant, or else from the evening of a date.
func bookingPage(v *visit) (page, error) {
	start := v.instant("at")
	if date, err := time.Parse(time.DateOnly, v.value("date")); err == nil && start.IsZero() {
		start = timetext.Place(date.Add(suggestedHour), v.zone)
	}
	start = recurrence.Later(start, v.now.Truncate(time.Minute))
	v.setTime("startTime", start)
	v.setTime("endTime", start.Add(suggestedLength))
	for name, value := range map[string]string{
		"pick": "nodeSelector", "action": maintenance.ActionManual, "maxUnavailable": "1",
	} {
		v.suggest(name, value)
	}
	if clusters := v.caller.GetClusters(); len(clusters) == 1 {
		v.suggest("clusters", clusters[0])
	}
	return bookingForm(v, nil, nil)
}

func bookingForm(v *visit, r *review, refusal error) (page, error) {
	actions, err := v.api.allActions(v.ctx)
	var names []string
	for _, action := range maintenance.BuiltInActions() {
		names = append(names, action.ID)
	}
	for _, action := range actions {
		names = append(names, idOf(action.GetName()))
	}
	return page{
		title: "Book a window", section: "Calendar", refusal: refusal,
		body: bookingView(form{v, refusal}, plainOptions(names), r),
	}, err
}

// submitBooking books only what has been reviewed. Anything else is reviewed first.
func submitBooking(v *visit) (page, error) {
	if slot := v.instant("slot"); !slot.IsZero() {
		start, end, _ := v.times()
		if v.setTime("startTime", slot); !end.IsZero() {
			v.setTime("endTime", slot.Add(end.Sub(cmp.Or(start, v.now))))
		}
	}
	window, err := v.bookedWindow()
	if err != nil {
		return bookingForm(v, nil, err)
	}
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(window)
	if err != nil {
		return page{}, err
	}
	sum := sha256.Sum256(data)
	r := &review{digest: hex.EncodeToString(sum[:])}
	request := &v1.CreateWindowRequest{Window: window, ValidateOnly: v.value("confirm") != r.digest}
	if !request.GetValidateOnly() {
		request.RequestId = v.value("requestId")
	}
	if r.Window, err = v.api.windows.CreateWindow(v.ctx, request); err != nil {
		return bookingForm(v, nil, err)
	}
	if !request.GetValidateOnly() {
		return page{redirect: v.linkTo(r.GetName())}, nil
	}
	r.findSlot(v)
	return bookingForm(v, r, nil)
}

func (v *visit) bookedWindow() (*v1.Window, error) {
	start, end, err := v.times()
	w := &v1.Window{
		Title: v.value("title"), Ticket: v.value("ticket"), TicketUrl: v.value("ticketUrl"),
		Message: v.value("message"), Clusters: v.values("clusters"), ClusterSelector: v.value("clusterSelector"),
		StartTime: stampOf(start), EndTime: stampOf(end), TimeZone: v.zone.String(),
		ChangeType: v1.Window_ChangeType(v1.Window_ChangeType_value[v.value("changeType")]),
		Action:     v.value("action"), Parameters: map[string]string{},
	}
	if maintenance.ChangeType(w.GetChangeType().String()).WorksOnNodes() {
		w.MaxUnavailable, w.AllNodes = v.value("maxUnavailable"), v.value("pick") == "allNodes"
		switch v.value("pick") {
		case "nodes":
			w.Nodes = strings.FieldsFunc(v.value("nodes"), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
		case "nodeSelector":
			w.NodeSelector = v.value("nodeSelector")
		}
		if len(v.values("drain")) > 0 {
			w.Drain = &v1.Drain{
				DeleteEmptyDirData: v.chose("drain", "deleteEmptyDirData"),
				EvictUnmanaged:     v.chose("drain", "evictUnmanaged"),
			}
		}
	}
	for line := range strings.Lines(v.value("parameters")) {
		name, value, found := strings.Cut(strings.TrimSpace(line), "=")
		if found {
			w.Parameters[strings.TrimSpace(name)] = strings.TrimSpace(value)
		} else if name != "" {
			return nil, notOneOf("parameters", name, "a line such as version=6.12")
		}
	}
	return w, err
}

// startsNow allows a minute for reading the review.
func (r *review) startsNow() bool { return time.Until(timeOf(r.GetStartTime())) < time.Minute }

// findSlot gives a window without an end an hour to look for.
func (r *review) findSlot(v *visit) {
	start, needed := recurrence.Later(timeOf(r.GetStartTime()), v.now.Truncate(time.Minute)), time.Hour
	if r.GetEndTime() != nil {
		needed = timeOf(r.GetEndTime()).Sub(start)
	}
	found, err := v.api.calendar.FindSlots(v.ctx, &v1.FindSlotsRequest{
		Clusters: r.GetClusters(), ClusterSelector: r.GetClusterSelector(),
		NodeSelector: r.GetNodeSelector(), ChangeType: r.GetChangeType(), StartTime: stampOf(start),
		Duration: durationpb.New(needed), AvoidWindows: true, Count: 1,
	})
	if r.noSlot = err; len(found.GetSlots()) > 0 {
		r.slot = found.GetSlots()[0]
		// A search from now begins a moment later than this request did.
		r.free = !timeOf(r.slot.GetStartTime()).After(recurrence.Later(start, time.Now()))
	}
}

func (v *visit) changeTypes() (options []option) {
	for _, number := range slices.Sorted(maps.Keys(v1.Window_ChangeType_name))[1:] {
		name := v1.Window_ChangeType_name[number]
		if !maintenance.ChangeType(name).Urgent() || v.caller.GetRole() >= v1.Token_OPERATOR {
			options = append(options, option{name, words(name)})
		}
	}
	return options
}

func summaryOf(p *v1.Preflight) string {
	summary := joined(counted(len(p.GetNodes()), "node"), counted(p.GetPodsToMove(), "pod")+" to move")
	if estimate := p.GetEstimate().AsDuration(); estimate > 0 {
		return joined(summary, fmt.Sprintf("about %s of draining", length(estimate)))
	}
	return summary
}

func blockingFirst(findings []*v1.Preflight_Finding) []*v1.Preflight_Finding {
	warns := func(f *v1.Preflight_Finding) bool { return !f.GetBlocking() }
	return slices.Concat(slices.DeleteFunc(slices.Clone(findings), warns),
		slices.DeleteFunc(slices.Clone(findings), (*v1.Preflight_Finding).GetBlocking))
}
