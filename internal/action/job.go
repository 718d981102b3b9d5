package action

import (
	"cmp"
	"context"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

var jobKind = kind{
	handles: func(a *maintenance.Action) bool { return a.Job != nil },
	run:     (*Runner).runJob,
	finish: func(r *Runner, ctx context.Context, call Call) error {
		return r.deleteJob(ctx, call, call.Action.Job.Namespace)
	},
}

func (r *Runner) runJob(ctx context.Context, call Call, p *progress) {
	template, templateErr := templateOf(call.Action.Job)
	parameters, parameterErr := parameterEnv(call.Action.Values(call.Task.Run.Parameters))
	if err := cmp.Or(templateErr, parameterErr); err != nil {
		p.fail("the Job cannot be built: %v", err)
		return
	}
	env, judge := append(facts(call), parameters...), judgeJob
	if call.Action.Restarts() == maintenance.RestartsAlways {
		env, judge = append(env, literal(BootIDVariable, call.Task.Run.BootID)), judgeRestartingJob
	}
	want := r.jobFor(call, call.Action.Job.Namespace, template, env)
	(&jobRun{Call: call, progress: p, want: want, judge: judge}).run(ctx)
}

func judgeJob(ctx context.Context, j *jobRun) error {
	if j.job == nil {
		j.progress.end(maintenance.Result{
			Unknown: true, Error: fmt.Sprintf("%v was deleted before its result was read, and is not created again", j),
		})
		return nil
	}
	verdict := verdictOf(j.job)
	// After an outage the Job controller can count a lost pod minutes before it gives its verdict.
	podCounted := j.job.Status.Failed > 0
	if (verdict != nil || podCounted) && !finished(j.pod) {
		// The two watches keep no order between them, so the pod's end may still be on its way.
		if _, err := j.readPod(ctx); err != nil {
			return err
		}
	}
	switch {
	case finished(j.pod) && j.pod.DeletionTimestamp == nil:
		j.progress.end(j.podResult(ctx))
	case verdict == nil && (j.pod != nil || !podCounted):
		// A pod that is being deleted may exit with 0 on SIGTERM, its work half done. The Job decides.
		j.progress.wait("%s", j.whyNotDone(ctx))
	case verdict != nil && verdict.Type == batchv1.JobComplete:
		j.progress.end(maintenance.Result{})
	case verdict != nil && verdict.Reason == batchv1.JobReasonDeadlineExceeded:
		j.progress.end(maintenance.Result{Unknown: true, Error: fmt.Sprintf("%v was stopped at the action's timeout", j)})
	default:
		j.progress.end(maintenance.Result{
			Unknown: true, Error: fmt.Sprintf("%v failed, and its pod was deleted before its exit status was read", j),
		})
	}
	return nil
}

func verdictOf(job *batchv1.Job) *batchv1.JobCondition {
	for _, c := range job.Status.Conditions {
		if c.Status == corev1.ConditionTrue && (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed) {
			return &c
		}
	}
	return nil
}

func finished(pod *corev1.Pod) bool {
	return pod != nil && (pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed)
}
