package maintenance

import (
	"fmt"
	"strings"
	"time"
)

// maxWindowBlockers keeps a window readable. Each task still lists all of its own.
const maxWindowBlockers = 50

// Settle derives the window's state and status from its control and all of its shares. It returns
// the event for a change of state, if there was one.
func (w *Window) Settle(shares []*Share, now time.Time) []Event {
	status := WindowStatus{}
	finished, allCurrent := true, false
	var unreached []string
	for _, share := range shares {
		status.Progress.Add(share.Progress)
		finished, allCurrent = finished && share.Finished, allCurrent || share.AllCurrent
		if share.Unreached {
			unreached = append(unreached, share.Cluster)
		}
		status.NeedsApproval = status.NeedsApproval || share.NeedsApproval && !share.Finished
		if !share.BeginTime.IsZero() && (status.BeginTime.IsZero() || share.BeginTime.Before(status.BeginTime)) {
			status.BeginTime = share.BeginTime
		}
		if share.SoakEnd.After(status.SoakEnd) && !share.Finished {
			status.SoakEnd = share.SoakEnd
		}
		status.Blockers = append(append(status.Blockers, share.TaskBlockers...), share.Blockers...)
	}
	status.Blockers = Distinct(status.Blockers, maxWindowBlockers)
	status.Failures = w.Status.Failures + max(0, status.Progress.Failed-w.Status.Progress.Failed)

	if len(w.Spec.Waves) > 0 {
		status.Rollout = w.rollout(shares, status.Failures, now)
		if r := status.Rollout; !r.SoakSince.IsZero() && !w.Control.Completed.Time.After(r.SoakSince) {
			if end := r.SoakSince.Add(w.Spec.Wave(r.Wave).Soak); end.After(now) {
				status.SoakEnd = end
			}
		}
	}

	status.Rollout.Parts = w.parts(shares)

	var state WindowState
	if finished {
		state, status.Message = w.outcome(status.Progress, unreached, allCurrent)
		if spare := status.Progress.Spare; spare > 0 && !w.Control.Rollback.Made() {
			status.Message = strings.TrimSpace(fmt.Sprintf("%s %d new nodes are in service "+
				"beside the ones that they were to replace; their tasks name them.", status.Message, spare))
		}
		status.FinishTime, status.SoakEnd = now, time.Time{}
		if w.State.Final() {
			status.FinishTime = w.Status.FinishTime
		}
	} else {
		state, status.Message = w.standing(&status)
	}
	if finished || w.Control.Cancelled {
		w.Control.Proposal = nil
	}

	if green := w.stayGreen(shares); len(green) > 0 {
		status.Message = strings.TrimSpace(status.Message +
			" These clusters had retired their blue nodes, and keep the green ones: " + Some(green) + ".")
	}

	before := w.State
	w.State, w.Status = state, status
	if before == state || before == "" {
		return nil
	}
	verb := "is"
	if state == WindowSucceeded || state == WindowFailed || state == WindowExpired {
		verb = "has"
	}
	message := "The window " + verb + " " + strings.ToLower(strings.ReplaceAll(string(state), "_", " ")) + "."
	if status.Message != "" {
		message += " " + status.Message
	}
	return []Event{w.Event(EventType("window."+strings.ToLower(string(state))), message)}
}

func (w *Window) outcome(p Progress, unreached []string, allCurrent bool) (WindowState, string) {
	switch {
	case w.Control.Cancelled:
		return WindowCancelled, ""
	case w.Control.Rollback.Made() && p.NotUndone > 0:
		return WindowFailed, fmt.Sprintf("The rollback failed on %d nodes.", p.NotUndone)
	case w.Control.Rollback.Made():
		return WindowRolledBack, ""
	case p.Expired > 0:
		return WindowExpired, fmt.Sprintf("Time ran out with %d of %d tasks not done.", p.Expired, p.Total)
	case p.Failed > 0:
		return WindowFailed, fmt.Sprintf("%d of %d tasks failed.", p.Failed, p.Total)
	case p.Cancelled > 0:
		return WindowFailed, fmt.Sprintf("%d of %d tasks were abandoned.", p.Cancelled, p.Total)
	case len(unreached) > 0:
		return WindowExpired, "Time ran out before these clusters could be read: " + Some(unreached) + "."
	case p.Current == p.Total && (p.Current > 0 || allCurrent):
		return WindowSucceeded, "Everything was current, so there was nothing to do."
	case p.Total == 0:
		return WindowSucceeded, "No node matched, so there was nothing to do."
	default:
		return WindowSucceeded, ""
	}
}

func (w *Window) standing(status *WindowStatus) (WindowState, string) {
	switch p := status.Progress; {
	case w.Control.Cancelled:
		return WindowCancelling, ""
	case w.Control.Paused:
		return WindowPaused, ""
	case p.Strikes > w.Spec.MaxFailures && p.Planned+p.Draining > p.Retrying:
		return WindowHalted, fmt.Sprintf("%d failed, and maxFailures is %d.", p.Strikes, w.Spec.MaxFailures)
	case w.Control.Rollback.Made():
		return WindowRollingBack, ""
	case status.Rollout.Halt != "":
		return WindowHalted, status.Rollout.Halt
	case status.NeedsApproval && !w.Control.Approval.Made() || status.Rollout.NeedsApproval:
		return WindowPendingApproval, ""
	case !status.BeginTime.IsZero():
		return WindowRunning, ""
	default:
		return WindowPlanned, ""
	}
}
