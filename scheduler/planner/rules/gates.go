package rules

import (
	"maps"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// Gates reads gates for the pass's windows.
type Gates struct {
	*pass.Pass
}

// Open checks the gates of the window and of the policies that bind the unit, by readings that were asked for no
// earlier than since. A gate that is only being read is not open, and has no blocker.
func (g *Gates) Open(u pass.Unit, since time.Time) (open bool, blockers []*maintenance.Blocker) {
	w, ids := u[0].Window, g.binding(u)
	// A reading has to outlast the slowest of the others, or two slow gates would never be fresh together.
	life := pass.ReadingLife
	for _, id := range ids {
		if gate := g.Rules.Gates[id]; gate != nil && len(ids) > 1 {
			outcome := g.Outcome(effect.ReadGate{Gate: gate, Window: w.Window})
			life = max(life, pass.ReadingLife+outcome.End.Sub(outcome.Start))
		}
	}
	open = true
	for _, id := range slices.Compact(ids) {
		passed, why := g.read(w, id, since, life)
		if open = open && passed; why != "" {
			blockers = append(blockers, g.Blocker(maintenance.GateClosed, "gates/"+id, "Gate %s %s", id, why))
		}
	}
	return open, blockers
}

// binding lists the unit's gates, sorted.
func (g *Gates) binding(u pass.Unit) []string {
	w := u[0].Window
	ids := slices.Clone(w.Spec.Gates)
	if !w.Undoing {
		// A wave's gates judge the change, so they do not block its rollback.
		ids = append(ids, w.Wave().Gates...)
	}
	for _, policy := range g.Policies {
		if len(policy.Gates) > 0 && u.Any(policy.Binds) {
			ids = append(ids, policy.Gates...)
		}
	}
	if u[0].Stage == maintenance.Checking || w.Undoing {
		// A ticket permits a change. It says nothing of a node's health, and is often closed before a rollback.
		ids = slices.DeleteFunc(ids, func(id string) bool {
			return g.Rules.Gates[id] != nil && g.Rules.Gates[id].ServiceNow != nil
		})
	}
	slices.Sort(ids)
	return ids
}

func (g *Gates) read(w *pass.Window, id string, since time.Time, life time.Duration) (open bool, why string) {
	gate := g.Rules.Gates[id]
	if gate == nil {
		return false, "does not exist. Create it, or take it off the window or policy."
	}
	reading := effect.ReadGate{Gate: gate, Window: w.Window}
	switch outcome := g.Outcome(reading); {
	case outcome.Effect == nil:
	case outcome.Error != "":
		g.readAgain(reading)
		return false, "is closed: " + outcome.Error + ". Work goes on once it opens."
	case outcome.End.Sub(outcome.OpenSince) < gate.OpenFor:
		g.readAgain(reading)
		until := outcome.OpenSince.Add(gate.OpenFor)
		return false, "is open, and has to stay so until " + maintenance.Stamp(until) + "."
	case !outcome.Start.Before(since) && g.Now.Sub(outcome.End) < life:
		return true, ""
	}
	g.Ask(reading)
	return false, ""
}

// readAgain asks for the next reading once the gate's interval has passed, and reports whether it has.
func (g *Gates) readAgain(reading effect.ReadGate) bool {
	due := g.Reached(g.Outcome(reading).End.Add(reading.Interval()))
	if due {
		g.Ask(reading)
	}
	return due
}

// Watch keeps reading the gates that have to stay open for a while, so that the wait is served once and not again
// before every step.
func (g *Gates) Watch(w *pass.Window) {
	if len(g.Rules.Gates) == 0 {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(g.Rules.Gates)) {
		reading := effect.ReadGate{Gate: g.Rules.Gates[id], Window: w.Window}
		if reading.Gate.OpenFor > 0 && g.Outcome(reading).Effect != nil {
			g.readAgain(reading)
		}
	}
}

// Soak reads a wave's gate through the soak, and once more at its end. One closed reading fails the soak.
func (g *Gates) Soak(w *pass.Window, id string, since time.Time, soaking bool) (open bool) {
	gate := g.Rules.Gates[id]
	if gate == nil {
		w.Share.GateFailure = maintenance.GateFailure{Time: g.Now, Message: "Gate " + id + " does not exist."}
		return false
	}
	reading := effect.ReadGate{Gate: gate, Window: w.Window}
	switch outcome := g.Outcome(reading); {
	case outcome.Error != "" && !outcome.Start.Before(w.Status.Rollout.SoakSince):
		w.Share.GateFailure = maintenance.GateFailure{
			Time: g.Now, Message: "Gate " + id + " closed in cluster " + g.Cluster.ID + ": " + outcome.Error + ".",
		}
	case outcome.Start.Before(since):
		g.Ask(reading)
	default:
		return !soaking || !g.readAgain(reading)
	}
	return false
}
