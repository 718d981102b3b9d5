package job

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
)

const requestTimeout = 10 * time.Second

// ensure returns the version to watch from. It reads before it creates: admission comes before the
// check of the name, so a refused create would not show that an earlier one had worked.
func (j *Run) ensure(ctx context.Context) (resourceVersion string, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	list, err := j.Kube.BatchV1().Jobs(j.want.Namespace).List(ctx, j.jobOptions())
	if err != nil {
		return "", j.cannot("read", err)
	}
	j.Job = nil
	if len(list.Items) > 0 {
		j.Job = &list.Items[0]
	}
	if j.Progress.Current().Accepted {
		return list.ResourceVersion, nil
	}
	if j.Job == nil {
		if err := j.create(ctx); err != nil || j.ended() {
			return "", err
		}
	}
	j.Progress.Accept()
	return list.ResourceVersion, nil
}

func (j *Run) create(ctx context.Context) error {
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
		j.Progress.Fail("the cluster refuses %v: %s", j, clusterCause(err))
	case err != nil:
		return j.cannot("create", err)
	default:
		j.Job = job
	}
	return nil
}

func (j *Run) jobOptions() metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: "metadata.name=" + j.want.Name}
}

func (j *Run) podOptions() metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: runLabel + "=" + j.want.Labels[runLabel]}
}

func (j *Run) readPod(ctx context.Context) (resourceVersion string, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	list, err := j.Kube.CoreV1().Pods(j.want.Namespace).List(ctx, j.podOptions())
	if err != nil {
		return "", j.cannot("read the pod of", err)
	}
	j.Pod = nil
	if len(list.Items) > 0 {
		j.Pod = &list.Items[0]
	}
	return list.ResourceVersion, nil
}

func (j *Run) cannot(verb string, err error) error {
	return fmt.Errorf("cannot %s %v: %s", verb, j, clusterCause(err))
}

// clusterCause leaves out the ports and addresses that make each network error unlike the last.
func clusterCause(err error) string {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return maintenance.Shorten(status.ErrStatus.Message, maintenance.MessageLimit)
	}
	return "the cluster does not answer: " + outbound.Cause(err)
}

// Delete removes the Job of a run, and its pod. It is safe to repeat.
func Delete(ctx context.Context, call action.Call, namespace string) error {
	if call.Kube == nil {
		return errors.New("delete a Job: there is no connection to the cluster")
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// By default a deleted Job leaves its pod behind.
	options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	name := jobName(call)
	if err := call.Kube.BatchV1().Jobs(namespace).Delete(ctx, name, options); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("delete Job %s/%s: %w", namespace, name, err)
	}
	return nil
}
