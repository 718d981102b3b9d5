package planner_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	m "github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

func providedYard(t *testing.T) *yard {
	y := newYard(t)
	y.Cluster.Provider.ClusterAPI = &m.ClusterAPI{ManagementCluster: "west"}
	for _, action := range m.ProviderActions() {
		y.Rules.Actions[action.ID] = action
	}
	return y
}

func (y *yard) providerSaid(answer effect.Answer, ago time.Duration) {
	ask, then := effect.AskProvider{}, y.now.Add(-ago)
	y.Outcomes = map[effect.Key]effect.Outcome{ask.Key(): effect.Outcome{}.Started(ask, then).Ended(answer, then)}
}

func TestNoNodeIsDrainedThatItsProviderCouldNotRemove(t *testing.T) {
	t.Parallel()
	y := providedYard(t)
	work := y.book("w", m.WindowSpec{Nodes: []string{"a1", "a2"}, Strategy: m.Strategy{Kind: m.Surge, MaxSurge: "0"}})
	y.holds("")
	if !slices.Contains(y.last.Effects, effect.Effect(effect.AskProvider{})) {
		t.Errorf("the provider was not asked: %+v", y.last.Effects)
	}
	y.providerSaid(effect.Answer{Obstacles: m.Obstacles{"a1": {}, "a2": {}}}, time.Minute)
	y.holds("")
	y.providerSaid(effect.Answer{Error: "It is forbidden."}, 0)
	y.holds("")
	y.waits(work, m.ProviderNotReady, "It is forbidden.")
	y.providerSaid(effect.Answer{Obstacles: m.Obstacles{"a1": {Replace: "it is paused"}, "a2": {}}}, 0)
	y.holds("w:a2")
	if got := work.Tasks[0].Blockers; len(got) != 1 || !strings.Contains(got[0].Message, "in service: it is paused") {
		t.Errorf("the blockers of a1 are %+v", got)
	}
}

func TestAWindowWithoutActionsWaitsForAProvider(t *testing.T) {
	t.Parallel()
	y := providedYard(t)
	y.Cluster.Provider = m.Provider{}
	work := y.book("w", m.WindowSpec{Strategy: m.Strategy{Kind: m.Remove}})
	y.holds("")
	y.waits(work, m.ProviderNotReady, "has no provider")
}

func TestSkipCurrentTakesOnlyWhatTheProviderCallsOutdated(t *testing.T) {
	t.Parallel()
	y := providedYard(t)
	y.Inventory.Nodes["b1"].Taints = []corev1.Taint{
		{Key: "node.cluster.x-k8s.io/outdated-revision", Effect: corev1.TaintEffectPreferNoSchedule},
	}
	work := y.book("w", m.WindowSpec{SkipCurrent: true, Strategy: m.Strategy{Kind: m.Surge}})
	if len(work.Tasks) != 1 || work.Tasks[0].Node != "b1" {
		t.Errorf("the tasks are %+v, want one for b1", work.Tasks)
	}
}
