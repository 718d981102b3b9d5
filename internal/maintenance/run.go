package maintenance

import "time"

// Run is one call of one action.
type Run struct {
	// Number counts a task's runs from 1, over all steps and attempts.
	Number int `json:"number"`
	Step
	State     RunState  `json:"state,omitzero"`
	StartTime time.Time `json:"startTime"`
	// Deadline is zero for a manual action.
	Deadline time.Time `json:"deadline,omitzero"`
	// BootID is the node's when the run began.
	BootID string  `json:"bootId,omitzero"`
	Result *Result `json:"result,omitempty"`
	// Host is where an action that logs in runs. The step is run again on each of Further.
	Host    Host   `json:"host,omitzero"`
	Further []Host `json:"further,omitempty"`
}

// GoesOn reports whether the run has succeeded, and its step has further hosts to run on.
func (r *Run) GoesOn() bool { return len(r.Further) > 0 && r.Result != nil && r.Result.Error == "" }

// RunState is how far a run has got. It is empty for one that has only started.
type RunState string

// The later states of a run.
const (
	// RunAccepted means that a webhook has promised to call back, or that a Job has been created.
	RunAccepted RunState = "Accepted"
	// RunClosed means that the planner has acted on the result, or no longer waits for one.
	RunClosed RunState = "Closed"
)

// Accepted reports whether the run is open, and has been taken up by whatever carries it out.
func (r *Run) Accepted() bool { return r.State == RunAccepted }

// Open reports whether there is a run that the planner has yet to close.
func (r *Run) Open() bool { return r.Number > 0 && r.State != RunClosed }

// Pending reports whether the action has started and has no result yet.
func (r *Run) Pending() bool { return r.Open() && r.Result == nil }

// Result is how a run ended.
type Result struct {
	// Error is empty on success.
	Error string `json:"error,omitzero"`
	// Node names the node that a provision action made.
	Node string `json:"node,omitzero"`
	// Unknown means that the action never answered.
	Unknown bool   `json:"unknown,omitzero"`
	Output  string `json:"output,omitzero"`
	// Outputs are the named values that the run has reported. They go into the task's.
	Outputs map[string]string `json:"outputs,omitempty"`
}
