package action

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
)

const requestTimeout = 10 * time.Second

// ensure returns the version to watch from. It reads before it creates: admission comes before the
// check of the name, so a refused create would not show that an earlier one had worked.
func (j *jobRun) ensure(ctx context.Context) (resourceVersion string, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	list, err := j.Kube.BatchV1().Jobs(j.want.Namespace).List(ctx, j.jobOptions())
	if err != nil {
		return "", j.cannot("read", err)
	}
	j.job = nil
	if len(list.Items) > 0 {
		j.job = &list.Items[0]
	}
	if j.progress.current.Accepted {
		return list.ResourceVersion, nil
	}
	if j.job == nil {
		if err := j.create(ctx); err != nil || j.ended() {
			return "", err
		}
	}
	j.progress.set(Report{Accepted: true})
	return list.ResourceVersion, nil
}

func (j *jobRun) create(ctx context.Context) error {
	left := j.Action.Limit()
	if deadline := j.Task.Run.Deadline; !deadline.IsZero() {
		left = time.Until(deadline)
	}
	if left <= 0 {
		return fmt.Errorf("%v is not created, because the action's time has run out", j)
	}
	setTimeLimits(j.want, left)
	jobs := j.Kube.BatchV1().Jobs(j.want.Namespace)
	job, err := jobs.Create(ctx, j.want.DeepCopy(), metav1.CreateOptions{FieldManager: "drydock"})
	if apierrors.IsAlreadyExists(err) {
		job, err = jobs.Get(ctx, j.want.Name, metav1.GetOptions{})
	}
	switch {
	case apierrors.IsInvalid(err), apierrors.IsRequestEntityTooLargeError(err):
		j.progress.fail("the cluster refuses %v: %s", j, clusterCause(err))
	case err != nil:
		return j.cannot("create", err)
	default:
		j.job = job
	}
	return nil
}

func (j *jobRun) jobOptions() metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: "metadata.name=" + j.want.Name}
}

func (j *jobRun) podOptions() metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: runLabel + "=" + j.want.Labels[runLabel]}
}

func (j *jobRun) readPod(ctx context.Context) (resourceVersion string, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	list, err := j.Kube.CoreV1().Pods(j.want.Namespace).List(ctx, j.podOptions())
	if err != nil {
		return "", j.cannot("read the pod of", err)
	}
	j.pod = nil
	if len(list.Items) > 0 {
		j.pod = &list.Items[0]
	}
	return list.ResourceVersion, nil
}

func (j *jobRun) cannot(verb string, err error) error {
	return fmt.Errorf("cannot %s %v: %s", verb, j, clusterCause(err))
}

// clusterCause leaves out the ports and addresses that make each network error unlike the last.
func clusterCause(err error) string {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return maintenance.Shorten(status.ErrStatus.Message, maintenance.MessageLimit)
	}
	return "the cluster does not answer: " + outbound.Cause(err)
}

func (r *Runner) deleteJob(ctx context.Context, call Call, namespace string) error {
	if call.Kube == nil {
		return errors.New("delete a Job: there is no connection to the cluster")
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// By default a deleted Job leaves its pod behind.
	options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	name := r.jobName(call)
	if err := call.Kube.BatchV1().Jobs(namespace).Delete(ctx, name, options); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("delete Job %s/%s: %w", namespace, name, err)
	}
	return nil
}
