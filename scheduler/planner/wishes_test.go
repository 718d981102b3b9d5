package planner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	m "github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
)

func (y *yard) avoids(app, node, hours string) {
	y.Inventory.PutPod(&inventory.Pod{
		Namespace: app, Name: app, UID: app, Node: node, Ready: true,
		Owner: inventory.Owner{Kind: "StatefulSet", Name: app},
		Asks:  m.ReadWishes(map[string]string{m.AvoidHours: hours}),
	})
}

// A blue pool is cordoned only at a moment when no wish holds any of its nodes.
func TestABluePoolWithNoCommonHourIsFoundAtBooking(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	y.avoids("day", "a1", "0 6 * * * 12h")
	y.avoids("night", "a2", "0 18 * * * 12h")
	work := y.book("w", m.WindowSpec{
		Nodes:    []string{"a1", "a2"},
		Strategy: m.Strategy{Kind: m.BlueGreen, Provision: m.ActionManual, Retire: m.ActionManual},
	})
	findings := planner.Preflight(&y.Snapshot, work.Window, y.now).Findings
	work.Share.BeginTime = y.now
	for i, successor := range []string{"b1", "b2"} {
		work.Tasks[i].Successor = m.Successor{Node: successor, UID: successor, State: m.SuccessorVerified}
	}
	for range 48 {
		if y.now = y.now.Add(time.Hour); len(y.plan()) > 0 {
			return
		}
	}
	if !strings.Contains(fmt.Sprint(findings), string(m.NoCommonHour)) {
		t.Errorf("no node has started in two days, and the findings are %+v", findings)
	}
}

func TestOwnersAreNotToldWhoStartedAWindow(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	y.avoids("shop", "a1", "0 6 * * * 12h")
	y.Inventory.Nodes["a1"].Unschedulable = true
	work := y.book("w", m.WindowSpec{Nodes: []string{"a1"}})
	work.Window.Control.StartNow = m.Decision{By: "oidc:ann@bank.example", Time: y.now}
	work.Share.BeginTime = y.now
	y.walk(work.Tasks[0], m.Claiming, m.Preparing, m.Evicting)
	y.plan()
	overrides := work.Tasks[0].Drain.Overrides
	if len(overrides) == 0 || slices.ContainsFunc(overrides, func(o m.WishOverride) bool {
		return strings.Contains(o.Sentence(), "bank")
	}) {
		t.Errorf("the owners are told %v", overrides)
	}
}
