package maintenance

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Stage is where a task stands, in the detail that the scheduler needs to go on after a crash. A
// task leaves a stage only when the node shows that stage's marks.
type Stage string

// The stages, in the order of a task that goes well.
const (
	// Waiting has not started, or is queued again.
	Waiting Stage = "Waiting"
	// Examining runs the checks, and holds nothing. A node that needs work then waits again.
	Examining Stage = "Examining"
	// Provisioning orders the node's successor, and Joining waits until that is verified. They come
	// before the node is taken, or after it has been retired if the window may go short of nodes.
	Provisioning Stage = "Provisioning"
	Joining      Stage = "Joining"
	// Parked is a blue node that is cordoned, and waits for its batch.
	Parked Stage = "Parked"
	// Claiming has its slot, and puts the claim, the cordon and DrainInProgress on the node.
	Claiming Stage = "Claiming"
	// Preparing runs the steps before the drain.
	Preparing Stage = "Preparing"
	// Evicting empties the node.
	Evicting Stage = "Evicting"
	// Emptied publishes Drained, and waits for the rest of a group and for gates.
	Emptied Stage = "Emptied"
	// Announcing publishes MaintenanceInProgress and takes a last, live look.
	Announcing Stage = "Announcing"
	// Acting runs the main action and the steps after it.
	Acting Stage = "Acting"
	// Checking verifies the node.
	Checking Stage = "Checking"
	// Finishing runs the steps after verification.
	Finishing Stage = "Finishing"
	// CleaningUp undoes replacements and runs the clean-up steps, whatever the outcome.
	CleaningUp Stage = "CleaningUp"
	// Releasing clears the conditions and then removes the claim.
	Releasing Stage = "Releasing"
	// Stuck has failed and keeps the node until a person decides.
	Stuck Stage = "Stuck"
	// Done holds nothing.
	Done Stage = "Done"
)

// The stages of a ClusterStepsTask, between Waiting and Done.
const (
	// SettingUp runs the steps before the nodes.
	SettingUp Stage = "SettingUp"
	// SetUp lets nodes start.
	SetUp Stage = "SetUp"
	// TearingDown runs the steps after the nodes.
	TearingDown Stage = "TearingDown"
)

// transitions is the one table of legal moves. Only abandoning a cluster and catching up after a
// restore, which end any stage, do not go through it.
var transitions = map[Stage][]Stage{
	Waiting:      {Examining, Provisioning, Parked, Claiming, Finishing, Releasing, Stuck, SettingUp, TearingDown},
	Examining:    {Waiting, Releasing},
	Provisioning: {Joining, Waiting, CleaningUp, Releasing},
	Joining:      {Waiting, Finishing, CleaningUp, Releasing},
	Parked:       {Claiming, CleaningUp},
	Claiming:     {Preparing, CleaningUp},
	Preparing:    {Evicting, Emptied, CleaningUp},
	Evicting:     {Emptied, CleaningUp},
	Emptied:      {Announcing, Evicting, CleaningUp},
	Announcing:   {Acting, Evicting, Emptied, CleaningUp},
	Acting:       {Checking, CleaningUp},
	Checking:     {Finishing, Provisioning, CleaningUp},
	Finishing:    {CleaningUp},
	CleaningUp:   {Releasing, Stuck, Waiting},
	Releasing:    {Done, Waiting},
	Stuck:        {Waiting, Releasing, Done},
	Done:         {Waiting, SettingUp},
	SettingUp:    {SetUp, TearingDown},
	SetUp:        {TearingDown},
	TearingDown:  {Done},
}

// BeforeAction reports whether the task has started and could still be given back as it was.
func (s Stage) BeforeAction() bool {
	return s == Parked || s == Claiming || s == Preparing || s == Evicting || s == Emptied || s == Announcing
}

// InMaintenance reports whether the main action has started and the outcome is still open.
func (s Stage) InMaintenance() bool { return s == Acting || s == Checking || s == Finishing }

// Settled reports whether nothing more happens to the task unless a person asks.
func (s Stage) Settled() bool { return s == Stuck || s == Done }

// Move takes the task to another stage, and keeps its hold and its times in step.
func (t *Task) Move(to Stage, now time.Time) error {
	if !slices.Contains(transitions[t.Stage], to) {
		return fmt.Errorf("%s cannot go from %s to %s", t.Name(), t.Stage, to)
	}
	from := t.Stage
	t.Stage, t.StageTime, t.StepsDone, t.Blockers = to, now, 0, nil
	switch to {
	case Waiting:
		t.Outcome, t.Times = "", TaskTimes{}
		if from == Releasing || from == Done {
			t.Hold = Hold{}
		}
		if from != CleaningUp {
			t.Drain.WaitStart = time.Time{}
		}
	case Examining:
		t.Message, t.Outputs, t.Given = "", nil, nil
	case Parked, Claiming:
		t.Times, t.Hold.Since = TaskTimes{Start: now}, cmp.Or(t.Hold.Since, now)
		t.Message, t.YieldedTo, t.Reported, t.HealthySince = "", "", nil, time.Time{}
		t.Drain = DrainState{Moved: t.Drain.Moved, WaitStart: t.Drain.WaitStart}
		t.Hold.SetKeepCordoned(false)
	case Evicting:
		t.Times.Evict = cmp.Or(t.Times.Evict, now)
	case Acting:
		t.Times.Maintain, t.ChangeTime = now, cmp.Or(t.ChangeTime, now)
		t.LeftOut = nil
		t.Hold.Keep, t.Hold.EndingBoot, t.Hold.Witness, t.Alive = KeepChanged, "", "", Alive{}
	case SettingUp:
		t.Outcome, t.Message, t.Times, t.Outputs = TaskSucceeded, "", TaskTimes{Start: now}, nil
	case SetUp:
		t.Times.SetUp = now
	case TearingDown:
		t.Outcome, t.Times.TearDown = cmp.Or(t.Outcome, TaskSucceeded), now
	case Checking:
		t.Times.Verify = now
	case Stuck:
		t.Outcome, t.Times.End = TaskFailed, now
	case Done:
		t.Times.End = now
		// Nothing is compared with these again, and a window keeps thousands of finished tasks.
		t.Hold.DaemonSets, t.Hold.Allocatable, t.Hold.Devices, t.Hold.Labels = nil, nil, nil, nil
		t.Strike = t.Strike && t.Outcome != TaskSucceeded && !t.Current
	default:
	}
	return nil
}
