package kube

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func TestWhichEmptyDirsAreScratch(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		medium      corev1.StorageMedium
		annotations map[string]string
		// mounts are pairs of a container and a path.
		mounts  []string
		scratch bool
	}{
		"data":                 {mounts: []string{"app", "/var/lib/data"}},
		"unmounted":            {},
		"lookalike":            {mounts: []string{"app", "/tmpdata", "app", "/running", "app", "/tmp/../data"}},
		"shared-with-the-mesh": {mounts: []string{"app", "/data", "istio-proxy", "/data"}},
		"another-is-named":     {annotations: map[string]string{safeToEvictAnnotation + "-local-volumes": "another"}},
		"not-safe":             {annotations: map[string]string{safeToEvictAnnotation: "false"}},
		"restored":             {mounts: []string{"init", "/tmp/restore", "mysql", "/var/lib/mysql"}},
		"lock":                 {mounts: []string{"init", "/run"}, scratch: true},
		"virt-bin-share-dir":   {scratch: true},
		"memory":               {medium: corev1.StorageMediumMemory, scratch: true},
		"named": {
			annotations: map[string]string{safeToEvictAnnotation + "-local-volumes": "other, named"}, scratch: true,
		},
		"safe":         {annotations: map[string]string{safeToEvictAnnotation: "true"}, scratch: true},
		"istio-data":   {scratch: true},
		"injected":     {mounts: []string{"linkerd-proxy", "/etc/proxy"}, scratch: true},
		"tmp":          {mounts: []string{"app", "/tmp"}, scratch: true},
		"socket":       {mounts: []string{"app", "/var/run/app/"}, scratch: true},
		"shm":          {mounts: []string{"app", "/dev/shm"}, scratch: true},
		"scratch-data": {mounts: []string{"postgres", "/controller", "postgres", "/run"}, scratch: true},
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: tc.annotations}}
		pod.Spec.Volumes = []corev1.Volume{
			{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: tc.medium}}},
		}
		for i := 0; i < len(tc.mounts); i += 2 {
			containers := &pod.Spec.Containers
			if tc.mounts[i] == "init" {
				containers = &pod.Spec.InitContainers
			}
			*containers = append(*containers, corev1.Container{
				Name: tc.mounts[i], VolumeMounts: []corev1.VolumeMount{{Name: name, MountPath: tc.mounts[i+1]}},
			})
		}
		if got := trimPod(pod).LocalData; (got == "") != tc.scratch {
			t.Errorf("%s: the local data is %q", name, got)
		}
	}
}

func TestDoNotDisruptIsReadAsKarpenterReadsIt(t *testing.T) {
	t.Parallel()
	const forEver, not = 0, -1
	for value, want := range map[string]int64{
		"true": forEver, "4h": 1000 + 4*3600, "1h30m": 1000 + 5400, "false": not, "": not, "0s": not, "-1h": not,
		"4d": not, "True": not,
	} {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"karpenter.sh/do-not-disrupt": value}},
		}
		if unstarted := trimPod(pod); unstarted.DoNotDisrupt != (want != not) || unstarted.DisruptAfter != 0 {
			t.Errorf("%q, before the start: %+v", value, unstarted)
		}
		pod.Status.StartTime = new(metav1.NewTime(time.Unix(1000, 0)))
		if got := trimPod(pod); got.DoNotDisrupt != (want != not) || got.DisruptAfter != max(want, 0) {
			t.Errorf("%q: %+v", value, got)
		}
	}
}

func TestHowManyEvictionsAJobSurvives(t *testing.T) {
	t.Parallel()
	type rule = batchv1.PodFailurePolicyRule
	onExit := func(
		action batchv1.PodFailurePolicyAction, operator batchv1.PodFailurePolicyOnExitCodesOperator, codes ...int32,
	) rule {
		return rule{
			Action:      action,
			OnExitCodes: &batchv1.PodFailurePolicyOnExitCodesRequirement{Operator: operator, Values: codes},
		}
	}
	onDisruption := func(action batchv1.PodFailurePolicyAction) rule {
		return rule{Action: action, OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{
			{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue},
		}}
	}
	const many = 100
	for name, tc := range map[string]struct {
		rules []rule
		want  int
	}{
		"no policy":                     {nil, 2},
		"disruptions are ignored":       {[]rule{onExit("FailJob", "In", 42), onDisruption("Ignore")}, many},
		"disruptions are fatal":         {[]rule{onDisruption("FailJob")}, 0},
		"any failure is fatal first":    {[]rule{onExit("FailJob", "NotIn", 0), onDisruption("Ignore")}, 0},
		"a kill may fail the index":     {[]rule{onExit("FailIndex", "In", 137)}, 0},
		"a kill may be counted first":   {[]rule{onExit("Count", "In", 137), onDisruption("Ignore")}, 2},
		"only one signal is ignored":    {[]rule{onExit("Ignore", "In", 143)}, 2},
		"both signals are ignored":      {[]rule{onExit("Ignore", "In", 137, 143)}, many},
		"a later rule is not consulted": {[]rule{onDisruption("Count"), onExit("FailJob", "NotIn", 0)}, 2},
	} {
		job := &batchv1.Job{Spec: batchv1.JobSpec{
			BackoffLimit: new(int32(6)), PodFailurePolicy: &batchv1.PodFailurePolicy{Rules: tc.rules},
		}}
		job.Status.Failed = 3
		job.Status.UncountedTerminatedPods = &batchv1.UncountedTerminatedPods{Failed: make([]types.UID, 1)}
		if got := trimJob(job).Spare; min(got, many) != tc.want {
			t.Errorf("%s: it survives %d, want %d", name, got, tc.want)
		}
	}
}
