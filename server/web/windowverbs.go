package web

import (
	"errors"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// atOnceField confirms a move that lets work begin at once.
const atOnceField = "atOnce"

var windowVerbs = []verb[*v1.Window]{
	{
		name: "approve", label: "Approve", icon: "check", style: "primary",
		method: v1.WindowService_ApproveWindow_FullMethodName,
		effect: "The window may then run as shown here. " +
			"A later edit needs a new approval, unless it only makes the window safer.",
		fits: func(_ *visit, w *v1.Window) bool { return w.GetAwaitsApproval() }, details: approvalDetails,
		// The etag is that of the page with the button, so that nobody approves an edit which they have not seen.
		request: func(v *visit, _ *v1.Window) (proto.Message, error) {
			return &v1.ApproveWindowRequest{Etag: v.value("etag")}, nil
		},
		prepare: func(v *visit, w *v1.Window) { v.suggest("etag", w.GetEtag()) }, fields: reasonField,
	},
	{
		name: "resume", label: "Resume", icon: "play", style: "primary",
		method: v1.WindowService_ResumeWindow_FullMethodName,
		effect: "Work goes on, and the failures so far no longer count towards a halt.",
		fits:   inState(v1.Window_PAUSED, v1.Window_HALTED), fields: reasonField,
	},
	{
		name: "complete", label: "End soak", icon: "skip", method: v1.WindowService_CompleteWindow_FullMethodName,
		effect: "The soak ends now, and whatever waits for it can start.",
		fits:   func(_ *visit, w *v1.Window) bool { return open(w) && w.GetSoakEndTime() != nil }, fields: reasonField,
	},
	{
		name: "start", label: "Start now", icon: "play", method: v1.WindowService_StartNowWindow_FullMethodName,
		effect: "Work starts regardless of the start time, permitted hours and freezes, and that is recorded. " +
			"Budgets and approvals still hold.",
		fits: func(_ *visit, w *v1.Window) bool {
			return open(w) && w.GetStartNow() == nil &&
				(w.GetBeginTime() == nil || slices.ContainsFunc(groupBlockers(w), blockerGroup.onTheClock))
		}, fields: reasonField,
	},
	{
		name: "pause", label: "Pause", icon: "pause", method: v1.WindowService_PauseWindow_FullMethodName,
		effect: "Nodes that have started will finish, and no more will start until an operator resumes the window.",
		fits:   inState(v1.Window_PENDING_APPROVAL, v1.Window_PLANNED, v1.Window_RUNNING, v1.Window_ROLLING_BACK),
		fields: reasonField,
	},
	{
		name: "reschedule", label: "Reschedule", icon: "calendar", method: v1.WindowService_UpdateWindow_FullMethodName,
		effect:  "If the window needs approval, moving or extending it needs a new one.",
		fits:    whileOpen,
		request: rescheduling, fields: timeFields, costly: true,
		prepare: func(v *visit, w *v1.Window) {
			v.suggest("etag", w.GetEtag())
			v.setTime("startTime", timeOf(w.GetStartTime()))
			v.setTime("endTime", timeOf(w.GetEndTime()))
		},
	},
	{
		name: "rollback", label: "Roll back", icon: "undo", style: "danger",
		method: v1.WindowService_RollbackWindow_FullMethodName,
		effect: "The window stops, and undoes its work on each node, newest first.",
		fits: func(_ *visit, w *v1.Window) bool {
			undoes := slices.ContainsFunc(w.GetSteps(), func(s *v1.Step) bool {
				return s.GetPhase() == v1.Step_ROLLBACK
			})
			return w.GetBeginTime() != nil && w.GetRollback() == nil && w.GetChangeType() != v1.Window_ROTATION &&
				(undoes || w.GetStrategy() != nil && w.GetState() != v1.Window_SUCCEEDED)
		}, fields: reasonField,
	},
	{
		name: "cancel", label: "Cancel window", icon: "ban", style: "danger",
		method: v1.WindowService_CancelWindow_FullMethodName,
		effect: "Drains stop at once and their nodes go back into service. " +
			"A node in maintenance finishes first. This cannot be undone.",
		fits: whileOpen, fields: reasonField,
	},
}

func windowVerbPage(v *visit) (page, error) {
	w, err := v.window()
	if err != nil {
		return page{}, err
	}
	return serveVerb(v, windowVerbs, w,
		joined(titleOf(w), clustersOf(w), v.spanOf(w)))
}

func open(w *v1.Window) bool { return !final(w.GetState()) && w.GetState() != v1.Window_CANCELLING }

func inState(states ...v1.Window_State) func(*visit, *v1.Window) bool {
	return func(_ *visit, w *v1.Window) bool { return slices.Contains(states, w.GetState()) }
}

func whileOpen(_ *visit, w *v1.Window) bool { return open(w) }

func rescheduling(v *visit, w *v1.Window) (proto.Message, error) {
	start, end, err := v.times()
	if err == nil && start.IsZero() {
		err = invalid("startTime", errors.New("say when the window starts"))
	}
	// The API refuses a start that is more than a day past.
	hastened := timeOf(w.GetStartTime()).After(v.now) && !start.After(v.now) && v.now.Sub(start) <= 24*time.Hour
	if err == nil && hastened && !v.chose(atOnceField, "yes") {
		v.r.Form.Set(atOnceField, "asked")
		err = invalid("startTime", errors.New("that start has passed, so work would begin at once; "+
			"confirm that below, or choose a later time"))
	}
	return &v1.UpdateWindowRequest{
		Window: &v1.Window{
			Name: w.GetName(), Etag: v.value("etag"), StartTime: stampOf(start), EndTime: stampOf(end),
		},
		UpdateMask: &fieldmaskpb.FieldMask{Paths: []string{"start_time", "end_time"}},
	}, err
}
