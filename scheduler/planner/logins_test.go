package planner_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	m "github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

func init() { m.DeclareActionKind("login", m.Traits{OnNode: true, Repeatable: true, LogsIn: true}) }

func loginYard(t *testing.T) *yard {
	t.Parallel()
	y := newYard(t)
	y.Rules.Actions["patch"] = &m.Action{Meta: m.Meta{ID: "patch"}, Kind: "login"}
	y.Outcomes = map[effect.Key]effect.Outcome{}
	return y
}

// answer ends the logins that the last plan asked for, and lists their nodes.
func (y *yard) answer(fails func(node string) bool) (nodes []string) {
	for _, e := range y.last.Effects {
		if login, isLogin := e.(effect.ProbeLogin); isLogin {
			var answer effect.Answer
			if nodes = append(nodes, login.Host.Node); fails(login.Host.Node) {
				answer = effect.Answer{Error: "refused", Reason: m.LoginRefused}
			}
			y.Outcomes[e.Key()] = y.Outcomes[e.Key()].Started(e, y.now).Ended(answer, y.now)
		}
	}
	return nodes
}

func always(string) bool { return true }
func never(string) bool  { return false }

func TestNoNodeStartsUntilItsLoginHasWorked(t *testing.T) {
	y := loginYard(t)
	work := y.book("w", m.WindowSpec{Action: "patch", Nodes: []string{"a1"}})
	y.holds("")
	y.answer(always)
	y.holds("")
	if blockers := work.Tasks[0].Blockers; len(blockers) != 1 || blockers[0].Reason != m.LoginRefused {
		t.Fatalf("the blockers are %+v", blockers)
	}
	if again := y.answer(always); len(again) > 0 {
		t.Errorf("%q is tried again at once", again)
	}
	y.now = y.last.Wake
	y.holds("")
	y.answer(never)
	y.now = y.now.Add(time.Hour)
	y.holds("")
	y.answer(never)
	y.holds("w:a1")
}

func TestOnlyNodesNearTheirTurnAreTried(t *testing.T) {
	for name, c := range map[string]struct {
		fails       func(string) bool
		held, tried int
	}{
		"all work":  {never, 3, 3},
		"one fails": {func(node string) bool { return node == nodeName(0) }, 3, 4},
		"all fail":  {always, 0, 53},
	} {
		t.Run(name, func(t *testing.T) {
			y := loginYard(t)
			y.crowd(200)
			y.book("w", m.WindowSpec{Action: "patch", MaxUnavailable: "3"})
			var held []string
			for range 30 {
				held = y.plan()
				y.answer(c.fails)
			}
			// The order of the nodes may shift as others start.
			if len(held) != c.held || len(y.Outcomes) < c.tried-3 || len(y.Outcomes) > c.tried+6 {
				t.Errorf("%q are held, and %d were tried", held, len(y.Outcomes))
			}
		})
	}
}

func TestAPreflightSaysThatItSampledTheLogins(t *testing.T) {
	y := loginYard(t)
	y.crowd(100)
	window := y.book("w", m.WindowSpec{Action: "patch"}).Window
	y.last = &planner.Result{}
	for _, login := range planner.Logins(&y.Snapshot, window) {
		y.last.Effects = append(y.last.Effects, login)
	}
	y.answer(func(node string) bool { return node == nodeName(0) })
	findings := planner.Preflight(&y.Snapshot, window, y.now).Findings
	for _, want := range []func(m.Finding) bool{
		func(f m.Finding) bool { return f.Reason == m.LoginsSampled && strings.Contains(f.Message, "16 of 100") },
		func(f m.Finding) bool { return f.Reason == m.LoginRefused && f.Blocking && f.Node == nodeName(0) },
	} {
		if !slices.ContainsFunc(findings, want) {
			t.Errorf("the findings are %+v", findings)
		}
	}
}
