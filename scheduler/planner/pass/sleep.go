package pass

import "time"

// sleepLength is how long a sleeping window may go without a look at the cluster. It cannot start meanwhile, so
// only its tasks and its blockers can be that much out of date.
const sleepLength = time.Second

// Sleep lets passes leave out the windows that cannot start whatever the others do, such as those that are booked for
// later, or that an exclusion blocks. A plan returns it, and the next snapshot brings it back.
// Losing it costs only time.
type Sleep struct {
	// Windows has the revision of each sleeping window, by its UID. One that is written to wakes.
	Windows map[string]int64
	// All wake at Until, or when the rules are no longer those of RulesRevision.
	Until         time.Time
	RulesRevision int64
	// Probe is their part of Interest.Probe.
	Probe bool
}

// addWindows leaves those that sleep out of Windows. Their tasks are still on their nodes, which show them as planned.
func (p *Pass) addWindows() {
	sleeping := len(p.Sleep.Windows) > 0 && p.Sleep.RulesRevision == p.Rules.Revision && !p.Reached(p.Sleep.Until)
	for _, work := range p.Work {
		w := p.newWindow(work)
		if revision, listed := p.Sleep.Windows[w.UID]; sleeping && listed && revision == work.Revision {
			p.Result.Sleep, p.Result.Interest.Probe = p.Sleep, p.Sleep.Probe
		} else {
			w.Index, p.Windows = len(p.Windows), append(p.Windows, w)
		}
	}
}

// PutToSleep lets the next passes leave out those of the unchanged windows that cannot start. It takes a pass that
// has looked at every window.
func (p *Pass) PutToSleep(unchanged []*Window) {
	if len(p.Windows) < len(p.Work) || len(unchanged) == 0 {
		return
	}
	sleep := Sleep{
		Windows: make(map[string]int64, len(unchanged)), Until: p.Now.Add(sleepLength),
		RulesRevision: p.Rules.Revision, Probe: p.Result.Interest.Probe,
	}
	if wake := p.Result.Wake; !wake.IsZero() && wake.Before(sleep.Until) {
		sleep.Until = wake
	}
	for _, w := range unchanged {
		if w.Resolved && !w.BegunHere() && !w.Contends && !w.Has((*Task).Started) {
			sleep.Windows[w.UID] = w.Stored.Revision
		}
	}
	p.Result.Sleep = sleep
}
