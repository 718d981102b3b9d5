package web

import (
	"errors"
	"strconv"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/a-h/templ"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// ownedTask is a task with its window, on which some verbs depend.
type ownedTask struct {
	*v1.Task
	window *v1.Window
}

var taskVerbs = []verb[ownedTask]{
	{
		name: "complete", label: "Mark done", icon: "check", style: "primary",
		method: v1.TaskService_CompleteTask_FullMethodName,
		effect: "This step is reported as done, and the task goes on. " +
			"After its last step the node is back in service.",
		fits:    func(_ *visit, t ownedTask) bool { return maintenance.WaitsForPerson(t.GetAction()) },
		request: func(v *visit, _ ownedTask) (proto.Message, error) { return completion(v, "") },
		prepare: noteRun, details: stepDetails, fields: completionFields,
	},
	{
		name: "fail", label: "Mark failed", icon: "cross", style: "danger",
		method: v1.TaskService_CompleteTask_FullMethodName,
		effect: "The action is reported as failed. A node that has been worked on stays cordoned " +
			"until someone retries or releases it.",
		fits: func(_ *visit, t ownedTask) bool { return t.GetAction() != "" },
		request: func(v *visit, _ ownedTask) (proto.Message, error) {
			// To the API, an empty error means success.
			if v.posted() && v.value("error") == "" {
				return nil, invalid("error", errors.New("say what went wrong"))
			}
			return completion(v, v.value("error"))
		},
		prepare: noteRun, details: stepDetails, fields: failureFields,
	},
	{
		name: "retry", label: "Retry", icon: "repeat", style: "primary",
		method: v1.TaskService_RetryTask_FullMethodName, effect: "The task is queued again, from its drain on.",
		fits: mayRetry, prepare: suggestEnd, fields: extensionFields, first: extendWindow,
	},
	{
		name: "release", label: "Release", icon: "undo", style: "danger",
		method: v1.TaskService_ReleaseTask_FullMethodName,
		effect: "The node is uncordoned without verification, on your word that it is fit for work. That is recorded.",
		fits: func(_ *visit, t ownedTask) bool {
			return t.GetHoldsNode() && (t.GetState() == v1.Task_FAILED || t.GetState() == v1.Task_PLANNED)
		},
	},
	{
		name: "skip", label: "Skip", icon: "skip", method: v1.TaskService_SkipTask_FullMethodName,
		effect: "The task ends without its action. A node that is being drained goes back into service. " +
			"A task that has failed stays a failure, but holds nothing up.",
		fits: func(_ *visit, t ownedTask) bool {
			unsettled := t.GetState() == v1.Task_PLANNED || t.GetState() == v1.Task_FAILED && t.GetSkippedBy() == ""
			return t.GetState() == v1.Task_DRAINING || !t.GetHoldsNode() && unsettled
		},
	},
}

func taskVerbPage(v *visit) (page, error) {
	w, err := v.window()
	if err != nil {
		return page{}, err
	}
	t, err := v.api.tasks.GetTask(v.ctx, &v1.GetTaskRequest{Name: w.GetName() + "/tasks/" + v.r.PathValue("task")})
	if err != nil {
		return page{}, err
	}
	return serveVerb(v, taskVerbs, ownedTask{t, w}, joined(subjectOf(t)+" in "+t.GetCluster(), titleOf(w)))
}

// noteRun keeps a form that was left open from reporting on a later attempt or step.
func noteRun(v *visit, t ownedTask) {
	v.suggest("run", strconv.Itoa(int(t.GetRun())))
	v.suggest("phase", t.GetPhase().String())
}

func stepDetails(_ *visit, t ownedTask) (templ.Component, error) { return stepView(t), nil }

func completion(v *visit, failure string) (proto.Message, error) {
	run, _ := strconv.ParseInt(v.value("run"), 10, 32)
	if run <= 0 {
		return nil, status.Error(codes.FailedPrecondition,
			"The task was not waiting for an action when this form was opened. Close it and look again.")
	}
	outputs, err := maintenance.ParseOutputs(v.value("outputs"))
	if err != nil {
		return nil, invalid("outputs", err)
	}
	return &v1.CompleteTaskRequest{Run: int32(run), Error: failure, Node: v.value("node"), Outputs: outputs}, nil
}
