package job

import (
	"context"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/drydock-k8s/drydock/internal/action"
)

// watchLifetime bounds how long a connection that has silently died can hide a change.
const watchLifetime = time.Minute

// Judge reports on a Job and its pod, and is called whenever either changes.
type Judge func(context.Context, *Run) error

// Run is one Job that is being followed.
type Run struct {
	action.Call
	Progress *action.Progress
	// Job and Pod are nil while they do not exist.
	Job *batchv1.Job
	Pod *corev1.Pod

	want  *batchv1.Job
	judge Judge
	// logsFailed is when the logs of the running pod last could not be read.
	logsFailed time.Time
}

func (j *Run) String() string { return "Job " + j.want.Namespace + "/" + j.want.Name }

func (j *Run) ended() bool { return j.Progress.Current().Result != nil }

// Follow creates the Job, if that has not been done, and follows it until it has a result or ctx ends.
func Follow(ctx context.Context, call action.Call, p *action.Progress, want *batchv1.Job, judge Judge) {
	j := &Run{Call: call, Progress: p, want: want, judge: judge}
	if j.Kube == nil || j.Task.Node == "" {
		j.Progress.Fail("the action %q runs on a node, and this task has none", j.Action.ID)
		return
	}
	var retries action.Backoff
	for {
		began := time.Now()
		err := j.watch(ctx)
		if j.ended() || ctx.Err() != nil {
			return
		}
		if err != nil {
			j.Progress.Wait("%v", err)
		}
		if time.Since(began) > action.LongestPause {
			retries = action.Backoff{}
		}
		if !retries.Sleep(ctx, 0) {
			return
		}
	}
}

// watch returns nil when the run has ended, and when a watch has to be started again.
func (j *Run) watch(ctx context.Context) error {
	jobsVersion, err := j.ensure(ctx)
	if err != nil || j.ended() {
		return err
	}
	if j.Job == nil {
		return j.judge(ctx, j)
	}
	watchCtx, cancel := context.WithTimeout(ctx, watchLifetime)
	defer cancel()
	options := j.jobOptions()
	options.ResourceVersion = jobsVersion
	jobs, err := j.Kube.BatchV1().Jobs(j.want.Namespace).Watch(watchCtx, options)
	if err != nil {
		return j.cannot("watch", err)
	}
	defer jobs.Stop()
	podsVersion, err := j.readPod(ctx)
	if err != nil {
		return err
	}
	options = j.podOptions()
	options.ResourceVersion = podsVersion
	pods, err := j.Kube.CoreV1().Pods(j.want.Namespace).Watch(watchCtx, options)
	if err != nil {
		return j.cannot("watch the pod of", err)
	}
	defer pods.Stop()

	var looks action.Backoff
	for {
		if err := j.judge(ctx, j); err != nil || j.ended() {
			return err
		}
		// A refused pod changes neither watched object, so its cause has to be looked for.
		var lookAgain <-chan time.Time
		if j.Pod == nil {
			lookAgain = time.After(time.Second + looks.Next())
		}
		var readLogs <-chan time.Time
		container := runningContainer(j.Pod)
		if container != "" {
			readLogs = time.After(max(logInterval, time.Until(j.logsFailed.Add(failedLogInterval))))
		}
		var event watch.Event
		select {
		case event = <-jobs.ResultChan():
		case event = <-pods.ResultChan():
		case <-lookAgain:
			continue
		case <-readLogs:
			if _, err := j.readLogs(ctx, container); err != nil {
				j.logsFailed = time.Now()
			}
			continue
		case <-watchCtx.Done():
		}
		if !j.apply(event) {
			return nil
		}
	}
}

// apply returns false for an error or a closed watch.
func (j *Run) apply(event watch.Event) bool {
	switch object := event.Object.(type) {
	case *batchv1.Job:
		if j.Job = object; event.Type == watch.Deleted {
			j.Job = nil
		}
	case *corev1.Pod:
		if j.Pod = object; event.Type == watch.Deleted {
			j.Pod = nil
		}
	default:
		return false
	}
	return true
}
