package booking

import (
	"context"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

// Change derives a new spec from a window, which it must not alter. It is called once to find the
// clusters to look at, and again on the locked window.
type Change func(*maintenance.Window) (maintenance.WindowSpec, error)

// Revision is an edit that is ready to be stored.
type Revision struct {
	id     string
	change Change
	prepared
}

// PrepareRevision checks an edit, and looks at the clusters if it changes what the window targets, or when.
func (b *Booker) PrepareRevision(ctx context.Context, id string, change Change, options Options) (*Revision, error) {
	detail, err := b.store.Windows.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	rules, err := b.store.Rules(ctx)
	if err != nil {
		return nil, err
	}
	r := &Revision{id: id, change: change, prepared: prepared{options, &survey{}, b.forecaster}}
	changed, _, err := r.apply(detail.Window, rules, "")
	if err == nil && (moves(changed) || options.Preflight && !detail.Window.Begun()) {
		r.survey, err = b.survey(ctx, &detail.Window.Spec, rules, options.Preflight)
	}
	return r, err
}

// Store writes the edit. Clusters that it adds get a share; the scheduler resolves the nodes of the
// others again, and finishes the shares that are no longer targeted.
func (r *Revision) Store(ctx context.Context, w *store.Writer) (*Result, error) {
	rules, err := w.PinRules(ctx)
	if err != nil {
		return nil, err
	}
	result, moved := &Result{}, false
	edit, err := w.Windows.Edit(ctx, r.id, func(edit *store.Edit) error {
		before := edit.Window.Spec
		changed, events, err := r.apply(edit.Window, rules, w.Actor())
		if err != nil {
			return err
		}
		w.Record(events...)
		if edit.Window.Control.Proposal != nil {
			result.Warnings = []string{
				"The edit waits for another operator to :approve it, as unapprovedChanges shows. " +
					"Until then work goes on as it was; :pause holds it.",
			}
		}
		if moved = moves(changed); changed.Retargets() {
			result.Warnings, err = r.survey.place(ctx, w, edit, rules, &before.Scope)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if result.Window = edit.Window; !moved {
		return result, nil
	}
	return r.survey.checkFit(ctx, w, *result, rules, false)
}

// moves reports whether a revision can change whether the window fits, or what it overlaps.
func moves(changed maintenance.Revision) bool {
	return changed.Retargets() || slices.ContainsFunc(changed, func(field string) bool {
		return slices.Contains([]string{"startTime", "endTime", "deadline", "overrideBefore", "extraSlots"}, field)
	})
}

func (r *Revision) apply(
	window *maintenance.Window, rules *maintenance.Rules, actor string,
) (maintenance.Revision, []maintenance.Event, error) {
	// Whoever could not have booked the window as it stands may not edit it either.
	if r.options.Allow != nil {
		if err := r.options.Allow(&window.Spec, rules); err != nil {
			return nil, nil, err
		}
	}
	spec, err := r.change(window.AsProposed())
	if err != nil {
		return nil, nil, err
	}
	now := store.Now()
	spec.Normalize(spec.StartTime)
	changed, events, err := window.Revise(spec, actor, now)
	if err != nil || len(events) == 0 {
		return nil, nil, err
	}
	return changed, events, r.options.check(&spec, rules, changed.Retargets())
}
