package maintenance

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"time"
)

// fixedFields say what a window targets and does. They cannot change once work has begun.
var fixedFields = []string{
	"clusters", "clusterSelector", "nodes", "nodeSelector", "allNodes", "nodeCondition", "skipCurrent",
	"changeType", "action", "parameters", "steps", "together", "drain.skip", "waves", "strategy",
}

// Revision lists the fields in which two specs differ.
type Revision []string

// ChangedFields names the top-level fields in which two stored values differ.
func ChangedFields(before, after any) []string {
	old, fresh := storedFields(before), storedFields(after)
	all := map[string]json.RawMessage{}
	maps.Copy(all, old)
	maps.Copy(all, fresh)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(field string) bool {
		return bytes.Equal(old[field], fresh[field])
	})
}

// Retargets reports whether the revision changes what the window targets or does.
func (r Revision) Retargets() bool { return r.firstFixed() != "" }

func (r Revision) firstFixed() string {
	if at := slices.IndexFunc(r, func(field string) bool { return slices.Contains(fixedFields, field) }); at >= 0 {
		return r[at]
	}
	return ""
}

// Begun reports whether it is too late to change what the window targets and does.
func (w *Window) Begun() bool { return !w.Status.BeginTime.IsZero() || w.State.Final() }

// Revise takes a normalized spec, and returns the fields that have changed in force. A failed window can
// still be revised, so that its tasks can be retried with more time or other criteria.
//
// What only makes the window safer applies at once. Anything else withdraws the approval, or waits as a
// proposal where work is going on under one.
func (w *Window) Revise(spec WindowSpec, actor string, now time.Time) (Revision, []Event, error) {
	asked := w.AsProposed().Spec
	if spec.StartTime.IsZero() {
		// The default is now, which must not come of a field that was left out.
		if spec.StartTime = asked.StartTime; asked.StartTime.After(now) {
			return nil, nil, InvalidField("startTime", "", "cannot be cleared, since work would begin at once",
				Stamp(asked.StartTime)+", or call :startNow")
		}
	}
	revision := revisionOf(&asked, &spec)
	if len(revision) == 0 {
		return nil, nil, nil
	}
	if err := w.checkRevision(&spec, revision, now); err != nil {
		return nil, nil, err
	}
	events := []Event{w.Event(WindowUpdated, "The window was edited.").Edited(FieldChanges(&asked, &spec))}
	before, safer, note := w.Spec, w.Spec.tightened(&spec), ""
	if safer.Check() != nil {
		safer = before
	}
	switch {
	case len(revisionOf(&safer, &spec)) == 0:
		w.Control.Proposal = nil
	case w.worksUnderApproval():
		w.propose(spec, actor, now)
		spec, note = safer, " That needs an approval, and until then work goes on as it was."
		events = append(events, w.Event(WindowNeedsApproval, "An edit of the window is pending approval."))
	default:
		if w.Control.Approval.Made() {
			note = " That withdraws its approval."
		}
		w.Control.Proposal, w.Control.Approval, w.Control.WaveApprovals = nil, Decision{}, nil
		w.Control.Editors = including(w.Control.Editors, actor)
	}
	events[0].Message += note + w.adopt(spec, actor, now)
	w.Control.Editor = actor
	return revisionOf(&before, &spec), append(events, w.NewOverrides(before.Overrides())...), nil
}

func revisionOf(before, after *WindowSpec) Revision {
	revision := Revision(ChangedFields(before, after))
	if before.Drain.Skip != after.Drain.Skip {
		revision = append(revision, "drain.skip")
	}
	return revision
}

func (w *Window) checkRevision(spec *WindowSpec, revision Revision, now time.Time) error {
	if w.State != WindowFailed && (w.State != WindowExpired || w.Status.Progress.Failed == 0) {
		if err := w.stillOpen(); err != nil {
			return err
		}
	}
	if field := revision.firstFixed(); field != "" && w.Begun() {
		return w.wrongState("its " + field + " cannot change now that work has begun; " +
			"cancel it, and book another").On(field)
	}
	if err := spec.CheckStart(now); err != nil && slices.Contains(revision, "startTime") &&
		!spec.StartTime.Equal(w.Spec.StartTime) {
		return err
	}
	if err := spec.CheckDeadline(now); err != nil && !spec.Deadline.Equal(w.Spec.Deadline) {
		return err
	}
	if slices.Contains(revision, "endTime") {
		return FirstError(spec.CheckEnd(now), spec.Check())
	}
	return spec.Check()
}

// adopt puts an editor's spec in force, and says what that costs the window.
func (w *Window) adopt(spec WindowSpec, editor string, now time.Time) (note string) {
	retargets := revisionOf(&w.Spec, &spec).Retargets()
	// The override was granted for that work at that time.
	extended := !w.Spec.EndTime.IsZero() && (spec.EndTime.IsZero() || spec.EndTime.After(w.Spec.EndTime)) &&
		editor != w.Control.StartNow.By
	if w.Control.StartNow.Made() && (retargets || spec.StartTime.After(now) || extended) {
		w.Control.StartNow = Decision{}
		note = " It no longer starts regardless of hours and exclusions."
	}
	if retargets {
		w.Control.Passed, w.Status.Rollout = nil, Rollout{}
	}
	w.Spec = spec
	return note
}

// NewOverrides returns an event for each of the spec's overrides that is not known yet.
func (w *Window) NewOverrides(known []string) (events []Event) {
	for _, override := range w.Spec.Overrides() {
		if !slices.Contains(known, override) {
			events = append(events, w.Event(WindowOverridden, override))
		}
	}
	return events
}

// Overrides says in a sentence each which safeguards the spec lifts.
func (s *WindowSpec) Overrides() []string {
	var overrides []string
	if s.ChangeType.Urgent() {
		overrides = append(overrides, "As "+string(s.ChangeType)+" work, the window ignores hours and exclusions.")
	}
	if !s.Deadline.IsZero() {
		overrides = append(overrides,
			"The deadline of "+Stamp(s.Deadline)+" lifts hours and exclusions from "+Stamp(s.OverrideTime())+".")
	}
	if s.ExtraSlots > 0 {
		overrides = append(overrides,
			"The window may exceed each policy's maxUnavailable by "+strconv.Itoa(s.ExtraSlots)+".")
	}
	if len(s.Drain.Leave) > 0 {
		overrides = append(overrides, "The pods that drain.leave picks stay on their nodes through the action.")
	}
	if s.Drain.DeleteAfterTimeout {
		overrides = append(overrides,
			"Pods that are left at the drain's timeout will be deleted, past their disruption budgets.")
	}
	return overrides
}

// Deletable refuses to delete a window that has work left or holds a node.
func (w *Window) Deletable() error {
	switch {
	case !w.State.Final():
		return w.wrongState("has not finished; cancel it first")
	case w.Status.Progress.Holding > 0:
		return w.wrongState("still holds a node; release or retry its failed tasks first")
	default:
		return nil
	}
}
