package integration_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/workload"
)

func TestADrainWithNoSettingsStallsOnNothingHealthy(t *testing.T) {
	t.Parallel()
	runTrials(t,
		trialCase{"scratch volumes", 2, (*trial).scratchIsEvicted},
		trialCase{"an operator that listens for evictions", 2, (*trial).operatorHearsOfTheDrain},
		trialCase{"storage that waits for a critical pod", 2, (*trial).storageWaitsForCriticalPod},
		trialCase{"a strict topology spread", 3, (*trial).strictSpreadIsForeseen},
		trialCase{"a spread that honours taints", 3, (*trial).honouringSpreadGoesThrough},
		trialCase{"DRA devices", 2, (*trial).devicesAreWeighed},
	)
}

func (s *trial) scratchIsEvicted() {
	meshed := s.on(0, "meshed", 1)
	meshed.Edit = func(pod *corev1.PodSpec) {
		disk := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
		pod.Volumes = []corev1.Volume{{Name: "istio-data", VolumeSource: disk}, {Name: "files", VolumeSource: disk}}
		pod.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "files", MountPath: "/tmp"}}
	}
	s.Deploy(meshed.Deployment(), annotated(withEmptyDir(s.on(0, "cache", 1)), safeToEvict, "true").Deployment())
	s.startOnFirst(nil)
	s.succeeds()
}

func (s *trial) operatorHearsOfTheDrain() {
	kafka := s.on(0, "kafka", 1)
	budget := kafka.MaxUnavailable("0")
	// The garbage collector cannot look up an owner in an unknown group, so it leaves the budget alone.
	budget.OwnerReferences = []metav1.OwnerReference{
		{APIVersion: "kafka.example.com/v1", Kind: "Kafka", Name: "events", UID: "1", Controller: new(true)},
	}
	s.Deploy(kafka.StatefulSet(), budget)
	var heard atomic.Int64
	s.interceptEvictions(func(*admissionv1.AdmissionRequest) *metav1.Status {
		heard.Add(1)
		return &metav1.Status{Code: http.StatusTooManyRequests, Message: "the broker will be rolled"}
	})
	s.startOnFirst(nil)
	s.blockedBy("WaitingForOperator", "waiting for its operator", "Kafka/events", "the broker will be rolled")
	s.until("the eviction to be repeated", func() bool { return heard.Load() > 1 })
	s.removePod("kafka-0")
	s.succeeds()
}

func (s *trial) storageWaitsForCriticalPod() {
	dns := s.on(0, "dns", 1)
	dns.Edit = func(pod *corev1.PodSpec) { pod.PriorityClassName = "system-cluster-critical" }
	s.Deploy(dns.StatefulSet())
	unpin := s.pin(0)
	s.startOnFirst(nil)
	s.sees(0, "PodGone dns-0")
	unpin()
	s.succeeds()
}

func (s *trial) spreadStrictly(taints corev1.NodeInclusionPolicy) {
	web := s.Workload("web", 6)
	web.Edit = func(pod *corev1.PodSpec) {
		spread := &pod.TopologySpreadConstraints[0]
		spread.WhenUnsatisfiable, spread.NodeTaintsPolicy = corev1.DoNotSchedule, &taints
	}
	s.Deploy(web.Deployment(), web.MaxUnavailable("1"))
}

func (s *trial) strictSpreadIsForeseen() {
	s.spreadStrictly(corev1.NodeInclusionPolicyIgnore)
	s.requireFinding("NoRoom", "topology spread", "nodeTaintsPolicy: Honor")
	s.startOnFirst(nil)
	s.blockedBy("NoRoom", "didn't match pod topology spread constraints", "nodeTaintsPolicy: Honor")
	s.do("cancel")
	s.endsClean("CANCELLED")
}

func (s *trial) honouringSpreadGoesThrough() {
	s.spreadStrictly(corev1.NodeInclusionPolicyHonor)
	preview := s.server.Post("/v1/windows?validateOnly=true", s.window(object{"action": "none"}))
	if findings := preview.Get("preflight.0.findings"); len(findings.Array()) > 0 {
		s.t.Errorf("the preflight finds %s", findings)
	}
	s.startOnFirst(nil)
	s.succeeds()
}

func (s *trial) devicesAreWeighed() {
	api, ctx, driver := s.Cluster.Client.ResourceV1(), s.t.Context(), s.Name+".example.com"
	meta := metav1.ObjectMeta{Name: s.Name}
	_, err := api.DeviceClasses().Create(ctx, &resourcev1.DeviceClass{ObjectMeta: meta}, metav1.CreateOptions{})
	harness.Must(s.t, err)
	_, err = api.ResourceSlices().Create(ctx,
		&resourcev1.ResourceSlice{ObjectMeta: meta, Spec: resourcev1.ResourceSliceSpec{
			Driver: driver, NodeName: &s.Nodes[0], Pool: resourcev1.ResourcePool{Name: s.Name, ResourceSliceCount: 1},
			Devices: []resourcev1.Device{{Name: "gpu"}},
		}}, metav1.CreateOptions{})
	harness.Must(s.t, err)
	_, err = api.ResourceClaims(s.Name).Create(ctx,
		&resourcev1.ResourceClaim{ObjectMeta: meta, Spec: resourcev1.ResourceClaimSpec{Devices: resourcev1.DeviceClaim{
			Requests: []resourcev1.DeviceRequest{
				{Name: "gpu", Exactly: &resourcev1.ExactDeviceRequest{DeviceClassName: s.Name}},
			},
		}}}, metav1.CreateOptions{})
	harness.Must(s.t, err)
	model := workload.Spec{
		Namespace: s.Name, Name: "model", NodeSelector: map[string]string{harness.PoolLabel: s.Name},
		Edit: func(pod *corev1.PodSpec) {
			pod.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu", ResourceClaimName: &s.Name}}
		},
	}
	s.Deploy(model.StatefulSet())
	s.requireFinding("NoRoom", "model-0", "lack devices of "+driver)
}
