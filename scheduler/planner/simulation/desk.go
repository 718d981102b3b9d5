package simulation

import (
	"slices"
	"strconv"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// pollInterval is longer than booking's, since nothing but the cost of a history depends on it.
const pollInterval = 4 * time.Second

// desk stands for booking's part in releases. The real one decides outside a transaction and writes
// only if nothing has changed meanwhile, so here each step is taken at once.
type desk struct {
	*world
	// releases are oldest first.
	releases []*maintenance.Release
	// next is the decision under test.
	next    func(*maintenance.Release, *maintenance.ReleaseView) maintenance.ReleaseStep
	polling bool
}

// poll goes on until the storm is over, no window is open and no release has moved.
func (d *desk) poll() {
	d.polling = d.now.Sub(epoch) <= storm || slices.ContainsFunc(d.store.records, (*record).open)
	for _, r := range slices.Clone(d.releases) {
		if live(r) && d.advance(r) {
			d.polling = true
		}
	}
	if d.polling {
		d.after(pollInterval, d.poll)
	}
}

func (d *desk) advance(r *maintenance.Release) (moved bool) {
	view := &maintenance.ReleaseView{
		Rules: d.store.rules, Windows: map[string]*maintenance.Window{}, Seen: map[string]*maintenance.Sighting{},
	}
	for _, other := range d.releases {
		if live(other) {
			view.Live = append(view.Live, other)
		}
		for _, booked := range other.Windows {
			if window := d.store.find(booked.ID).window; other == r {
				view.Windows[booked.ID] = window
			} else if r.Outlasts(other, &booked) && !window.State.Final() {
				view.Ending = append(view.Ending, window.Name())
			}
		}
	}
	step := d.next(r, view)
	if step.Read != nil {
		for _, id := range step.Read {
			view.Seen[id] = d.cluster(id).sight()
		}
		step = d.next(r, view)
	}
	if step.Promote {
		last := &r.Windows[len(r.Windows)-1]
		last.Soaks = view.Windows[last.ID].LastWaveWorked(d.store.find(last.ID).shares)
		step = d.next(r, view)
	}
	switch {
	case step.Book != nil:
		step = d.book(r, step, view)
	case step.Promote:
		d.checker.see(promoted{r})
		d.handOn(r)
	}
	events := r.Become(step.State, step.Message)
	d.store.record(events)
	return len(events) > 0 || step.State == maintenance.ReleaseRollingOut
}

func (d *desk) book(
	r *maintenance.Release, step maintenance.ReleaseStep, view *maintenance.ReleaseView,
) maintenance.ReleaseStep {
	id := r.Channel + "-" + r.ID + "-" + strconv.Itoa(len(r.Windows)+1)
	if err := d.store.book(id, *step.Book); err != nil {
		return r.GiveWay(view.Live, maintenance.ReleaseStep{
			State: maintenance.ReleaseWaiting, Message: "Its window was refused: " + err.Error(),
		})
	}
	d.say("%s is booked: %s", id, asJSON{step.Book})
	return r.Add(step.Booked, d.store.find(id).window)
}

func (d *desk) publish(r *maintenance.Release) {
	r.State, r.Message, r.CreateTime = maintenance.ReleaseWaiting, "Its subscribers are about to be read.", d.now
	d.releases = append(d.releases, r)
	d.say("%s is published: %s", r.Name(), asJSON{r.Spec})
}

func (d *desk) handOn(r *maintenance.Release) {
	r.To = d.store.rules.Channels[r.Channel].Next
	d.publish(&maintenance.Release{Channel: r.To, ID: r.ID, Spec: r.Spec, From: []string{r.Channel}})
}

func (d *desk) promote(r *maintenance.Release) {
	if live(r) && r.To == "" && d.store.rules.Channels[r.Channel].Next != "" {
		d.say("%s is promoted by hand", r.Name())
		d.handOn(r)
	}
}

func (d *desk) withdraw(withdrawn *maintenance.Release) {
	for _, r := range d.releases {
		if r != withdrawn && !r.PromotedFrom(withdrawn) || r.State == maintenance.ReleaseWithdrawn {
			continue
		}
		for _, booked := range r.Windows {
			if record := d.store.find(booked.ID); record.window.EndsWithItsRelease() {
				d.cancel(record)
			}
		}
		d.store.record(r.Become(maintenance.ReleaseWithdrawn, "It was withdrawn."))
		if earlier := r.Displaced(d.releases); earlier != nil {
			d.store.record(earlier.Become(maintenance.ReleaseWaiting, "It is current again."))
		}
	}
}

// releaseOf returns the release that booked a window, or nil.
func (d *desk) releaseOf(w *maintenance.Window) *maintenance.Release {
	for _, r := range d.releases {
		if slices.ContainsFunc(r.Windows, func(booked maintenance.ReleaseWindow) bool { return booked.ID == w.ID }) {
			return r
		}
	}
	return nil
}
