package planner

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// A hook can call back while the server restarts, so the next step can begin with the cluster unseen.
func TestRebootThatBeginsUnseenStillReboots(t *testing.T) {
	t.Parallel()
	now := time.Now()
	s, node, _ := oneTask(maintenance.WindowSpec{Action: maintenance.ActionReboot}, maintenance.Acting, now)
	s.Rules.Actions = map[string]*maintenance.Action{
		maintenance.ActionReboot: {
			Meta: maintenance.Meta{ID: maintenance.ActionReboot}, RestartsNode: maintenance.RestartsAlways,
		},
	}
	inv, tasks := s.Inventory, s.Work[0].Tasks
	plan := func() (runs bool) {
		result := Plan(s, now)
		if result.Change != nil && len(result.Change.Windows[0].Tasks) > 0 {
			tasks[0] = result.Change.Windows[0].Tasks[0].After
		}
		return slices.ContainsFunc(result.Effects, func(e effect.Effect) bool { return e.Key().Kind == "run" })
	}
	s.Inventory = nil
	plan()
	s.Inventory = inv
	if plan() || tasks[0].Stage != maintenance.Acting || tasks[0].Run.BootID != node.BootID {
		t.Fatalf("want the boot ID stored before anything runs, got %+v", tasks[0])
	}
	if !plan() {
		t.Error("the reboot is not asked for")
	}
}

func TestAHookThatAlwaysRestartsIsNotBelievedWithoutANewBootID(t *testing.T) {
	t.Parallel()
	now := time.Now()
	s, node, task := oneTask(maintenance.WindowSpec{Action: "cycle"}, maintenance.Acting, now)
	s.Rules.Actions = map[string]*maintenance.Action{"cycle": {RestartsNode: maintenance.RestartsAlways}}
	task.Run = maintenance.Run{
		Number: 1, Step: maintenance.Step{Action: "cycle", Phase: maintenance.PhaseMain}, BootID: node.BootID,
		Deadline: now.Add(time.Hour), Result: &maintenance.Result{},
	}
	task = Plan(s, now).Change.Windows[0].Tasks[0].After
	got := pass.Summarize(task.Blockers)
	if task.Stage != maintenance.Checking || !strings.Contains(got, "boot ID has not changed") {
		t.Errorf("the task is %s, and waits with %q", task.Stage, got)
	}
}
