package maintenance

// Progress counts tasks. The fields from Planned to Cancelled add up to Total.
type Progress struct {
	Total       int `json:"total,omitzero"`
	Planned     int `json:"planned,omitzero"`
	Draining    int `json:"draining,omitzero"`
	Maintaining int `json:"maintaining,omitzero"`
	Verifying   int `json:"verifying,omitzero"`
	Succeeded   int `json:"succeeded,omitzero"`
	Failed      int `json:"failed,omitzero"`
	Skipped     int `json:"skipped,omitzero"`
	Cancelled   int `json:"cancelled,omitzero"`
	// Current counts the skipped tasks that had nothing to do.
	Current int `json:"current,omitzero"`
	// Excused counts the failed tasks that have been skipped since.
	Excused int `json:"excused,omitzero"`
	// Holding counts tasks that hold their node, failed ones included.
	Holding int `json:"holding,omitzero"`
	// Strikes counts the failures that maxFailures is measured against.
	Strikes int `json:"strikes,omitzero"`
	// Retrying counts the tasks with a strike that are on their way to another try, which no halt stops.
	Retrying int `json:"retrying,omitzero"`
	// Expired counts tasks for which time ran out.
	Expired int `json:"expired,omitzero"`
	// Changed counts tasks whose main action has started, Spare those that have left a successor
	// beside their node, and NotUndone the tasks of a rollback that failed or were cancelled.
	Changed   int `json:"changed,omitzero"`
	Spare     int `json:"spare,omitzero"`
	NotUndone int `json:"notUndone,omitzero"`
}

// Count adds a task with weight 1, or takes it away with weight -1. A nil task counts nothing, and the
// steps around a cluster's nodes count only once they have failed.
func (p *Progress) Count(t *Task, weight int) {
	if t == nil || t.Kind == ClusterStepsTask && t.State() != TaskFailed && !t.Strike {
		return
	}
	p.Total += weight
	*p.bucket(t.State()) += weight
	if t.Current && t.State() == TaskSkipped {
		p.Current += weight
	}
	if t.Excused() {
		p.Excused += weight
	}
	if t.Holds() {
		p.Holding += weight
	}
	if t.Strike {
		p.Strikes += weight
	}
	if !t.ChangeTime.IsZero() && !t.Undoes() {
		p.Changed += weight
	}
	if t.Spare() {
		p.Spare += weight
	}
	if t.Undoes() && (t.State() == TaskFailed || t.State() == TaskCancelled) {
		p.NotUndone += weight
	}
	if t.Strike && t.Attempt > 1 && t.Outcome == "" && (t.State() == TaskPlanned || t.State() == TaskDraining) {
		p.Retrying += weight
	}
	if t.Expired {
		p.Expired += weight
	}
}

func (p *Progress) bucket(state TaskState) *int {
	switch state {
	case TaskDraining:
		return &p.Draining
	case TaskMaintaining:
		return &p.Maintaining
	case TaskVerifying:
		return &p.Verifying
	case TaskSucceeded:
		return &p.Succeeded
	case TaskFailed:
		return &p.Failed
	case TaskSkipped:
		return &p.Skipped
	case TaskCancelled:
		return &p.Cancelled
	default:
		return &p.Planned
	}
}

// Add sums another count into p.
func (p *Progress) Add(o Progress) {
	p.Total += o.Total
	p.Planned += o.Planned
	p.Draining += o.Draining
	p.Maintaining += o.Maintaining
	p.Verifying += o.Verifying
	p.Succeeded += o.Succeeded
	p.Failed += o.Failed
	p.Skipped += o.Skipped
	p.Cancelled += o.Cancelled
	p.Current += o.Current
	p.Excused += o.Excused
	p.Holding += o.Holding
	p.Strikes += o.Strikes
	p.Retrying += o.Retrying
	p.Expired += o.Expired
	p.Changed += o.Changed
	p.Spare += o.Spare
	p.NotUndone += o.NotUndone
}
