package booking

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

// releaseRetry spaces out the readings of subscribers that block a release.
const releaseRetry = 15 * time.Second

// releaseRun is one look at a release. It decides outside any transaction, and writes only if there
// is news and neither the release nor the rules have changed meanwhile.
type releaseRun struct {
	*Booker
	stored *maintenance.Release
	view   maintenance.ReleaseView
}

func (b *Booker) advanceRelease(
	ctx context.Context, rules *maintenance.Rules, live []*maintenance.Release, stored *maintenance.Release,
) (err error) {
	run := &releaseRun{Booker: b, stored: stored, view: maintenance.ReleaseView{Rules: rules, Live: live}}
	if run.view.Windows, err = windowsOf(ctx, b.store.Windows.Peek, stored); err != nil {
		return err
	}
	r := run.draft()
	step := r.Next(&run.view)
	if step.Read != nil {
		if stored.RetryRules == rules.Revision && store.Now().Before(stored.Retry) {
			return nil
		}
		if run.view.Ending, err = b.outlasted(ctx, r); err != nil {
			return err
		}
		if len(run.view.Ending) > 0 {
			return run.take(ctx, r, r.Next(&run.view))
		}
		if run.view.Seen, err = b.readAllVersions(ctx, step.Read); err != nil {
			return err
		}
		if step = r.Next(&run.view); step.State == maintenance.ReleaseWaiting {
			r.Retry, r.RetryRules = store.Now().Add(releaseRetry), rules.Revision
		}
	}
	if step.Promote {
		if step, err = run.confirmSoak(ctx, r, step); err != nil {
			return err
		}
	}
	err = run.take(ctx, r, step)
	if refusal := refusalIn(err); refusal != nil {
		return run.refused(ctx, step, refusal)
	}
	return err
}

// outlasted names the open windows that a release outlasts.
func (b *Booker) outlasted(ctx context.Context, r *maintenance.Release) (names []string, err error) {
	withdrawn, err := b.store.Releases.InStates(ctx, []maintenance.ReleaseState{maintenance.ReleaseWithdrawn})
	if err != nil {
		return nil, err
	}
	for _, other := range withdrawn {
		other.Windows = slices.DeleteFunc(other.Windows, func(booked maintenance.ReleaseWindow) bool {
			return !r.Outlasts(other, &booked)
		})
		windows, err := windowsOf(ctx, b.store.Windows.Peek, other)
		if err != nil {
			return nil, err
		}
		for _, window := range windows {
			if !window.State.Final() {
				names = append(names, window.Name())
			}
		}
	}
	slices.Sort(names)
	return names, nil
}

// confirmSoak reads the last window's shares, which are too costly to read on every look.
func (run *releaseRun) confirmSoak(
	ctx context.Context, r *maintenance.Release, promotion maintenance.ReleaseStep,
) (maintenance.ReleaseStep, error) {
	last := &r.Windows[len(r.Windows)-1]
	if run.view.Windows[last.ID] == nil {
		return promotion, nil
	}
	detail, err := run.store.Windows.Get(ctx, last.ID)
	if err != nil {
		return promotion, err
	}
	last.Soaks = detail.Window.LastWaveWorked(detail.Shares)
	return r.Next(&run.view), nil
}

// draft copies the release, which other releases' runs read at the same time.
func (run *releaseRun) draft() *maintenance.Release {
	r := *run.stored
	r.Windows, r.Served, r.Upgraded = slices.Clone(r.Windows), slices.Clone(r.Served), slices.Clone(r.Upgraded)
	return &r
}

// refused notes why a step could not be taken, or gives way to a later release.
func (run *releaseRun) refused(
	ctx context.Context, refusedStep maintenance.ReleaseStep, refusal *maintenance.Error,
) error {
	r := run.draft()
	step := maintenance.ReleaseStep{
		State: maintenance.ReleaseHalted, Message: "It cannot be promoted: " + refusal.Message + ".",
	}
	if !refusedStep.Promote {
		step = maintenance.ReleaseStep{
			State: maintenance.ReleaseWaiting, Message: "Its window was refused: " + refusal.Message + ".",
		}
		r.Retry, r.RetryRules = store.Now().Add(releaseRetry), run.view.Rules.Revision
	}
	return run.take(ctx, r, r.GiveWay(run.view.Live, step))
}

func (run *releaseRun) take(ctx context.Context, r *maintenance.Release, step maintenance.ReleaseStep) (err error) {
	var booking *Booking
	if step.Book != nil {
		if booking, err = run.Prepare(ctx, releaseWindowID(r), *step.Book, Options{Automatic: true}); err != nil {
			return err
		}
		booking.control = r.Control(step.Book)
	}
	moved := run.moveDeadline(r)
	if booking == nil && !step.Promote && step.State == r.State && step.Message == r.Message &&
		len(maintenance.ChangedFields(run.stored, r)) == 0 {
		return nil
	}
	return run.writeUnder(ctx, run.view.Rules, func(w *store.Writer) error {
		if unchanged, err := w.Releases.Lock(ctx, r); err != nil || !unchanged {
			return err
		}
		var err error
		switch {
		case booking != nil:
			var result *Result
			if result, err = booking.Store(ctx, w); err == nil {
				step = r.Add(step.Booked, result.Window)
			}
		case step.Promote:
			err = publishInNext(ctx, w, r, run.view.Rules.Channels[r.Channel].Next)
		case moved != nil:
			err = setDeadline(ctx, w, moved)
		}
		if err != nil {
			return err
		}
		w.Record(r.Become(step.State, step.Message)...)
		return w.Releases.Update(ctx, r)
	})
}

// moveDeadline returns the open window whose end of support has changed since it was booked, if any.
func (run *releaseRun) moveDeadline(r *maintenance.Release) *maintenance.ReleaseWindow {
	for i := range r.Windows {
		booked := &r.Windows[i]
		if booked.State.Final() || run.view.Windows[booked.ID] == nil {
			continue
		}
		deadline := run.view.Rules.Channels[r.Channel].DeadlineFor(&r.Spec, booked.From)
		if deadline.Compare(booked.Deadline) != 0 {
			booked.Deadline = deadline
			return booked
		}
	}
	return nil
}

func setDeadline(ctx context.Context, w *store.Writer, booked *maintenance.ReleaseWindow) error {
	_, err := w.Windows.Edit(ctx, booked.ID, func(edit *store.Edit) error {
		window := edit.Window
		before := window.Spec
		window.Spec.Deadline, window.Spec.OverrideBefore = booked.Deadline.Time, booked.Deadline.OverrideBefore
		window.Control.Approval, window.Control.Proposal = maintenance.Decision{}, nil
		const message = "The window's deadline follows a change to its channel's endOfSupport."
		changes := maintenance.FieldChanges(&before, &window.Spec)
		w.Record(window.Event(maintenance.WindowUpdated, message).Edited(changes))
		w.Record(window.NewOverrides(before.Overrides())...)
		return nil
	})
	return err
}

// windowsOf leaves out a window that has been deleted, even if another has taken its ID.
func windowsOf(
	ctx context.Context, peek func(context.Context, string) (*maintenance.Window, error), r *maintenance.Release,
) (map[string]*maintenance.Window, error) {
	windows := map[string]*maintenance.Window{}
	for _, booked := range r.Windows {
		window, err := peek(ctx, booked.ID)
		if err != nil {
			return nil, err
		}
		if window != nil && window.UID == booked.UID {
			windows[booked.ID] = window
		}
	}
	return windows, nil
}

// releaseWindowID ends at random, so that no window of someone else's can be in its way.
func releaseWindowID(r *maintenance.Release) string {
	id, suffix := r.Channel+"-"+r.ID, "-"+strings.ToLower(rand.Text()[:6])
	return id[:min(len(id), maintenance.MaxIDLength-len(suffix))] + suffix
}
