package planner_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/inventory"
	m "github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

var (
	fridayNoon = time.Date(2027, 1, 8, 12, 0, 0, 0, time.UTC)
	eastOnly   = m.Scope{Clusters: []string{"east"}}
	weekends   = []m.Hours{{Rule: recurrence.Rule{Cron: "0 21 * * FRI"}, Duration: 8 * time.Hour}}
)

// yard is a cluster of the nodes a1, a2, b1 and b2, whose letter is their zone, in a fleet of two.
type yard struct {
	testing.TB
	planner.Snapshot
	now  time.Time
	last *planner.Result
}

func newYard(tb testing.TB) *yard {
	east := &m.Cluster{Meta: m.Meta{ID: "east"}, Kubeconfig: "old"}
	y := &yard{TB: tb, now: fridayNoon,
		Snapshot: planner.Snapshot{Installation: "test", Cluster: east, Inventory: inventory.New(), Rules: &m.Rules{
			Revision: 1, Clusters: map[string]*m.Cluster{"east": east, "west": {Meta: m.Meta{ID: "west"}}},
			Actions: map[string]*m.Action{},
		}}}
	for _, action := range m.BuiltInActions() {
		y.Rules.Actions[action.ID] = action
	}
	for _, name := range []string{"a1", "a2", "b1", "b2"} {
		y.Inventory.PutNode(&inventory.Node{
			Name: name, UID: name, Ready: true,
			Labels:     map[string]string{m.DefaultTopologyKey: name[:1], "rack": name[1:]},
			Conditions: []inventory.Condition{{Type: inventory.MaintenancePlanned, Status: corev1.ConditionTrue}},
		})
	}
	return y
}

func (y *yard) policy(p m.Policy) {
	if p.ID = "p"; p.Clusters == nil {
		p.Clusters = eastOnly.Clusters
	}
	y.Rules.Policies = append(y.Rules.Policies, &p)
}

func (y *yard) freeze(scope m.ExclusionScope, nodes string) {
	y.Rules.Exclusions = append(y.Rules.Exclusions, &m.Exclusion{
		Meta: m.Meta{ID: "x"}, Scope: m.Scope{Clusters: eastOnly.Clusters, NodeSelector: nodes}, Stops: scope,
		StartTime: fridayNoon, EndTime: fridayNoon.Add(time.Hour),
	})
}

func (y *yard) book(id string, spec m.WindowSpec) *m.Work {
	spec.Scope, spec.AllNodes = eastOnly, spec.Nodes == nil
	if spec.MaxUnavailable == "" {
		spec.MaxUnavailable = "100%"
	}
	spec.Normalize(fridayNoon)
	window := &m.Window{Meta: m.Meta{ID: id}, UID: id, Spec: spec}
	work := &m.Work{
		Window: window, Share: &m.Share{Cluster: "east"}, Tasks: planner.Resolve(window, "east", y.Inventory),
	}
	slices.SortFunc(work.Tasks, func(a, b *m.Task) int { return strings.Compare(a.ID, b.ID) })
	y.Work = append(y.Work, work)
	return work
}

// plan stores one pass, and returns the tasks that then hold something as "window:node".
func (y *yard) plan() (holding []string) {
	y.Helper()
	if y.last = planner.Plan(&y.Snapshot, y.now); len(y.last.Faults) > 0 {
		y.Fatal(y.last.Faults)
	}
	if change := y.last.Change; change != nil {
		for _, window := range change.Windows {
			window.From.Share = window.Share
			for _, task := range window.Tasks {
				if task.Before == nil {
					window.From.Tasks = append(window.From.Tasks, task.After)
				} else {
					window.From.Tasks[slices.Index(window.From.Tasks, task.Before)] = task.After
				}
			}
		}
		if change.Disruptions != nil {
			y.Disruptions = change.Disruptions
		}
	}
	for _, work := range y.Work {
		for _, task := range work.Tasks {
			if task.Holds() {
				holding = append(holding, work.Window.ID+":"+task.Node)
			}
		}
	}
	return holding
}

func (y *yard) holds(want string) {
	y.Helper()
	if have := strings.Join(y.plan(), " "); have != want {
		y.Errorf("holding %q, want %q", have, want)
	}
}

func (y *yard) waits(work *m.Work, reason m.Reason, words string) {
	y.Helper()
	if !slices.ContainsFunc(work.Share.Blockers, func(b m.Blocker) bool {
		return b.Reason == reason && strings.Contains(b.Message, words)
	}) {
		y.Errorf("blockers are %+v, want %s about %q", work.Share.Blockers, reason, words)
	}
}

func TestEachChangeTypeObeysItsRow(t *testing.T) {
	const nodes, all = "w:a1 w:a2 w:b1 w:b2", "hours ALL MINOR_OR_NODE MINOR"
	rows := map[m.ChangeType]struct {
		first, stoppedBy string
		cordons          bool
	}{
		m.Maintenance:       {nodes, "hours ALL MINOR_OR_NODE", true},
		m.ConfigChange:      {nodes, "hours ALL MINOR_OR_NODE", true},
		m.PatchUpgrade:      {nodes, "hours ALL MINOR_OR_NODE", true},
		m.MinorUpgrade:      {nodes, all, true},
		m.ControlPlanePatch: {"w:", "hours ALL", false},
		m.ControlPlaneMinor: {"w:", all, false},
		m.Rotation:          {"w:", "hours ALL MINOR_OR_NODE", true},
		m.LiveChange:        {nodes, "hours ALL", false},
		m.Repair:            {nodes, "", true},
		m.Emergency:         {nodes, "", true},
	}
	for _, change := range m.ChangeTypes {
		for _, rule := range strings.Fields("none " + all) {
			t.Run(string(change)+"/"+rule, func(t *testing.T) {
				y, row := newYard(t), rows[change]
				if rule == "hours" {
					y.policy(m.Policy{Hours: weekends})
				} else if rule != "none" {
					y.freeze(m.ExclusionScope(rule), "")
				}
				work := y.book("w", m.WindowSpec{ChangeType: change})
				stopped := slices.Contains(strings.Fields(row.stoppedBy), rule)
				if stopped {
					row.first = ""
				}
				y.holds(row.first)
				permitted := y.Rules.Permitted(y.Cluster, change,
					recurrence.Interval{Start: y.now, End: y.now.Add(time.Minute)})
				if (len(permitted) == 0) != stopped || work.Window.Spec.Drains() != row.cordons {
					t.Errorf("permitted time is %v, and draining is %v", permitted, work.Window.Spec.Drains())
				}
			})
		}
	}
}

func TestHoursWakeThePlanAndGiveNodesBack(t *testing.T) {
	y := newYard(t)
	y.policy(m.Policy{Hours: weekends})
	work := y.book("w", m.WindowSpec{MaxUnavailable: "1"})
	y.holds("")
	y.waits(work, m.OutsideHours, "2027-01-08T21:00:00Z")
	if y.now = fridayNoon.Add(9 * time.Hour); y.last.Wake.IsZero() || y.last.Wake.After(y.now) {
		t.Errorf("the plan wakes at %v, after the opening", y.last.Wake)
	}
	y.holds("w:a1")
	y.now = y.now.Add(8 * time.Hour)
	y.plan()
	if task := work.Tasks[0]; task.Outcome != m.TaskPlanned && task.Holds() {
		t.Errorf("at closing time the task is %s with the outcome %q", task.Stage, task.Outcome)
	}
}

func TestAnExclusionForSomeNodesLeavesTheRest(t *testing.T) {
	y := newYard(t)
	y.freeze(m.ExcludeAll, "rack=1")
	work := y.book("w", m.WindowSpec{})
	y.holds("w:a2 w:b2")
	y.waits(work, m.Excluded, "13:00:00Z")
}

func TestOverridesLiftTimeButNoBudgetOrApproval(t *testing.T) {
	for name, override := range map[string]func(*m.Window){
		"deadline": func(w *m.Window) {
			w.Spec.Deadline, w.Spec.OverrideBefore = fridayNoon.Add(time.Hour), time.Hour
		},
		"startNow":  func(w *m.Window) { w.Control.StartNow = m.Decision{By: "ops", Time: fridayNoon} },
		"emergency": func(w *m.Window) { w.Spec.ChangeType = m.Emergency },
	} {
		t.Run(name, func(t *testing.T) {
			y := newYard(t)
			y.freeze(m.ExcludeAll, "")
			y.policy(m.Policy{Hours: weekends, MaxUnavailable: "1", RequireApproval: true})
			work := y.book("w", m.WindowSpec{})
			override(work.Window)
			y.holds("")
			y.waits(work, m.ApprovalRequired, ":approve")
			work.Window.Control.Approval = m.Decision{By: "lead", Time: fridayNoon}
			y.holds("w:a1")
		})
	}
}

func TestBudgets(t *testing.T) {
	fleet := m.Scope{Clusters: []string{"east", "west"}}
	for name, c := range map[string]struct {
		policy  m.Policy
		spec    m.WindowSpec
		arrange func(*yard)
		holds   string
		reason  m.Reason
	}{
		"count":      {policy: m.Policy{MaxUnavailable: "3"}, holds: "w:a1 w:a2 w:b1", reason: m.PolicyBudgetFull},
		"percentage": {policy: m.Policy{MaxUnavailable: "60%"}, holds: "w:a1 w:a2", reason: m.PolicyBudgetFull},
		"pool": {
			policy: m.Policy{
				Scope: m.Scope{NodeSelector: "rack=1"}, MaxUnavailable: "50%",
			}, holds: "w:a1 w:a2 w:b2", reason: m.PolicyBudgetFull,
		},
		"extraSlots": {
			policy: m.Policy{MaxUnavailable: "1"}, spec: m.WindowSpec{ExtraSlots: 1}, holds: "w:a1 w:a2",
			reason: m.PolicyBudgetFull,
		},
		"nodes that are out count, and may go": {
			policy: m.Policy{MaxUnavailable: "1"},
			arrange: func(y *yard) {
				y.Inventory.Nodes["b1"].Ready, y.Inventory.Nodes["b2"].Unschedulable = false, true
			},
			holds: "w:b1 w:b2", reason: m.PolicyBudgetFull,
		},
		"zones": {policy: m.Policy{MaxZones: 1}, holds: "w:a1 w:a2", reason: m.ZoneBudgetFull},
		"racks": {
			policy: m.Policy{MaxZones: 1, TopologyKey: "rack"}, holds: "w:a1 w:b1", reason: m.ZoneBudgetFull,
		},
		"clusters": {
			policy: m.Policy{Scope: fleet, MaxClusters: 1}, arrange: func(y *yard) {
				y.Busy = []string{"west"}
			}, reason: m.FleetBudgetFull,
		},
		"interval": {policy: m.Policy{MinInterval: time.Minute}, holds: "w:a1", reason: m.MinIntervalPending},
		"own budget": {
			policy: m.Policy{MaxUnavailable: "3"}, spec: m.WindowSpec{MaxUnavailable: "1"}, holds: "w:a1",
			reason: m.WindowBudgetFull,
		},
	} {
		t.Run(name, func(t *testing.T) {
			y := newYard(t)
			if y.policy(c.policy); c.arrange != nil {
				c.arrange(y)
			}
			work := y.book("w", c.spec)
			y.holds(c.holds)
			y.holds(c.holds)
			y.waits(work, c.reason, "")
		})
	}
}

func TestMinIntervalPassesAndFleetLimitIsCommitted(t *testing.T) {
	y := newYard(t)
	y.policy(m.Policy{MinInterval: time.Minute, MaxClusters: 1})
	y.book("w", m.WindowSpec{})
	y.holds("w:a1")
	if change := y.last.Change; len(change.FleetLimits) != 1 || change.RulesRevision != 1 {
		t.Errorf("the start is committed under %+v and revision %d", change.FleetLimits, change.RulesRevision)
	}
	y.now = y.now.Add(time.Minute)
	y.holds("w:a1 w:a2")
}

func TestWindowsShareABudgetFairlyAndEmergenciesGoFirst(t *testing.T) {
	for change, want := range map[m.ChangeType]string{m.Maintenance: "v:a1 w:b1", m.Emergency: "w:b1 w:b2"} {
		y := newYard(t)
		y.policy(m.Policy{MaxUnavailable: "2"})
		y.book("v", m.WindowSpec{Nodes: []string{"a1", "a2"}})
		y.book("w", m.WindowSpec{Nodes: []string{"b1", "b2"}, ChangeType: change})
		y.holds(want)
	}
}

func TestAnOccurrenceWaitsForTheLastAndTakesUnreachedNodesFirst(t *testing.T) {
	y := newYard(t)
	work := y.book("w", m.WindowSpec{MaxUnavailable: "1"})
	work.Window.Control = m.Control{First: []string{"east.b2"}, Origin: m.Origin{Schedule: "s", After: "v"}}
	y.holds("")
	y.waits(work, m.EarlierOccurrence, "Window v")
	work.Window.Control.Origin.After = ""
	y.holds("w:b2")
}

func TestRotationEndsOnlyWithANewAndProvenCredential(t *testing.T) {
	y := newYard(t)
	work := y.book("w", m.WindowSpec{ChangeType: m.Rotation, Verify: m.VerifySpec{CredentialChanged: true}})
	y.holds("w:")
	finish := slices.IndexFunc(work.Tasks, func(task *m.Task) bool { return task.Kind == m.RotationFinishTask })
	for i, task := range work.Tasks {
		if i != finish {
			task.Stage, task.Outcome = m.Done, m.TaskSucceeded
		}
	}
	y.holds("")
	y.waits(work, m.CredentialUnchanged, "east")

	answer := func(a effect.Answer) {
		t.Helper()
		y.plan()
		at := slices.IndexFunc(y.last.Effects, func(e effect.Effect) bool {
			_, looks := e.(effect.LookAt)
			return looks
		})
		if at < 0 || work.Tasks[finish].Stage != m.Announcing {
			t.Fatalf("the last step is %s with the effects %v, want a live check first", work.Tasks[finish].Stage,
				y.last.Effects)
		}
		look := y.last.Effects[at]
		y.Outcomes = map[effect.Key]effect.Outcome{look.Key(): effect.Outcome{}.Started(look, y.now).Ended(a, y.now)}
	}
	y.Cluster.Kubeconfig = "new"
	y.holds("w:")
	answer(effect.Answer{Error: "Unauthorized"})
	y.now = y.now.Add(time.Second)
	answer(effect.Answer{Look: &inventory.Look{}})
	// The proof of one kubeconfig says nothing about the next.
	y.Cluster.Kubeconfig = "newer"
	answer(effect.Answer{Look: &inventory.Look{}})
	if y.plan(); work.Tasks[finish].Stage != m.Acting {
		t.Errorf("the last step is %s after the proof", work.Tasks[finish].Stage)
	}
}

func TestControlPlaneWorkGoesOnWithoutTheAPIServer(t *testing.T) {
	y := newYard(t)
	y.Rules.Actions["hook"] = &m.Action{Meta: m.Meta{ID: "hook"}}
	work := y.book("w", m.WindowSpec{ChangeType: m.ControlPlanePatch, Action: "hook"})
	y.holds("w:")
	task := work.Tasks[0]
	task.Stage, task.Times.Maintain = m.Acting, y.now
	y.Inventory, y.Unseen = nil, "connection refused"
	y.plan()
	if y.plan(); !slices.ContainsFunc(y.last.Effects, func(e effect.Effect) bool {
		_, runs := e.(effect.RunAction)
		return runs
	}) {
		t.Fatalf("the hook is not called: %v", y.last.Effects)
	}
	work.Tasks[0].Run.Result = &m.Result{}
	if y.plan(); work.Tasks[0].State() != m.TaskVerifying {
		t.Errorf("the task is %s, want it to wait for the API server", work.Tasks[0].State())
	}
}

func TestAGroupOfOneWaitsForRoomToo(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	y.Inventory.PutPod(&inventory.Pod{
		Namespace: "shop", Name: "web", UID: "web", Node: "a1", Owner: inventory.Owner{Kind: "ReplicaSet", Name: "web"},
	})
	for _, name := range []string{"a2", "b1", "b2"} {
		y.Inventory.Nodes[name].Unschedulable = true
	}
	work := y.book("w", m.WindowSpec{Nodes: []string{"a1"}, Together: true, Drain: m.DrainSpec{WaitForRoom: true}})
	y.holds("")
	if blockers := work.Tasks[0].Blockers; len(blockers) != 1 || blockers[0].Reason != m.NoRoom {
		t.Errorf("the blockers are %+v", blockers)
	}
}

func TestAPodThatCannotBeEvictedKeepsNoRackFromDrainingForItsDeadline(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	y.Inventory.PutPod(&inventory.Pod{Namespace: "shop", Name: "bare", UID: "bare", Node: "a1"})
	spec := m.WindowSpec{Nodes: []string{"a1", "b1"}, Together: true, Deadline: y.now.Add(time.Hour)}
	findings := planner.Preflight(&y.Snapshot, y.book("w", spec).Window, y.now).Findings
	if len(findings) != 1 || findings[0].Reason != m.UnmanagedPod {
		t.Errorf("the findings are %+v", findings)
	}
	y.holds("w:a1 w:b1")
}
