package owners_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	m "github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/owners"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

const web = "shop/StatefulSet/web"

var noon = time.Date(2027, 1, 8, 12, 0, 0, 0, time.UTC)

func at(seconds float64) time.Time { return noon.Add(time.Duration(seconds * float64(time.Second))) }

// site has the nodes n1, n2 and n3, the pods a and b of web on the first two, and a window w for those two.
type site struct {
	*testing.T
	pass.Snapshot
	all  owners.Workloads
	now  time.Time
	w    *m.Work
	told []m.OwnerNotice
}

func newSite(t *testing.T) *site {
	t.Parallel()
	east := &m.Cluster{Meta: m.Meta{ID: "east"}}
	s := &site{T: t, now: noon, Snapshot: pass.Snapshot{
		Cluster: east, Inventory: inventory.New(), Rules: &m.Rules{Clusters: map[string]*m.Cluster{"east": east}},
	}}
	for _, name := range []string{"n1", "n2", "n3"} {
		s.Inventory.PutNode(&inventory.Node{Name: name, UID: name, Ready: true})
	}
	s.Inventory.Replicas = map[string]int{web: 2}
	s.pod("a", "n1", -100)
	s.pod("b", "n2", -100)
	s.w = s.book("w", at(600), "n1", "n2")
	return s
}

func (s *site) book(id string, start time.Time, nodes ...string) *m.Work {
	spec := m.WindowSpec{Scope: m.Scope{Clusters: []string{"east"}}, Nodes: nodes, StartTime: start}
	spec.Normalize(noon)
	work := &m.Work{Window: &m.Window{Meta: m.Meta{ID: id}, UID: id, Spec: spec}, Share: &m.Share{Cluster: "east"}}
	for _, node := range nodes {
		work.Tasks = append(work.Tasks, m.NewNodeTask(id, "east", node, node))
	}
	s.Work = append(s.Work, work)
	return work
}

// pod puts one of web that became ready at some second.
func (s *site) pod(name, node string, ready float64) *inventory.Pod {
	pod := &inventory.Pod{
		Namespace: "shop", Name: name, UID: name, Node: node, Ready: true, CreateTime: at(ready),
		Owner: inventory.Owner{Kind: "StatefulSet", Name: "web"},
	}
	s.Inventory.PutPod(pod)
	return pod
}

// evict has a task take a pod off its node, which is then drained.
func (s *site) evict(task int, name string, second float64) {
	t, pod := s.w.Tasks[task], s.Inventory.Pod("shop", name)
	t.Stage, t.Times = m.Acting, m.TaskTimes{Start: at(second), Drained: at(second), Maintain: at(second)}
	t.Drain.Moved = append(t.Drain.Moved, m.MovedPod{
		Namespace: "shop", Name: name, UID: name, Workload: pod.Workload, Time: at(second), ReadyTime: pod.ReadyTime(),
	})
	s.Inventory.DeletePod("shop", name)
}

func (s *site) finish() {
	s.w.Share.Finished = true
	for _, t := range s.w.Tasks {
		t.Stage = m.Done
	}
}

func (s *site) cancel() {
	s.w.Window.Control.Cancelled = true
	s.finish()
}

// survey returns web's move in w, and the reasons of the notices that are then told.
func (s *site) survey(second float64) (move m.Move, reasons string) {
	s.Helper()
	s.now = at(second)
	s.all = owners.Survey(&s.Snapshot, nil, s.all, s.now)
	everyone, unforecast := func(string) bool { return true }, func() map[string]*m.WindowForecast { return nil }
	for _, n := range s.all.Notices(everyone, 100, unforecast, s.now) {
		if s.all.NoteTold(&n); n.Workload.Key() == web && (n.Window == "w" || n.Window == "") {
			reasons += " " + strings.TrimPrefix(string(n.Reason), "Maintenance")
			s.told = append(s.told, n.OwnerNotice)
		}
	}
	moves := s.all[web].Moves
	return moves[slices.IndexFunc(moves, func(move m.Move) bool { return move.Window == "w" })], reasons
}

// expect takes the move's state, its pods as "moved/all", and the notices. A second look must tell nothing.
func (s *site) expect(second float64, want string) {
	s.Helper()
	move, reasons := s.survey(second)
	if got := fmt.Sprintf("%s %d/%d%s", move.State, move.PodsMoved, move.PodsMoved+move.PodsToMove,
		reasons); got != want {
		s.Errorf("at %vs: %q, want %q (%s)", second, got, want, move.Message)
	}
	if _, again := s.survey(second); again != "" {
		s.Errorf("at %vs, a second look tells%s", second, again)
	}
}

func TestTheStatesOfAMove(t *testing.T) {
	t.Parallel()
	for name, story := range map[string]func(s *site){
		"done": func(s *site) {
			s.evict(0, "a", 600)
			s.expect(601, "MOVING 1/2 Imminent")
			s.pod("c", "n3", 610)
			s.evict(1, "b", 615)
			s.expect(616, "MOVING 2/2")
			s.pod("d", "n3", 620)
			s.expect(621, "DONE 2/2 Done")
			s.finish()
			if s.expect(622, "DONE 2/2"); len(s.all.Unsettled()) > 0 {
				s.Errorf("%v is still to be read", s.all.Unsettled())
			}
		},
		"cancelled": func(s *site) {
			s.cancel()
			s.expect(1, "CANCELLED 0/0 Cancelled")
		},
		"deleted": func(s *site) {
			s.Work = nil
			s.expect(1, "CANCELLED 0/0 Cancelled")
		},
		"put off": func(s *site) {
			s.w.Window.Spec.StartTime = at(9000)
			s.expect(1, "PLANNED 0/2 Planned")
		},
		"overridden": func(s *site) {
			s.w.Tasks[0].Drain.Overrides = []m.WishOverride{{Workload: web, Annotation: m.AvoidHours, Why: "so"}}
			s.expect(1, "PLANNED 0/2 Imminent")
		},
		"with a mistake": func(s *site) {
			s.Inventory.SetWishes("shop", m.ReadWishes(map[string]string{m.PostponeUntil: "soon"}))
			s.expect(1, "PLANNED 0/2 InvalidAnnotation")
		},
		"cancelled while a replica is starting": func(s *site) {
			s.evict(0, "a", 600)
			s.expect(601, "MOVING 1/2 Imminent")
			s.cancel()
			s.survey(630)
			s.survey(631)
			s.pod("c", "n3", 660)
			move, _ := s.survey(661)
			if last := s.told[len(s.told)-1]; move.State != m.MoveCancelled || last.Reason != m.MaintenanceCancelled {
				s.Errorf("b has never moved, yet the move is %s, and the last Event is %s", move.State, last.Reason)
			}
			for _, notice := range s.told {
				if strings.Contains(notice.Message, "not short") {
					s.Errorf("after 30s without a replica: %s", notice.Message)
				}
			}
		},
		"with a node that is skipped": func(s *site) {
			s.w.Tasks[0].Stage, s.w.Tasks[0].Outcome = m.Done, m.TaskSkipped
			s.survey(1)
			s.evict(1, "b", 600)
			s.pod("c", "n3", 610)
			s.finish()
			s.expect(611, "CANCELLED 1/1 Cancelled")
		},
		"behind five windows that are booked later": func(s *site) {
			for i := range 5 {
				s.book(fmt.Sprint("sooner", i), at(300), "n1", "n2")
			}
			s.expect(1, "PLANNED 0/2")
		},
		"in a rollback that is cancelled": func(s *site) {
			s.evict(0, "a", 600)
			s.evict(1, "b", 600)
			s.pod("c", "n1", 610)
			s.pod("d", "n3", 610)
			s.finish()
			s.expect(611, "DONE 2/2 Done")
			s.w.Tasks = append(s.w.Tasks, m.NewUndoTask(s.w.Tasks[0], "n1", "n1", m.Undo{Of: s.w.Tasks[0].ID}))
			s.w.Share.Finished = false
			s.survey(700)
			s.cancel()
			s.expect(701, "CANCELLED 2/2 Cancelled")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.expect(0, "PLANNED 0/2 Planned")
			story(s)
		})
	}
}

// An Event is named after its notice's ID, and Kubernetes drops one whose name is taken.
func TestAMoveThatIsOnAgainGetsANewEvent(t *testing.T) {
	s := newSite(t)
	s.pod("b", "n3", -100)
	s.expect(0, "PLANNED 0/1 Planned")
	s.Inventory.DeletePod("shop", "a")
	s.survey(10)
	s.pod("a", "n1", 12)
	s.survey(13)
	written, last := map[string]bool{}, m.NoticeReason("")
	for _, notice := range s.told {
		if !written[notice.ID] {
			written[notice.ID], last = true, notice.Reason
		}
	}
	if last != m.MaintenancePlanned {
		t.Errorf("the pod has restarted and is still to be moved, but the last Event is %s", last)
	}
}

func TestHowLongAWorkloadWasShort(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		// story has evictions (e), replicas that become ready (r) and surveys (s), each with its second.
		story  string
		wanted int
		short  time.Duration
	}{
		"one after the other":             {"e0 r10 e15 r20", 2, 15 * time.Second},
		"overlapping":                     {"e0 e5 r10 r20", 2, 20 * time.Second},
		"looked at all the time":          {"e0 s1 r10 s11 e15 s16 r20", 2, 15 * time.Second},
		"scaled down":                     {"e0 r10 e15", 1, 10 * time.Second},
		"never back":                      {"e0 r10 e10.4 s90000", 2, 24*time.Hour + 10*time.Second},
		"as soon as the budget allows":    {"e0 r10 e10.4 r40", 2, 40 * time.Second},
		"the same with a look in between": {"e0 r10 s10.2 e10.4 s11.2 r40", 2, 40 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			s, evicted := newSite(t), 0
			s.Inventory.Replicas[web] = tc.wanted
			for step := range strings.FieldsSeq(tc.story) {
				after, _ := time.ParseDuration(step[1:] + "s")
				switch second := after.Seconds(); step[0] {
				case 'e':
					s.evict(evicted, []string{"a", "b"}[evicted], second)
					evicted++
				case 'r':
					s.pod(step, "n3", second)
				default:
					s.survey(second)
				}
			}
			if move, _ := s.survey(90001); move.ShortDuration != tc.short || move.State != m.MoveDone {
				t.Errorf("%s and short for %s, want %s", move.State, move.ShortDuration, tc.short)
			}
		})
	}
}

func TestWhatOwnersSeeOfABlocker(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		reason, shown m.Reason
		subject       string
		// ofWindow puts it in the share. Only a blocker that is the workload's own keeps its message.
		ofWindow, own bool
		delay         time.Duration
	}{
		"its wish":        {reason: m.OwnerWish, subject: "pods/shop/a", own: true, delay: 10 * time.Minute},
		"its budget":      {reason: m.DisruptionBudget, subject: "pods/shop/a", own: true, delay: 10 * time.Minute},
		"no room for it":  {reason: m.NoRoom, subject: "pods/shop/a"},
		"behind another":  {reason: m.EvictionOrder, subject: "pods/shop/a", shown: m.WaitingForTurn},
		"another's wish":  {reason: m.OwnerWish, subject: "pods/bank/vault", shown: owners.OtherWorkload},
		"a pod that left": {reason: m.LocalData, subject: "pods/bank/gone", shown: m.WaitingForTurn},
		"a freeze":        {reason: m.Excluded, subject: "exclusions/bank", ofWindow: true},
		"the window's wait for another's pod": {
			reason: m.WorkloadUnhealthy, subject: "pods/bank/vault", ofWindow: true, shown: m.WaitingForTurn,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.Inventory.PutPod(&inventory.Pod{Namespace: "bank", Name: "vault", Node: "n1"})
			list := &s.w.Tasks[0].Blockers
			if tc.ofWindow {
				list = &s.w.Share.Blockers
			}
			*list = []m.Blocker{{Reason: tc.reason, Subject: tc.subject, Message: "bank", Node: "n1", Since: noon}}
			move, reasons := s.survey(301)
			if tc.shown == "" {
				tc.shown = tc.reason
			}
			detailed, blamed := strings.Contains(fmt.Sprint(move), "bank"), strings.Contains(reasons, "Blocking")
			if len(move.Blockers) != 1 || move.Blockers[0].Reason != tc.shown || detailed != tc.own ||
				blamed != tc.own {
				t.Errorf("the blockers are %+v, and the notices%s", move.Blockers, reasons)
			}
			*list = nil
			if move, _ = s.survey(600); move.Delay != tc.delay {
				t.Errorf("the delay is %s, want %s", move.Delay, tc.delay)
			}
		})
	}
}
