package booking

import (
	"context"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

// Publish stores a release in its channel, where RunChannels takes it up.
func Publish(ctx context.Context, w *store.Writer, r *maintenance.Release) error {
	r.State, r.Message = maintenance.ReleaseWaiting, "Its subscribers are about to be read."
	w.Record(r.Event("published", "Version "+r.Spec.Version+" was published to "+r.Channel+"."))
	return w.Releases.Create(ctx, r)
}

// Promote hands a release to the next channel on a person's word. Its own windows go on. The
// transaction must have locked the rules.
func Promote(ctx context.Context, w *store.Writer, rules *maintenance.Rules, r *maintenance.Release) error {
	next := rules.Channels[r.Channel].Next
	switch {
	case !slices.Contains(maintenance.LiveReleases, r.State):
		return maintenance.Refuse(maintenance.WrongState, "WRONG_RELEASE_STATE",
			"%s is %s, and can no longer be promoted", r.Name(), r.State)
	case r.To != "":
		return nil
	case next == "":
		return maintenance.Refuse(maintenance.WrongState, "NO_NEXT_CHANNEL",
			"channels/%s has no next channel to promote to", r.Channel)
	}
	w.Record(r.Event("overridden", "It was promoted to "+next+" by hand. Until then: "+r.Message))
	if err := publishInNext(ctx, w, r, next); err != nil {
		return err
	}
	failed := slices.ContainsFunc(r.Windows, func(booked maintenance.ReleaseWindow) bool {
		return booked.State != maintenance.WindowSucceeded
	})
	if r.State == maintenance.ReleaseHalted && !failed {
		w.Record(r.Become(maintenance.ReleasePromoted, "It was promoted to "+next+".")...)
	}
	return w.Releases.Update(ctx, r)
}

// publishInNext publishes the release in the next channel, unless someone has done just that.
func publishInNext(ctx context.Context, w *store.Writer, r *maintenance.Release, next string) error {
	successor := &maintenance.Release{
		Channel: next, ID: r.ID, Spec: r.Spec, From: append(slices.Clone(r.From), r.Channel),
	}
	r.To = next
	twin, err := w.Releases.Get(ctx, successor.Name())
	switch refusal := refusalIn(err); {
	case refusal != nil:
		return Publish(ctx, w, successor)
	case err == nil && (twin.Spec.Version != r.Spec.Version || twin.Spec.Component != r.Spec.Component):
		return maintenance.Refuse(maintenance.AlreadyExists, "ALREADY_EXISTS",
			"%s exists with another version; publish this one there under a new ID", twin.Name())
	case err == nil && twin.State == maintenance.ReleaseWithdrawn:
		return maintenance.Refuse(maintenance.WrongState, "WRONG_RELEASE_STATE",
			"%s has been withdrawn; to have it there after all, publish it under a new ID", twin.Name())
	default:
		return err
	}
}

// Withdraw ends a release, and its copies in the channels that it was promoted to. The transaction
// must have locked the rules.
func Withdraw(ctx context.Context, w *store.Writer, withdrawn *maintenance.Release) error {
	all, err := w.Releases.InStates(ctx, maintenance.ReleaseStates)
	if err != nil {
		return err
	}
	for _, r := range all {
		if r.Name() == withdrawn.Name() {
			r = withdrawn
		} else if !r.PromotedFrom(withdrawn) {
			continue
		}
		if r.State == maintenance.ReleaseWithdrawn {
			continue
		}
		if err := withdraw(ctx, w, r); err != nil {
			return err
		}
		if err := restore(ctx, w, r, all); err != nil {
			return err
		}
	}
	return nil
}

func withdraw(ctx context.Context, w *store.Writer, r *maintenance.Release) error {
	windows, err := windowsOf(ctx, w.Windows.Peek, r)
	if err != nil {
		return err
	}
	for id := range windows {
		_, err := w.Windows.Edit(ctx, id, func(edit *store.Edit) error {
			if !edit.Window.EndsWithItsRelease() {
				return nil
			}
			return edit.Window.Cancel()
		})
		if err != nil {
			return err
		}
	}
	w.Record(r.Become(maintenance.ReleaseWithdrawn, w.Actor()+" withdrew it. Nodes that have it keep it.")...)
	return w.Releases.Update(ctx, r)
}

// restore makes the release before a withdrawn one current again.
func restore(ctx context.Context, w *store.Writer, withdrawn *maintenance.Release, all []*maintenance.Release) error {
	r := withdrawn.Displaced(all)
	if r == nil {
		return nil
	}
	w.Record(r.Become(maintenance.ReleaseWaiting, "It is current again, since "+withdrawn.Name()+" was withdrawn.")...)
	return w.Releases.Update(ctx, r)
}
