// Package job is the kind of action that runs an admin's pod on the node, as a Kubernetes Job.
package job

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Kind declares it.
var Kind = action.Kind{
	Name:   "job",
	Traits: maintenance.Traits{OnNode: true, Repeatable: true},
	Run:    run,
	Finish: func(ctx context.Context, call action.Call) error {
		var s settings
		if err := call.Action.Settings.Into(&s); err != nil {
			return err
		}
		return Delete(ctx, call, s.Namespace)
	},
	Define:          define,
	Fixed:           []string{"namespace"},
	CheckParameters: action.CheckParameterVariables,
}

type settings struct {
	Namespace string `json:"namespace"`
	// Template is a core/v1 PodTemplateSpec.
	Template json.RawMessage `json:"template"`
}

// define refuses a template that is malformed, or asks for what Drydock would have to overrule. The
// cluster checks the rest when the Job is created.
func define(sent, _ maintenance.Document) (_, secrets any, err error) {
	var s settings
	if err := sent.Into(&s); err != nil {
		return nil, nil, err
	}
	s.Namespace = strings.TrimSpace(s.Namespace)
	_, err = s.podTemplate()
	return s, nil, err
}

func run(ctx context.Context, call action.Call, p *action.Progress) {
	var s settings
	settingsErr := call.Action.Settings.Into(&s)
	template, templateErr := s.podTemplate()
	env, parameterErr := call.Environment()
	if err := cmp.Or(settingsErr, templateErr, parameterErr); err != nil {
		p.Fail("the Job cannot be built: %v", err)
		return
	}
	judge := judgeJob
	if call.Action.Restarts() == maintenance.RestartsAlways {
		judge = judgeRestartingJob
	}
	Follow(ctx, call, p, Build(call, s.Namespace, template, env), judge)
}

func judgeJob(ctx context.Context, j *Run) error {
	if j.Job == nil {
		j.Progress.End(maintenance.Result{
			Unknown: true, Error: fmt.Sprintf("%v was deleted before its result was read, and is not created again", j),
		})
		return nil
	}
	verdict := VerdictOf(j.Job)
	// After an outage the Job controller can count a lost pod minutes before it gives its verdict.
	podCounted := j.Job.Status.Failed > 0
	if (verdict != nil || podCounted) && !Finished(j.Pod) {
		// The two watches keep no order between them, so the pod's end may still be on its way.
		if _, err := j.readPod(ctx); err != nil {
			return err
		}
	}
	switch {
	case Finished(j.Pod) && j.Pod.DeletionTimestamp == nil:
		j.Progress.End(j.PodResult(ctx))
	case verdict == nil && (j.Pod != nil || !podCounted):
		// A pod that is being deleted may exit with 0 on SIGTERM, its work half done. The Job decides.
		j.Progress.Wait("%s", j.WhyNotDone(ctx))
	case verdict != nil && verdict.Type == batchv1.JobComplete:
		j.Progress.End(maintenance.Result{Output: "The Job succeeded, but its pod went before its outputs were read."})
	case verdict != nil && verdict.Reason == batchv1.JobReasonDeadlineExceeded:
		j.Progress.End(maintenance.Result{
			Unknown: true, Error: fmt.Sprintf("%v was stopped at the action's timeout", j),
		})
	default:
		j.Progress.End(maintenance.Result{
			Unknown: true, Error: fmt.Sprintf("%v failed, and its pod was deleted before its exit status was read", j),
		})
	}
	return nil
}

// VerdictOf returns the condition that ended the Job, or nil.
func VerdictOf(job *batchv1.Job) *batchv1.JobCondition {
	for _, c := range job.Status.Conditions {
		if c.Status == corev1.ConditionTrue && (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed) {
			return &c
		}
	}
	return nil
}

// Finished reports whether the pod exists and has ended.
func Finished(pod *corev1.Pod) bool {
	return pod != nil && (pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed)
}
