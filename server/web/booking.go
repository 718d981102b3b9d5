package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/internal/timetext"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

const (
	suggestedLength = 4 * time.Hour
	suggestedHour   = 22 * time.Hour
	// reviewedField has the name that the form's last review gave to what it books, and bookedField that
	// name if it turns out to be taken.
	reviewedField = "reviewed"
	bookedField   = "booked"
)

// review is what a booking would meet. It is shown before the booking can be confirmed.
type review struct {
	*v1.Window
	// schedule is set for recurring work, and the window is then its first.
	schedule *v1.Schedule
	// listWarnings are about the list of hosts.
	listWarnings []string
	// digest stands for the form as it was reviewed.
	digest string
	// slot is the next free time of that length, if there is one, and free says that it is the one asked for.
	slot *v1.Slot
	free bool
	// obstacles are why it is not.
	obstacles []*v1.Blocker
	// noSlot is why the search for one failed.
	noSlot error
}

func (v *visit) mayBook() bool { return v.may(v1.WindowService_CreateWindow_FullMethodName, "") }

// bookingPage starts from a slot's instant, or else from the evening of a date.
func bookingPage(v *visit) (page, error) {
	if err := v.suggestFleet(); err != nil {
		return page{}, err
	}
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

// choices are what the booking form offers.
type choices struct{ actions, gates []option }

func bookingForm(v *visit, r *review, refusal error) (page, error) {
	actions, actionsErr := v.api.allActions(v.ctx)
	gates, gatesErr := v.api.allGates(v.ctx)
	var c choices
	for _, action := range maintenance.BuiltInActions() {
		c.actions = append(c.actions, option{action.ID, action.ID})
	}
	c.actions, c.gates = append(c.actions, optionsOf(actions)...), optionsOf(gates)
	return page{
		title: "Book a window", section: "Calendar", refusal: refusal, body: bookingView(form{v, refusal}, c, r),
	}, cmp.Or(actionsErr, gatesErr)
}

// submitBooking books only what has been reviewed. Anything else is reviewed first.
func submitBooking(v *visit) (page, error) {
	v.takeSlot()
	if v.editRows() {
		return bookingForm(v, nil, nil)
	}
	reader := &bookingReader{visit: v}
	window, schedule, err := reader.booking()
	r := &review{digest: digestOf(window, schedule), listWarnings: reader.warnings}
	if err == nil && v.value("confirm") == r.digest {
		address, err := v.book(window, schedule)
		if err != nil {
			return bookingForm(v, nil, err)
		}
		return page{redirect: address}, nil
	}
	if v.noticeBooked() {
		return bookingForm(v, nil, nil)
	}
	switch {
	case err != nil:
	case schedule != nil:
		err = r.ofSchedule(v, schedule)
	default:
		r.Window, err = v.api.windows.CreateWindow(v.ctx, &v1.CreateWindowRequest{Window: window, ValidateOnly: true})
	}
	if err != nil {
		return bookingForm(v, nil, err)
	}
	v.r.Form.Set(reviewedField, cmp.Or(r.schedule.GetName(), r.GetName()))
	r.findSlot(v)
	return bookingForm(v, r, nil)
}

// book stores the window or the schedule under the name that its review had, and says where to go next.
func (v *visit) book(window *v1.Window, schedule *v1.Schedule) (address string, err error) {
	_, id, _ := strings.Cut(v.value(reviewedField), "/")
	if schedule != nil {
		_, err = v.api.schedules.CreateSchedule(v.ctx, &v1.CreateScheduleRequest{
			ScheduleId: id, Schedule: schedule, RequestId: v.value("requestId"),
		})
		return v.linkWith("/", v.viewOf(v.firstWindow(schedule))), err
	}
	booked, err := v.api.windows.CreateWindow(v.ctx, &v1.CreateWindowRequest{
		WindowId: id, Window: window, RequestId: v.value("requestId"),
	})
	return v.linkToWindow(booked.GetName(), v.viewOf(booked)), err
}

// noticeBooked reports whether the form has gone through before, as it has if only the answer was lost.
// It then makes the form a new one.
func (v *visit) noticeBooked() bool {
	name := v.value(reviewedField)
	if v.titleFor(name) == "" {
		return false
	}
	v.r.Form.Set(bookedField, name)
	v.r.Form.Del(reviewedField)
	v.r.PostForm.Del("requestId")
	return true
}

// startsNow allows a minute for reading the review.
func (r *review) startsNow() bool { return time.Until(timeOf(r.GetStartTime())) < time.Minute }

// findSlot gives a window without an end the time that its work takes to look for, and at least an hour.
func (r *review) findSlot(v *visit) {
	start, needed := recurrence.Later(timeOf(r.GetStartTime()), v.now.Truncate(time.Minute)), time.Hour
	for _, p := range r.GetPreflight() {
		needed = max(needed, p.GetEstimate().AsDuration())
	}
	if r.GetEndTime() != nil {
		needed = timeOf(r.GetEndTime()).Sub(start)
	}
	found, err := v.api.calendar.FindSlots(v.ctx, &v1.FindSlotsRequest{
		Clusters: r.GetClusters(), ClusterSelector: r.GetClusterSelector(), Nodes: r.GetNodes(),
		NodeSelector: r.GetNodeSelector(), ChangeType: r.GetChangeType(), StartTime: stampOf(start),
		Duration: durationpb.New(needed), AvoidWindows: true, Count: 1,
	})
	if r.noSlot, r.obstacles = err, found.GetObstacles(); len(found.GetSlots()) > 0 {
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
		return joined(summary, fmt.Sprintf("about %s of work", length(estimate)))
	}
	return summary
}

func blockingFirst(findings []*v1.Preflight_Finding) []*v1.Preflight_Finding {
	warns := func(f *v1.Preflight_Finding) bool { return !f.GetBlocking() }
	return slices.Concat(slices.DeleteFunc(slices.Clone(findings), warns),
		slices.DeleteFunc(slices.Clone(findings), (*v1.Preflight_Finding).GetBlocking))
}
