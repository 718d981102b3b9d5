package maintenance

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"
)

// Proposal is an edit of a window at work, which changes nothing until it is approved.
type Proposal struct {
	Spec WindowSpec `json:"spec"`
	// Edited is its latest edit, and Editors all who had a hand in it.
	Edited  Decision `json:"edited"`
	Editors []string `json:"editors"`
}

// AsProposed returns the window as it would be with its proposal approved. Further edits build on that.
func (w *Window) AsProposed() *Window {
	if w.Control.Proposal == nil {
		return w
	}
	proposed := *w
	proposed.Spec = w.Control.Proposal.Spec
	return &proposed
}

// AwaitsApproval reports whether there is something to approve, which a pause or a halt hides from the state.
func (w *Window) AwaitsApproval() bool {
	c, status := &w.Control, &w.Status
	return c.Proposal != nil || w.stillOpen() == nil && !c.Rollback.Made() &&
		(status.NeedsApproval && !c.Approval.Made() || status.Rollout.NeedsApproval)
}

// Unapproved lists what has changed since the last approval, while there is something to approve.
func (w *Window) Unapproved() []FieldChange {
	switch c := &w.Control; {
	case c.Proposal != nil:
		return FieldChanges(&w.Spec, &c.Proposal.Spec)
	case c.Approved != nil && w.AwaitsApproval():
		return FieldChanges(c.Approved, &w.Spec)
	default:
		return nil
	}
}

// MayApprove refuses whoever asked for what there is to approve.
func (w *Window) MayApprove(actor string) error {
	c := &w.Control
	if actor == c.Creator || actor == c.Editor || slices.Contains(c.Editors, actor) ||
		c.Proposal != nil && slices.Contains(c.Proposal.Editors, actor) {
		return Refuse(Forbidden, "SELF_APPROVAL", "%s asked for %s, so someone else must approve it", actor, w.Name())
	}
	return nil
}

// Approve records the consent of someone who did not ask for the window, and puts its proposal in force.
func (w *Window) Approve(actor string, now time.Time) ([]Event, error) {
	if err := FirstError(w.stillOpen(), w.MayApprove(actor)); err != nil {
		return nil, err
	}
	var events []Event
	if proposal := w.Control.Proposal; proposal != nil {
		if !proposal.Spec.EndTime.Equal(w.Spec.EndTime) && proposal.Spec.Ended(now) {
			return nil, w.wrongState("the endTime of its edit has passed; edit it again")
		}
		known := w.Spec.Overrides()
		edit := w.Event(WindowUpdated, "The approved edit is in force.").Edited(w.Unapproved())
		edit.Message += w.adopt(proposal.Spec, proposal.Edited.By, now)
		events = append([]Event{edit}, w.NewOverrides(known)...)
		w.Control.Proposal, w.Control.Approval = nil, Decision{}
	}
	if !w.Control.Approval.Made() {
		w.Control.Approval = Decision{By: actor, Time: now}
		events = append(events, w.keepApproved("The window was approved."))
	}
	if rollout := w.Status.Rollout; rollout.NeedsApproval {
		approvals := map[int]Decision{rollout.Wave: {By: actor, Time: now}}
		maps.Copy(approvals, w.Control.WaveApprovals)
		w.Control.WaveApprovals = approvals
		events = append(events, w.keepApproved("Wave "+strconv.Itoa(rollout.Wave+1)+" was approved."))
	}
	return events, nil
}

func (w *Window) keepApproved(message string) Event {
	w.Control.Approved, w.Control.Editors = new(w.Spec), nil
	event := w.Event(WindowApproved, message)
	event.Settings = Settings(&w.Spec)
	return event
}

// worksUnderApproval reports whether an edit could reach a node before anyone had approved it.
func (w *Window) worksUnderApproval() bool {
	wave := w.Status.Rollout.Wave
	return w.Begun() && !w.State.Final() &&
		(w.Status.NeedsApproval || w.Spec.Wave(wave).RequireApproval && w.Control.WaveApprovals[wave].Made())
}

func (w *Window) propose(spec WindowSpec, actor string, now time.Time) {
	editors := cmp.Or(w.Control.Proposal, &Proposal{}).Editors
	w.Control.Proposal = &Proposal{
		Spec: spec, Edited: Decision{By: actor, Time: now}, Editors: including(editors, actor),
	}
}

func including(names []string, name string) []string {
	return slices.Compact(slices.Sorted(slices.Values(append(slices.Clip(names), name))))
}
