// Package booking turns a wish for a window into a stored window, and revises stored ones.
//
// Each has two steps. The first asks the live clusters, outside any transaction. The second checks
// everything again under the rules as they then stand, and writes.
package booking

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/action/kinds"
	"github.com/drydock-k8s/drydock/internal/kube"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/forecaster"
	"github.com/drydock-k8s/drydock/store"
)

// Booker books windows. It is safe for concurrent use.
type Booker struct {
	forecaster *forecaster.Forecaster
	store      *store.Store
	clients    clients
	reviews    reviews
}

// New returns a Booker that keeps a client for each cluster it has asked.
func New(s *store.Store, f *forecaster.Forecaster, limits kube.Limits) *Booker {
	return &Booker{
		store: s, forecaster: f, clients: clients{limits: limits, byCluster: map[string]cachedClient{}},
	}
}

// Close drops the connections to clusters.
func (b *Booker) Close() { b.clients.keep(nil) }

// Options are what bookings and revisions have in common.
type Options struct {
	// Preflight also reads pods and budgets, which a preview needs.
	Preflight bool
	// Automatic is for a window that a schedule or a release books. It may have no permitted time, since
	// the rules may change before it is due, and its start may be long past, as a long occurrence's can be.
	Automatic bool
	// Allow, if set, may refuse a spec on account of who asks for it.
	Allow func(*maintenance.WindowSpec, *maintenance.Rules) error
}

// Result is a window as it was written.
type Result struct {
	Window   *maintenance.Window
	Warnings []string
}

// Booking is a window that is ready to be stored.
type Booking struct {
	id      string
	spec    maintenance.WindowSpec
	control maintenance.Control
	prepared
}

// prepared is what a booking and a revision have in common.
type prepared struct {
	options    Options
	survey     *survey
	forecaster *forecaster.Forecaster
}

// Prepare checks a spec and looks at its clusters. An empty ID is generated.
func (b *Booker) Prepare(
	ctx context.Context, id string, spec maintenance.WindowSpec, options Options,
) (*Booking, error) {
	now := store.Now()
	spec.Normalize(now)
	if id == "" {
		id = generateID(spec.StartTime)
	}
	err := maintenance.FirstError(maintenance.CheckID("windowId", id), spec.CheckEnd(now), spec.Check())
	if err != nil {
		return nil, err
	}
	err = maintenance.FirstError(spec.CheckStart(now), spec.CheckDeadline(now))
	if err != nil && !options.Automatic {
		return nil, err
	}
	rules, err := b.store.Rules(ctx)
	if err != nil {
		return nil, err
	}
	if err := options.check(&spec, rules, true); err != nil {
		return nil, err
	}
	survey, err := b.survey(ctx, &spec, rules, options.Preflight)
	return &Booking{id: id, spec: spec, prepared: prepared{options, survey, b.forecaster}}, err
}

// Store writes the window with its shares, tasks and events.
func (b *Booking) Store(ctx context.Context, w *store.Writer) (*Result, error) {
	rules, err := w.PinRules(ctx)
	if err != nil {
		return nil, err
	}
	if err := b.options.check(&b.spec, rules, true); err != nil {
		return nil, err
	}
	var warnings []string
	edit, err := w.Windows.Create(ctx, b.id, func(edit *store.Edit) (err error) {
		window := edit.Window
		window.Control = b.control
		window.Spec, window.Control.Creator = b.spec, cmp.Or(b.control.Creator, w.Actor())
		warnings, err = b.survey.place(ctx, w, edit, rules, nil)
		return err
	})
	if err != nil {
		return nil, err
	}
	unfit, err := b.survey.checkRestarts(edit.Window, rules)
	if err != nil {
		return nil, err
	}
	warnings = append(warnings, unfit...)
	message := "The window was booked for " + maintenance.Stamp(b.spec.StartTime) + "."
	w.Record(edit.Window.Event(maintenance.WindowCreated, message))
	w.Record(edit.Window.NewOverrides(nil)...)
	return b.survey.checkFit(ctx, w, Result{Window: edit.Window, Warnings: warnings}, rules, b.options.Automatic)
}

// check leaves the clusters alone where a revision does, since one of them may be gone by now.
func (o Options) check(spec *maintenance.WindowSpec, rules *maintenance.Rules, targets bool) error {
	if o.Allow != nil {
		if err := o.Allow(spec, rules); err != nil {
			return err
		}
	}
	if targets {
		err := maintenance.FirstError(rules.CheckClusters(&spec.Scope), rules.CheckSteps(spec), rules.CheckWaves(spec))
		if err != nil {
			return err
		}
		for _, step := range spec.AllSteps() {
			if err := kinds.CheckParameters(rules.Actions[step.Action], step.Parameters); err != nil {
				return err
			}
		}
	}
	return rules.CheckGates("gates", spec.Gates)
}

// generateID leads with the date, so that windows listed by name are roughly in order.
func generateID(start time.Time) string {
	return "w-" + start.UTC().Format("20060102") + "-" + strings.ToLower(rand.Text()[:8])
}
