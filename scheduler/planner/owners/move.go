package owners

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// part is what one window's tasks say of one workload.
type part struct {
	// tasks are those that have pods of it to move.
	tasks     []*maintenance.Task
	toMove    int
	moved     []*maintenance.MovedPod
	overrides []string
}

func (w *workload) part(window string) *part {
	if w.parts == nil {
		w.parts = map[string]*part{}
	}
	if w.parts[window] == nil {
		w.parts[window] = &part{}
	}
	return w.parts[window]
}

// addMoves carries the earlier ones forward, and begins the new.
func (v *survey) addMoves(w *workload) {
	if old := v.before[w.Key()]; old != nil {
		w.Moves = slices.Clone(old.Moves)
	}
	for uid := range w.parts {
		if !slices.ContainsFunc(w.Moves, func(m maintenance.Move) bool { return m.WindowUID == uid }) {
			w.Moves = append(w.Moves, maintenance.Move{Window: v.windows[uid].Window.ID, WindowUID: uid})
		}
	}
	for i := range w.Moves {
		m := &w.Moves[i]
		if work := v.windows[m.WindowUID]; work != nil && (!m.Final || !work.Share.Finished) {
			v.advance(w, m, work)
		} else if !m.Final {
			m.Final = true
			v.end(m, maintenance.MoveCancelled, "The window was deleted.")
		}
	}
	slices.SortFunc(w.Moves, compareMoves)
	open, past := 0, 0
	w.Moves = slices.DeleteFunc(w.Moves, func(m maintenance.Move) bool {
		if !m.Final {
			open++
			return open > maxMoves && m.State == maintenance.MovePlanned
		}
		past++
		return past > maxMoves || v.Now.Sub(m.EndTime) > MoveLife
	})
	if len(w.Moves) == 0 {
		w.Moves = nil
	}
}

func compareMoves(a, b maintenance.Move) int {
	switch {
	case a.Over() == b.Over():
	case a.Over():
		return 1
	default:
		return -1
	}
	return cmp.Or(b.EndTime.Compare(a.EndTime), a.WindowStartTime.Compare(b.WindowStartTime),
		strings.Compare(a.WindowUID, b.WindowUID))
}

func (v *survey) advance(w *workload, m *maintenance.Move, work *maintenance.Work) {
	p := w.part(m.WindowUID)
	m.WindowStartTime, m.PodsMoved = work.Window.Spec.StartTime, len(p.moved)
	for _, override := range p.overrides {
		m.Overrides = appendNew(m.Overrides, override)
	}
	slices.SortFunc(p.moved, func(a, b *maintenance.MovedPod) int { return a.Time.Compare(b.Time) })
	if len(p.moved) > 0 {
		m.StartTime = p.moved[0].Time
	}
	v.countShortage(w, m, p.moved)

	nodes, toMove, started := v.remaining(w, m, work)
	switch left := len(nodes) == 0 && v.leftBehind(w, m, work); {
	case len(nodes) > 0 || !left && !m.ShortSince.IsZero() && !m.Over():
		if m.Over() {
			m.Told, m.Round = nil, m.Round+1
		}
		if !slices.Equal(nodes, m.Nodes) {
			m.Nodes = w.shared(nodes)
		}
		m.PodsToMove, m.EndTime, m.Message = toMove, never, ""
		if m.State = maintenance.MovePlanned; started || m.PodsMoved > 0 {
			m.State = maintenance.MoveUnderWay
		}
		v.setBlockers(w, m, work, p.tasks)
	case m.Over():
	case left:
		v.end(m, maintenance.MoveCancelled, whyLeft(work))
	case m.PodsMoved > 0 || m.State == maintenance.MoveUnderWay:
		v.end(m, maintenance.MoveDone, "")
	default:
		v.end(m, maintenance.MoveCancelled, "It has no pod on the window's nodes any more.")
	}
	m.Final = m.Over() && m.ShortSince.IsZero() && work.Share.Finished
}

// remaining lists the nodes from which the window has yet to move the workload.
func (v *survey) remaining(
	w *workload, m *maintenance.Move, work *maintenance.Work,
) (nodes []string, pods int, started bool) {
	p := w.part(m.WindowUID)
	for _, t := range p.tasks {
		nodes, started = append(nodes, t.Node), started || t.Stage.BeforeAction() && t.Stage != maintenance.Parked
	}
	for _, node := range m.Nodes {
		switch t := taskOn(work, node); {
		case t == nil:
		case t.Stage == maintenance.Evicting:
			// A task stores the pods that it has evicted a moment later, and before it leaves that stage.
			nodes, started = append(nodes, node), true
		case v.farOff[t] && w.podsOn(node) > 0:
			nodes, pods = append(nodes, node), pods+w.podsOn(node)
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes), pods + p.toMove, started
}

func (w *workload) podsOn(node string) (n int) {
	for _, pod := range w.pods {
		if pod.Node == node {
			n++
		}
	}
	return n
}

// shared spares the memory of a list that another of the workload's moves has too.
func (w *workload) shared(nodes []string) []string {
	for i := range w.Moves {
		if slices.Equal(w.Moves[i].Nodes, nodes) {
			return w.Moves[i].Nodes
		}
	}
	return slices.Clone(nodes)
}

// leftBehind reports whether a pod is still on a node that the window was to drain, and has not.
func (v *survey) leftBehind(w *workload, m *maintenance.Move, work *maintenance.Work) bool {
	return slices.ContainsFunc(w.pods, func(pod *inventory.Pod) bool {
		t, expected := taskOn(work, pod.Node), slices.Contains(m.Nodes, pod.Node)
		if t == nil {
			return expected
		}
		return t.Times.Drained.IsZero() && (expected || !t.Current && pod.CreateTime.Before(m.StartTime))
	})
}

func (v *survey) end(m *maintenance.Move, state maintenance.MoveState, why string) {
	if m.Over() {
		return
	}
	m.State, m.Message, m.EndTime = state, why, recurrence.Later(v.Now, m.StartTime)
	m.Nodes, m.PodsToMove, m.Blockers = nil, 0, nil
	v.endDelay(m)
}

func whyLeft(work *maintenance.Work) string {
	if work.Window.Control.Cancelled {
		return "The window was cancelled."
	}
	return "The window no longer gets to all of its nodes."
}

// taskOn is the window's latest task on a node, or nil.
func taskOn(work *maintenance.Work, node string) *maintenance.Task {
	id := maintenance.NodeTaskID(work.Share.Cluster, node)
	for _, id := range []string{maintenance.UndoTaskID(id), id} {
		at, found := slices.BinarySearchFunc(work.Tasks, id, func(t *maintenance.Task, id string) int {
			return strings.Compare(t.ID, id)
		})
		if found {
			return work.Tasks[at]
		}
	}
	return nil
}
