package simulation

import (
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const operator = "operator"

// verbs are the requests that people make of windows and tasks.
var verbs = feature{
	disturb: func(c *cluster) {
		if len(c.store.records) == 0 {
			return
		}
		w := c.world
		r := pick(w, w.store.records...)
		if w.chance(0.4) {
			pick(w, w.cancel, w.pause, w.resume, w.resume, w.approve, w.startNow, w.reschedule)(r)
			return
		}
		for _, task := range r.allTasks() {
			switch {
			case task.State() == maintenance.TaskFailed && w.chance(0.7):
				pick(w, w.retry, w.retry, w.release)(task)
			case task.Run.Pending() && task.Run.Action == maintenance.ActionManual:
				w.complete(task, maintenance.Completion{Error: pick(w, "", "", "the disk is dead")})
			case w.chance(0.1):
				pick(w, w.skip, w.release)(task)
			}
		}
	},
	attend: func(w *world, r *record) {
		if r.blockedBy(maintenance.WindowIsPaused, maintenance.WindowIsHalted) {
			w.resume(r)
		}
		if r.blockedBy(maintenance.ApprovalRequired) || r.window.Control.Proposal != nil {
			w.approve(r)
		}
		for _, task := range r.allTasks() {
			switch {
			case task.Stage == maintenance.Stuck && task.Attempt < 3 && !r.window.Spec.Ended(w.now):
				pick(w, w.retry, w.release)(task)
			case task.Stage == maintenance.Stuck:
				w.release(task)
			case task.Run.Pending() && task.Run.Action == maintenance.ActionManual:
				w.complete(task, maintenance.Completion{Run: task.Run.Number})
			}
		}
	},
}

// ask is one request to the API. A refusal stores nothing.
func (w *world) ask(r *record, what string, change func(*edit) ([]maintenance.Event, error)) {
	e := r.edit()
	events, err := change(e)
	if err != nil {
		w.say("%s is refused: %v", what, err)
		return
	}
	w.detail("%s is acknowledged", what)
	w.store.record(events)
	w.store.save(e, "")
}

func (w *world) cancel(r *record) {
	w.ask(r, "cancel "+r.window.ID, func(e *edit) ([]maintenance.Event, error) { return nil, e.window.Cancel() })
}

func (w *world) pause(r *record) {
	w.ask(r, "pause "+r.window.ID, func(e *edit) ([]maintenance.Event, error) { return nil, e.window.Pause() })
}

func (w *world) resume(r *record) {
	w.ask(r, "resume "+r.window.ID, func(e *edit) ([]maintenance.Event, error) {
		var struck []*maintenance.Task
		for _, task := range r.allTasks() {
			if task.Strike {
				struck = append(struck, e.task(task))
			}
		}
		return e.window.Resume(struck, w.now)
	})
}

func (w *world) approve(r *record) {
	w.ask(r, "approve "+r.window.ID, func(e *edit) ([]maintenance.Event, error) {
		return e.window.Approve("approver", w.now)
	})
}

func (w *world) startNow(r *record) {
	w.ask(r, "start "+r.window.ID, func(e *edit) ([]maintenance.Event, error) {
		return e.window.StartNow(operator, w.now)
	})
}

func (w *world) reschedule(r *record) {
	w.revise(r, func(spec *maintenance.WindowSpec) {
		spec.StartTime, spec.EndTime = w.now.Add(w.upTo(time.Minute)), time.Time{}
	})
}

func (w *world) revise(r *record, change func(*maintenance.WindowSpec)) {
	w.ask(r, "edit "+r.window.ID, func(e *edit) ([]maintenance.Event, error) {
		spec := e.window.Spec
		change(&spec)
		_, events, err := e.window.Revise(spec, operator, w.now)
		return events, err
	})
}

// askOf is a request about a task, as it is stored by now.
func (w *world) askOf(
	task *maintenance.Task, verb string,
	change func(*maintenance.Window, *maintenance.Task) ([]maintenance.Event, error),
) {
	r := w.store.find(task.Window)
	w.ask(r, verb+" "+task.Window+" "+task.ID, func(e *edit) ([]maintenance.Event, error) {
		return change(e.window, e.task(r.task(task.Cluster, task.ID)))
	})
}

func (w *world) retry(task *maintenance.Task) {
	w.askOf(task, "retry", func(window *maintenance.Window, t *maintenance.Task) ([]maintenance.Event, error) {
		return window.RetryTask(t, w.now)
	})
}

func (w *world) release(task *maintenance.Task) {
	w.askOf(task, "release", func(window *maintenance.Window, t *maintenance.Task) ([]maintenance.Event, error) {
		return window.ReleaseTask(t, operator, w.now)
	})
}

func (w *world) skip(task *maintenance.Task) {
	w.askOf(task, "skip", func(window *maintenance.Window, t *maintenance.Task) ([]maintenance.Event, error) {
		return window.SkipTask(t, operator)
	})
}

func (w *world) complete(task *maintenance.Task, completion maintenance.Completion) {
	w.askOf(task, "complete", func(window *maintenance.Window, t *maintenance.Task) ([]maintenance.Event, error) {
		return window.CompleteTask(t, completion)
	})
}
