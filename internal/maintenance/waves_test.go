package maintenance

import (
	"strings"
	"testing"
	"time"
)

func TestAWaveThatWasCutShortHoldsLaterOnes(t *testing.T) {
	t.Parallel()
	now := time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	for name, cut := range map[string]Share{
		"its tasks expired":       {Finished: true, Progress: Progress{Total: 2, Cancelled: 2, Expired: 2}},
		"a cluster was not read":  {Finished: true, Unreached: true},
		"a cluster was abandoned": {Finished: true, Progress: Progress{Total: 1, Cancelled: 1}},
	} {
		w := &Window{State: WindowRunning, Spec: WindowSpec{EndTime: now, Waves: []Wave{{}, {}}}}
		shares := []*Share{
			{BeginTime: now.Add(-time.Hour), Finished: true, Progress: Progress{Total: 1, Succeeded: 1}},
			&cut,
			{Wave: 1, Progress: Progress{Total: 1, Planned: 1}},
		}
		if w.Settle(shares, now); w.State != WindowRunning || w.Status.Rollout.Wave != 0 {
			t.Errorf("%s: at its end the window is %s at %+v", name, w.State, w.Status.Rollout)
		}
		w.Spec.EndTime = now.Add(time.Hour)
		if w.Settle(shares, now); w.State != WindowHalted || w.Status.Rollout.Wave != 0 ||
			!strings.Contains(w.Status.Message, "cut short") {
			t.Errorf("%s: once extended the window is %s at %+v", name, w.State, w.Status.Rollout)
		}
		if _, err := w.Resume(nil, now); err != nil {
			t.Fatal(err)
		}
		if w.Settle(shares, now); w.State != WindowRunning || w.Status.Rollout.Wave != 1 {
			t.Errorf("%s: once resumed the window is %s at %+v", name, w.State, w.Status.Rollout)
		}
	}
}

func TestResumingOneFailureWaivesNoLaterOne(t *testing.T) {
	t.Parallel()
	now := time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	w := &Window{State: WindowRunning, Spec: WindowSpec{Waves: []Wave{{}, {}, {}}}}
	oneFailed, waiting := Progress{Total: 2, Succeeded: 1, Failed: 1}, Progress{Total: 2, Planned: 2}
	shares := []*Share{
		{BeginTime: now, Finished: true, Progress: oneFailed},
		{Wave: 1, Progress: waiting}, {Wave: 2, Progress: waiting},
	}
	w.Settle(shares, now)
	if _, err := w.Resume(nil, now); err != nil {
		t.Fatal(err)
	}
	shares[0].Progress = Progress{Total: 2, Succeeded: 2}
	w.Settle(shares, now)
	shares[1].Finished, shares[1].Progress = true, oneFailed
	if w.Settle(shares, now); w.State != WindowHalted || w.Status.Rollout.Wave != 1 {
		t.Errorf("the window is %s at %+v, want it halted at its second wave", w.State, w.Status.Rollout)
	}
}

func TestBlueGreenRollsBackWhileSomeClusterHasItsBluePool(t *testing.T) {
	t.Parallel()
	now := time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	w := &Window{State: WindowRunning, Spec: WindowSpec{Waves: []Wave{{}, {}}, Strategy: Strategy{Kind: BlueGreen}}}
	shares := []*Share{
		{Cluster: "staging", BeginTime: now, Finished: true, Progress: Progress{Total: 1, Succeeded: 1, Changed: 1}},
		{Cluster: "prod", Wave: 1, Progress: Progress{Total: 1, Planned: 1}},
	}
	w.Settle(shares, now)
	if err := w.Rollback("operator", shares, nil, now); err == nil {
		t.Fatal("a rollback was accepted with nothing to go back to")
	}
	shares[1].BeginTime, shares[0].Progress.Total = now, 2
	if err := w.Rollback("operator", shares, nil, now); err == nil {
		t.Fatal("a rollback was accepted with half of a pool retired")
	}
	shares[0].Progress.Total = 1
	if err := w.Rollback("operator", shares, nil, now); err != nil {
		t.Fatal(err)
	}
	if w.Settle(shares, now); !strings.HasSuffix(w.Status.Message, "keep the green ones: staging.") {
		t.Errorf("the window says %q", w.Status.Message)
	}
}

func TestOnlyAManualRunIsSafeToPowerOff(t *testing.T) {
	t.Parallel()
	w := &Window{Spec: WindowSpec{Action: ActionManual}}
	for action, want := range map[string]int{ActionManual: 1, "unpatch": 0} {
		after := &Task{
			Node: "n", Times: TaskTimes{Drained: time.Unix(1, 0), Maintain: time.Unix(2, 0)},
			Run: Run{Step: Step{Action: action}},
		}
		if got := w.PowerOffNotice(&Task{}, after); len(got) != want {
			t.Errorf("%s gives %d notices, want %d", action, len(got), want)
		}
	}
}
