package web

import (
	"cmp"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

const (
	activeWindows = "state = PENDING_APPROVAL OR state = RUNNING OR state = PAUSED OR state = HALTED OR " +
		"state = CANCELLING OR state = ROLLING_BACK"
	manualTasks = `action = "manual"`
	// heldTasks begins with the term that has an index, so that history costs nothing.
	heldTasks    = "holdsNode = true AND (state = FAILED OR " + manualTasks + ")"
	itemsInInbox = 100
)

// inbox is what needs a person.
type inbox struct {
	// windows are all that are under way or wait for approval.
	windows                  []*v1.Window
	approvals, halted, unfit []*v1.Window
	manual, failed           []*v1.Task
}

func (i *inbox) size() int {
	if i == nil {
		return 0
	}
	return len(i.approvals) + len(i.halted) + len(i.unfit) + len(i.manual) + len(i.failed)
}

func (v *visit) readInbox() (*inbox, error) {
	windows, err := v.api.allWindows(v.ctx, activeWindows)
	if err != nil {
		return nil, err
	}
	tasks, err := v.api.allTasks(v.ctx, "windows/-", heldTasks)
	if err != nil {
		return nil, err
	}
	unfit, err := v.api.windows.ListWindows(v.ctx, &v1.ListWindowsRequest{
		UnfitOnly: true, OrderBy: "startTime", PageSize: largestPage,
	})
	if err != nil {
		return nil, err
	}
	i := &inbox{windows: windows, unfit: slices.DeleteFunc(unfit.GetWindows(), goesOnNextTime)}
	for _, w := range windows {
		if w.GetAwaitsApproval() {
			i.approvals = append(i.approvals, w)
		}
		if w.GetState() == v1.Window_HALTED {
			i.halted = append(i.halted, w)
		}
		// A task that waits for its successor to be made holds no node yet.
		strategy := w.GetStrategy()
		provision := cmp.Or(strategy.GetSurge().GetProvision(), strategy.GetBlueGreen().GetProvision())
		if maintenance.WaitsForPerson(provision) {
			more, err := v.api.allTasks(v.ctx, w.GetName(), "holdsNode = false AND "+manualTasks)
			if err != nil {
				return nil, err
			}
			tasks = append(tasks, more...)
		}
	}
	for _, t := range tasks {
		if maintenance.WaitsForPerson(t.GetAction()) {
			i.manual = append(i.manual, t)
		} else {
			i.failed = append(i.failed, t)
		}
	}
	return i, nil
}

// goesOnNextTime reports whether a schedule's window merely has more nodes than one occurrence can take.
func goesOnNextTime(w *v1.Window) bool {
	return w.GetSchedule() != "" && !slices.ContainsFunc(w.GetForecast().GetUnfit(), func(u *v1.Forecast_Unfit) bool {
		return maintenance.Reason(u.GetReason()) != maintenance.NotEnoughTime
	})
}

func inboxPage(v *visit) (_ page, err error) {
	if v.inbox, err = v.readInbox(); err != nil {
		return page{}, err
	}
	windows := map[string]*v1.Window{}
	for _, w := range v.inbox.windows {
		windows[w.GetName()] = w
	}
	var groups [2][]ownedTask
	for i, tasks := range [][]*v1.Task{v.inbox.failed, v.inbox.manual} {
		for _, t := range tasks[:min(len(tasks), itemsInInbox)] {
			// A failed node is held even after its window has ended.
			if name := windowOf(t); windows[name] == nil {
				if windows[name], err = v.api.windows.GetWindow(v.ctx, &v1.GetWindowRequest{Name: name}); err != nil {
					return page{}, err
				}
			}
			groups[i] = append(groups[i], ownedTask{t, windows[windowOf(t)]})
		}
	}
	return page{title: "Inbox", section: "Inbox", live: true, body: inboxView(v, groups[0], groups[1])}, nil
}

// waysForward are the verbs that the inbox offers for a window.
func waysForward() []verb[*v1.Window] {
	return slices.DeleteFunc(slices.Clone(windowVerbs), func(b verb[*v1.Window]) bool { return b.style != "primary" })
}
