package maintenance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// ReleaseView is what a release is decided on.
type ReleaseView struct {
	Rules *Rules
	// Live has the live releases of all channels, oldest first.
	Live []*Release
	// Windows has those of the release's windows that still exist, by ID.
	Windows map[string]*Window
	// Ending names the open windows that the release outlasts. It is needed only together with Seen.
	Ending []string
	// Seen has the subscribers that have been read.
	Seen map[string]*Sighting
}

// ReleaseStep is what a release does next.
type ReleaseStep struct {
	// Read lists subscribers to read before asking again. If it is set, nothing else is.
	Read    []string
	State   ReleaseState
	Message string
	// Book is a window to book, and Booked what to remember of it.
	Book    *WindowSpec
	Booked  ReleaseWindow
	Promote bool
}

func stand(state ReleaseState, format string, args ...any) ReleaseStep {
	return ReleaseStep{State: state, Message: fmt.Sprintf(format, args...)}
}

// Next brings what a live release remembers up to date, and decides what it does. It has one window
// open at a time, and the releases of one component take their turns in order.
func (r *Release) Next(view *ReleaseView) ReleaseStep {
	subscribers := view.Rules.Subscribers(r.Channel)
	left := func(id string) bool { return !slices.Contains(subscribers, id) }
	r.Served, r.Upgraded = slices.DeleteFunc(r.Served, left), slices.DeleteFunc(r.Upgraded, left)
	r.remember(view.Windows)
	for _, booked := range r.Windows {
		if !booked.State.Final() {
			return r.follow(view.Windows[booked.ID])
		}
	}
	for _, other := range view.Live {
		if r.Rivals(other) && other.before(r) {
			return stand(ReleaseWaiting,
				"It follows %s, once that has no window open. Use :withdraw on that one to go ahead.", other.Name())
		}
	}
	step := r.advance(view, subscribers)
	if step.Read != nil || step.Book != nil || step.Promote {
		return step
	}
	return r.GiveWay(view.Live, step)
}

// GiveWay is for a release that can do no more. It keeps its standing unless a later one waits.
func (r *Release) GiveWay(live []*Release, standing ReleaseStep) ReleaseStep {
	for _, other := range live {
		if r.Rivals(other) && r.before(other) {
			return stand(ReleaseSuperseded, "%s has taken its place.", other.Name())
		}
	}
	return standing
}

func (r *Release) before(other *Release) bool {
	return cmp.Or(r.CreateTime.Compare(other.CreateTime), cmp.Compare(r.ID, other.ID)) < 0
}

func (r *Release) remember(windows map[string]*Window) {
	for i := range r.Windows {
		booked := &r.Windows[i]
		if w := windows[booked.ID]; w != nil {
			if booked.State = w.State; w.State.Final() {
				booked.Succeeded = w.Status.Progress.Succeeded
			}
			// Whoever skipped the failures has let the release go on.
			p := w.Status.Progress
			if w.State == WindowFailed && p.Excused > 0 && p.Failed == p.Excused && p.Cancelled == 0 &&
				!w.Control.Rollback.Made() {
				booked.State = WindowSucceeded
			}
		} else if !booked.State.Final() {
			booked.State = WindowCancelled
		}
	}
}

func (r *Release) follow(w *Window) ReleaseStep {
	switch {
	case w.State == WindowHalted:
		return stand(ReleaseHalted, "%s is halted. %s It goes on when that window does; :withdraw ends it.",
			w.Name(), w.Status.Message)
	case w.State == WindowRunning && !w.Status.SoakEnd.IsZero():
		return stand(ReleaseSoaking, "%s soaks until %s. Use :complete on that window to end the soak early.",
			w.Name(), Stamp(w.Status.SoakEnd))
	case len(w.Status.Blockers) > 0:
		return stand(ReleaseRollingOut, "It waits for %s, which is %s. %s",
			w.Name(), w.State, w.Status.Blockers[0].Message)
	default:
		return stand(ReleaseRollingOut, "It waits for %s, which is %s.", w.Name(), w.State)
	}
}

// advance is for a release that has its turn and no window open.
func (r *Release) advance(view *ReleaseView, subscribers []string) ReleaseStep {
	channel, ways := view.Rules.Channels[r.Channel], "Use :withdraw to end the release"
	if channel.Next != "" && r.To == "" {
		ways += ", or :promote to hand it to " + channel.Next + " regardless"
	}
	for _, booked := range r.Windows {
		if booked.State == WindowFailed {
			ways = "Use :retry on its failed tasks to go on. " + ways
		}
		if booked.State != WindowSucceeded {
			return stand(ReleaseHalted, "windows/%s ended as %s. %s.", booked.ID, booked.State, ways)
		}
	}
	pending := slices.DeleteFunc(slices.Clone(subscribers), func(id string) bool {
		return slices.Contains(r.Served, id)
	})
	if len(pending) > 0 && len(view.Ending) > 0 {
		return stand(ReleaseWaiting, "It follows once %s, of a release that was withdrawn, has ended.", view.Ending[0])
	}
	if slices.ContainsFunc(pending, func(id string) bool { return view.Seen[id] == nil }) {
		return ReleaseStep{Read: pending}
	}
	ready, obstacles := r.needs(view, subscribers, pending)
	switch last := len(r.Windows) - 1; {
	case len(ready) > 0:
		return r.book(view.Rules, ready)
	case len(obstacles) > 0:
		return stand(ReleaseWaiting, "%s", strings.Join(obstacles[:min(len(obstacles), 5)], " "))
	case r.To != "":
		return stand(ReleasePromoted, "Every subscriber has it, and it was promoted to %s.", r.To)
	case channel.Next == "":
		return stand(ReleaseComplete, "Every subscriber has it.")
	case last < 0 || !r.Windows[last].Soaks || r.Windows[last].Succeeded == 0:
		return stand(ReleaseHalted,
			"No node was maintained and soaked in this channel, so it has proved nothing. %s.", ways)
	}
	for _, other := range view.Live {
		// A hotfix that went straight to the next channel must not be undone by what it overtook.
		if other.Channel == channel.Next && other.ID != r.ID && other.Spec.Component == r.Spec.Component &&
			other.Spec.Published.Time.After(r.Spec.Published.Time) {
			return stand(ReleaseHalted, "It has proved itself, but %s was published after it. %s.", other.Name(), ways)
		}
	}
	step := stand(ReleasePromoted, "Every subscriber has it, and it was promoted to %s.", channel.Next)
	step.Promote = true
	return step
}

// needs returns the work that can be booked, in order, and what blocks the rest. A cluster that is
// blocked blocks later waves too.
func (r *Release) needs(view *ReleaseView, subscribers, pending []string) (ready []need, obstacles []string) {
	channel := view.Rules.Channels[r.Channel]
	waves, limit := WindowSpec{Waves: channel.Waves}, len(channel.Waves)
	for _, id := range pending {
		cluster := view.Rules.Clusters[id]
		n := r.needOf(channel, cluster, view.Seen[id])
		n.cluster, n.wave = id, waves.WaveOf(cluster)
		n.deadline = channel.DeadlineFor(&r.Spec, map[string][]string{id: n.from})
		switch {
		case n.obstacle != "":
			obstacles, limit = append(obstacles, n.obstacle), min(limit, n.wave)
		case n.changeType == "":
			r.Served = append(r.Served, id)
		default:
			ready = append(ready, n)
		}
	}
	for i := range limit {
		empty := !slices.ContainsFunc(subscribers, func(id string) bool {
			return waves.WaveOf(view.Rules.Clusters[id]) == i
		})
		if empty && slices.ContainsFunc(ready, func(n need) bool { return n.wave > i }) {
			obstacles = append(obstacles, fmt.Sprintf("Wave %d of the channel has no subscriber, "+
				"so it can prove nothing to later ones. Edit the channel's waves.", i+1))
			limit = i
			break
		}
	}
	ready = slices.DeleteFunc(ready, func(n need) bool { return n.wave > limit })
	nodesLast := map[bool]int{false: 0, true: 1}
	slices.SortStableFunc(ready, func(a, b need) int {
		return cmp.Or(nodesLast[a.changeType.WorksOnNodes()]-nodesLast[b.changeType.WorksOnNodes()],
			a.wave-b.wave, a.deadline.Compare(b.deadline), cmp.Compare(a.changeType, b.changeType))
	})
	return ready, obstacles
}

// book takes the first clusters that can share a window. The change type and the deadline decide
// which exclusions apply, so those have to be the same.
func (r *Release) book(rules *Rules, ready []need) ReleaseStep {
	first, batch := ready[0], ready
	differs := func(n need) bool { return n.changeType != first.changeType || n.deadline.Compare(first.deadline) != 0 }
	if end := slices.IndexFunc(ready, differs); end > 0 {
		batch = ready[:end]
	}
	booked := ReleaseWindow{
		Soaks: first.changeType.WorksOnNodes() && len(batch) == len(ready) && r.To == "",
		From:  map[string][]string{}, Deadline: first.deadline,
	}
	var clusters []string
	for _, n := range batch {
		clusters, booked.From[n.cluster] = append(clusters, n.cluster), n.from
	}
	spec := r.window(rules, first.changeType, clusters)
	spec.Waves = rules.Channels[r.Channel].waves(batch, booked.Soaks)
	spec.Deadline, spec.OverrideBefore = first.deadline.Time, first.deadline.OverrideBefore
	return ReleaseStep{State: ReleaseRollingOut, Book: &spec, Booked: booked}
}

// Add remembers the window that a step has booked, and returns how the release stands with it.
func (r *Release) Add(booked ReleaseWindow, w *Window) ReleaseStep {
	booked.ID, booked.UID, booked.State = w.ID, w.UID, w.State
	r.Windows = append(r.Windows, booked)
	if w.Spec.ChangeType.WorksOnNodes() {
		r.Served = append(r.Served, w.Spec.Clusters...)
	} else {
		r.Upgraded = append(r.Upgraded, w.Spec.Clusters...)
	}
	return r.follow(w)
}
