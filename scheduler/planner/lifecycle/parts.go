package lifecycle

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// A group that spans clusters has a part in each, with a scheduler of its own. The parts wait for each other before
// they start, before they announce the action, before they run it, and before they verify. Each says in its share how
// far it is. A plan is stored only if no other part has said anything new since, so of a part that gives its nodes back
// and one that starts the action, the later always knows of the earlier.

const (
	// A part that is ready says so anew each readyPeriod, and is no longer believed after readyLife: its scheduler may
	// have died.
	readyPeriod = 10 * time.Second
	readyLife   = 3 * readyPeriod
)

var awaited = map[maintenance.Footing]string{
	maintenance.PartWilling: "cannot start. Clear their blockers, or :retry or :skip their tasks.",
	maintenance.PartDrained: "are not drained, or wait at a gate. Clear their blockers, or :skip their tasks.",
	maintenance.PartReady:   "have yet to pass their last check.",
	maintenance.PartActed:   "have yet to finish their action. If it waits for a person, :complete it.",
}

// otherParts returns those of the other clusters that match.
func (d *Driver) otherParts(w *pass.Window, match func(maintenance.Footing) bool) (clusters []string) {
	for _, part := range w.Status.Rollout.Parts {
		if part.Footing == maintenance.PartReady &&
			(part.RulesRevision != d.Rules.Revision || d.Reached(part.Time.Add(readyLife))) {
			part.Footing = maintenance.PartDrained
		}
		if part.Cluster != d.Cluster.ID && match(part.Footing) {
			clusters = append(clusters, part.Cluster)
		}
	}
	return clusters
}

// abreast notes that the unit has come so far, and reports whether the group's other parts have too.
func (d *Driver) abreast(u pass.Unit, footing maintenance.Footing) bool {
	w := u[0].Window
	if !w.Spec.SpansClusters() || !u[0].OnNode() {
		return true
	}
	w.Footing = footing
	behind := d.otherParts(w, func(f maintenance.Footing) bool {
		return !f.AtLeast(footing) && (footing != maintenance.PartActed || !f.Stopped())
	})
	if len(behind) == 0 {
		return true
	}
	blocker := d.Blocker(maintenance.WaitingForGroup, w.Name(), "The nodes go together, and those in %s %s",
		maintenance.Some(behind), awaited[footing])
	if u[0].Waiting() {
		w.Block(blocker)
	} else {
		u.Block(blocker)
	}
	return false
}

// fellBehind reports whether another part is no longer drained, so that this one must take back its announcement.
func (d *Driver) fellBehind(w *pass.Window) bool {
	return len(d.otherParts(w, func(f maintenance.Footing) bool { return !f.AtLeast(maintenance.PartDrained) })) > 0
}

// parted ends a task whose group has stopped in another cluster. One that has not started waits for a :retry there.
func (d *Driver) parted(t *pass.Task) *pass.Ending {
	if !t.OnNode() {
		return nil
	}
	left := d.otherParts(t.Window, func(f maintenance.Footing) bool { return f == maintenance.PartLeft })
	if len(left) > 0 {
		return pass.Failure("The group's nodes in %s are no longer held, so the action cannot run. "+
			"Use :release on a node that is still held, or book a REPAIR window for it.", maintenance.Some(left))
	}
	if failed := d.otherParts(t.Window, maintenance.Footing.Stopped); len(failed) > 0 && !t.Waiting() {
		return pass.Failure("The group has failed in %s.", maintenance.Some(failed))
	}
	return nil
}

// keepWithGroup returns the ending for a unit that stops after another part has begun the action, or nil. That action
// may be cutting the power of these nodes too, so they are kept as if it had run here.
func (d *Driver) keepWithGroup(u pass.Unit, why *pass.Ending) *pass.Ending {
	begun := d.otherParts(u[0].Window, func(f maintenance.Footing) bool {
		return f == maintenance.PartActing || f == maintenance.PartActed || f == maintenance.PartHeld
	})
	if len(begun) == 0 || !u[0].OnNode() {
		return nil
	}
	for _, t := range u {
		t.Edit().Hold.Keep = maintenance.KeepChanged
	}
	return pass.Failure("%s The group's action has begun in %s, so the node is kept until :retry or :release.",
		why.Message, maintenance.Some(begun))
}

// ReportPart puts into the share how far this cluster's part is, at the end of a pass. It reports whether the share has
// to stay open although it has no nodes, as one may yet register again before the group's action.
func (d *Driver) ReportPart(w *pass.Window) (watching bool) {
	if !w.Spec.SpansClusters() {
		return false
	}
	members := slices.DeleteFunc(slices.Clone(pass.Unit(w.Tasks)), func(t *pass.Task) bool {
		return !t.OnNode() || t.Standing() == maintenance.TaskSkipped
	})
	part := maintenance.Part{Footing: footingOf(w, members)}
	if part.Footing == maintenance.PartReady {
		part.Time, part.RulesRevision = d.Now.UTC().Truncate(readyPeriod), d.Rules.Revision
		d.Reached(part.Time.Add(readyPeriod))
	}
	if len(members) == 0 && w.Resolved {
		part.Footing = maintenance.PartEmpty
		for _, t := range w.Tasks {
			if e := w.Strategy.Ending(t); e != nil {
				part.Footing = ""
				w.Blockf(maintenance.WaitingForGroup, "%s", e.Message)
			}
		}
		watching = part.Footing == "" || len(d.otherParts(w, func(f maintenance.Footing) bool {
			return !f.AtLeast(maintenance.PartActing) && !f.Stopped()
		})) > 0
	}
	if !part.Equal(w.Share.Part) {
		w.Share.Part, d.Result.Urgent = part, true
	}
	return watching && !w.Control.Cancelled && !w.Over()
}

func footingOf(w *pass.Window, members pass.Unit) maintenance.Footing {
	failed := func(t *pass.Task) bool { return t.Outcome == maintenance.TaskFailed || t.Stage == maintenance.Stuck }
	switch {
	case members.Any(func(t *pass.Task) bool {
		return t.Stage == maintenance.Checking || t.Stage == maintenance.Finishing ||
			t.Outcome == maintenance.TaskSucceeded || t.Outcome == maintenance.TaskCancelled
	}):
		return maintenance.PartLeft
	case members.Any(func(t *pass.Task) bool { return t.Stage == maintenance.Acting }):
		if w.Footing == maintenance.PartActed {
			return w.Footing
		}
		return maintenance.PartActing
	case members.Any(func(t *pass.Task) bool { return failed(t) && t.Holds() && t.Hold.Changed() }):
		return maintenance.PartHeld
	case members.Any(failed):
		return maintenance.PartFailed
	case members.Any(func(t *pass.Task) bool { return t.Stage == maintenance.Announcing }):
		return cmp.Or(w.Footing, maintenance.PartDrained)
	case members.Any(func(t *pass.Task) bool { return t.Stage == maintenance.Emptied }):
		return cmp.Or(w.Footing, maintenance.PartWilling)
	case members.Any(func(t *pass.Task) bool { return t.Stage.BeforeAction() }), w.Footing == maintenance.PartWilling:
		return maintenance.PartWilling
	default:
		return ""
	}
}
