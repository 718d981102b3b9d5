package kube

import (
	"math"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/drydock-k8s/drydock/internal/inventory"
)

// evictedExits are the statuses with which SIGTERM and SIGKILL end a container.
var evictedExits = []int32{143, 137}

func trimJob(job *batchv1.Job) inventory.Job {
	j := inventory.Job{
		Namespace: intern(job.Namespace), UID: string(job.UID), Spare: math.MaxInt32, IndexLimit: math.MaxInt32,
	}
	switch evictionCounts(job.Spec.PodFailurePolicy) {
	case batchv1.PodFailurePolicyActionIgnore:
	case batchv1.PodFailurePolicyActionCount:
		failed := int(job.Status.Failed)
		if uncounted := job.Status.UncountedTerminatedPods; uncounted != nil {
			failed += len(uncounted.Failed)
		}
		j.Spare = int(ptr.Deref(job.Spec.BackoffLimit, 0)) - failed
		j.IndexLimit = ptr.Deref(job.Spec.BackoffLimitPerIndex, math.MaxInt32) - 1
	default:
		j.Spare = 0
	}
	return j
}

// evictionCounts finds what a Job does about an evicted pod. The first rule that matches decides. How the
// pod will exit is not known, so a rule that may match counts only if it is the harsher one.
func evictionCounts(policy *batchv1.PodFailurePolicy) batchv1.PodFailurePolicyAction {
	counted := false
	for _, rule := range ptr.Deref(policy, batchv1.PodFailurePolicy{}).Rules {
		may, must := ruleMatches(&rule)
		switch {
		case !may:
		case rule.Action == batchv1.PodFailurePolicyActionIgnore && must && !counted:
			return rule.Action
		case rule.Action != batchv1.PodFailurePolicyActionIgnore && rule.Action != batchv1.PodFailurePolicyActionCount:
			return rule.Action
		case must:
			return batchv1.PodFailurePolicyActionCount
		default:
			counted = counted || rule.Action == batchv1.PodFailurePolicyActionCount
		}
	}
	return batchv1.PodFailurePolicyActionCount
}

func ruleMatches(rule *batchv1.PodFailurePolicyRule) (may, must bool) {
	if codes := rule.OnExitCodes; codes != nil {
		hits := 0
		for _, exit := range evictedExits {
			if slices.Contains(codes.Values, exit) == (codes.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn) {
				hits++
			}
		}
		return hits > 0, hits == len(evictedExits)
	}
	must = slices.ContainsFunc(rule.OnPodConditions, func(c batchv1.PodFailurePolicyOnPodConditionsPattern) bool {
		return c.Type == corev1.DisruptionTarget && c.Status == corev1.ConditionTrue
	})
	return must, must
}
