package web

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/recurrence"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/web/timeline"
)

// stage is the time that a task spent in one state.
type stage struct {
	state      v1.Task_State
	start, end time.Time
}

var chartedStates = []v1.Task_State{v1.Task_DRAINING, v1.Task_MAINTAINING, v1.Task_VERIFYING}

// stagesOf is the task's latest attempt. Each stage lasts until the next that it reached.
func stagesOf(t *v1.Task, now time.Time) (stages []stage) {
	end := cmp.Or(timeOf(t.GetEndTime()), now)
	starts := []time.Time{timeOf(t.GetStartTime()), timeOf(t.GetMaintainTime()), timeOf(t.GetVerifyTime())}
	for i, start := range slices.Backward(starts) {
		if !start.IsZero() && t.GetState() != v1.Task_PLANNED {
			stages, end = append(stages, stage{chartedStates[i], start, recurrence.Later(start, end)}), start
		}
	}
	slices.Reverse(stages)
	return stages
}

func (s stage) String() string { return taskLooks[s.state].label + " " + length(s.end.Sub(s.start)) }

func (v *visit) describeStages(t *v1.Task, stages []stage) string {
	var parts []string
	for _, s := range stages {
		parts = append(parts, s.String())
	}
	if span := v.expectedSpan(t.GetForecast()); span != "" {
		parts = append(parts, "Expected "+span)
	}
	return cmp.Or(joined(parts...), "Not started")
}

// chartScale runs from the first stage of the tasks to their last, as it was or is expected.
func chartScale(tasks []*v1.Task, now time.Time) (scale timeline.Scale) {
	cover := func(start, end time.Time) {
		if scale.Start.IsZero() || start.Before(scale.Start) {
			scale.Start = start
		}
		scale.End = recurrence.Later(scale.End, end)
	}
	for _, t := range tasks {
		for _, s := range stagesOf(t, now) {
			cover(s.start, s.end)
		}
		if ahead := toCome(t, now); !ahead.Empty() {
			cover(ahead.Start, ahead.End)
		}
	}
	return scale
}

// sortTasks orders them as they ran, or are expected to. Where there are pages, those that are held come first.
func sortTasks(tasks []*v1.Task, paged bool) {
	rank := func(t *v1.Task) int {
		switch {
		case paged && (t.GetHoldsNode() || t.GetState() == v1.Task_FAILED):
			return 0
		case t.GetStartTime() != nil:
			return 1
		case t.GetForecast().GetStartTime() != nil:
			return 2
		default:
			return 3
		}
	}
	slices.SortStableFunc(tasks, func(a, b *v1.Task) int {
		byCluster := cmp.Or(cmp.Compare(a.GetWave(), b.GetWave()), cmp.Compare(a.GetCluster(), b.GetCluster()))
		if paged {
			byCluster = 0
		}
		return cmp.Or(byCluster, cmp.Compare(rank(a), rank(b)),
			timeOf(a.GetStartTime()).Compare(timeOf(b.GetStartTime())),
			timeOf(a.GetForecast().GetStartTime()).Compare(timeOf(b.GetForecast().GetStartTime())))
	})
}
