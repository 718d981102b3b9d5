package planner_test

import (
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	m "github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

// witnessed plans a few passes, carries out the writes of DrainInProgress, and returns their messages.
func (y *yard) witnessed() (notes []string) {
	for range 4 {
		y.plan()
		for _, e := range y.last.Effects {
			write, writes := e.(effect.WriteNode)
			if writes && len(write.Conditions) == 1 && write.Conditions[0].Type == inventory.DrainInProgress {
				node := *write.Node
				node.Conditions = write.Conditions
				y.Inventory.PutNode(&node)
				notes = append(notes, write.Conditions[0].Message)
			}
		}
	}
	return notes
}

func (y *yard) actingOnTheCluster() *m.Work {
	work := y.book("w", m.WindowSpec{ChangeType: m.ControlPlanePatch, Action: m.ActionManual})
	work.Share.BeginTime = y.now
	y.walk(work.Tasks[0], m.Claiming, m.Preparing, m.Emptied, m.Announcing, m.Acting)
	return work
}

func (y *yard) walk(task *m.Task, stages ...m.Stage) {
	y.Helper()
	for _, stage := range stages {
		if err := task.Move(stage, y.now); err != nil {
			y.Fatal(err)
		}
	}
}

func TestEachTryOfAClustersActionAndItsEndLeaveANoteOnANode(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	work := y.actingOnTheCluster()
	want := func(words string) {
		t.Helper()
		if notes := y.witnessed(); len(notes) != 1 || !strings.Contains(notes[0], words) {
			t.Errorf("the notes are %q, want one that says %q", notes, words)
		}
	}
	want("started the action of its task east_cluster at 2027-01-08T12:00:00Z")
	work.Tasks[0].Run.Result = &m.Result{Error: "no"}
	want("ended the action")
	if work.Tasks[0].Stage != m.Stuck {
		t.Fatalf("the task is %s", work.Tasks[0].Stage)
	}
	y.now = y.now.Add(time.Hour)
	y.walk(work.Tasks[0], m.Waiting, m.Claiming, m.Preparing, m.Emptied, m.Announcing, m.Acting)
	want("started the action of its task east_cluster at 2027-01-08T13:00:00Z")
}

func TestATaskWaitsOnlyBrieflyForItsLastNote(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	work := y.actingOnTheCluster()
	work.Tasks[0].Outcome = m.TaskSucceeded
	y.walk(work.Tasks[0], m.CleaningUp)
	y.holds("w:")
	y.now = y.now.Add(5 * time.Second)
	y.holds("")
}
