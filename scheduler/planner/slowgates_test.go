package planner_test

import (
	"testing"
	"time"

	m "github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

func TestAGateStaysOpenWhileASlowerOneIsRead(t *testing.T) {
	for age, want := range map[time.Duration]string{5 * time.Second: "w:a1", 11 * time.Second: ""} {
		y := newYard(t)
		y.Rules.Gates, y.Outcomes = map[string]*m.Gate{}, map[effect.Key]effect.Outcome{}
		work := y.book("w", m.WindowSpec{Nodes: []string{"a1"}, Gates: []string{"slow", "slower"}})
		y.now = y.now.Add(time.Minute)
		answer := func(id string, took, ago time.Duration) {
			y.Rules.Gates[id] = &m.Gate{Meta: m.Meta{ID: id}}
			reading, end := effect.ReadGate{Gate: y.Rules.Gates[id], Window: work.Window}, y.now.Add(-ago)
			y.Outcomes[reading.Key()] = effect.Outcome{Effect: reading, Start: end.Add(-took), End: end, OpenSince: end}
		}
		answer("slow", 3*time.Second, age)
		answer("slower", 8*time.Second, 0)
		y.holds(want)
	}
}
