package integration_test

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// admissionVerdict is an admission webhook's ruling on one request. Nil allows it.
type admissionVerdict func(*admissionv1.AdmissionRequest) *metav1.Status

// intercept registers a real admission webhook for the pool alone, and returns once the API server
// calls it. probe makes a dry run of the request.
func (s *trial) intercept(
	operation registrationv1.OperationType, resource string, probe func(), decide admissionVerdict,
) {
	s.t.Helper()
	var live atomic.Bool
	hook := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID}
		if *review.Request.DryRun {
			live.Store(true)
		} else {
			review.Response.Result = decide(review.Request)
		}
		review.Response.Allowed = review.Response.Result == nil
		_ = json.NewEncoder(w).Encode(review) // The API server reports an answer that it did not get.
	}))
	s.t.Cleanup(hook.Close)

	webhook := registrationv1.ValidatingWebhook{
		Name: "guard.example.com", AdmissionReviewVersions: []string{"v1"},
		SideEffects: new(registrationv1.SideEffectClassNone), TimeoutSeconds: new(int32(30)),
		ClientConfig: registrationv1.WebhookClientConfig{URL: &hook.URL, CABundle: pem.EncodeToMemory(&pem.Block{
			Type: "CERTIFICATE", Bytes: hook.Certificate().Raw,
		})},
		Rules: []registrationv1.RuleWithOperations{{
			Operations: []registrationv1.OperationType{operation},
			Rule: registrationv1.Rule{
				APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{resource},
			},
		}},
	}
	if resource == "nodes" {
		webhook.ObjectSelector = &metav1.LabelSelector{MatchLabels: map[string]string{harness.PoolLabel: s.Name}}
	} else {
		webhook.NamespaceSelector = &metav1.LabelSelector{
			MatchLabels: map[string]string{corev1.LabelMetadataName: s.Name},
		}
	}
	webhooks := s.Cluster.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	created, err := webhooks.Create(s.t.Context(), &registrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{GenerateName: s.Name + "-"},
		Webhooks:   []registrationv1.ValidatingWebhook{webhook},
	}, metav1.CreateOptions{})
	harness.Must(s.t, err)
	s.removeAfterwards(webhooks.Delete, created.Name)
	harness.Eventually(s.t, func() error {
		if probe(); !live.Load() {
			return errors.New("the API server does not call the webhook")
		}
		return nil
	})
}

func (s *trial) interceptEvictions(decide admissionVerdict) {
	s.t.Helper()
	s.intercept(registrationv1.Create, "pods/eviction", func() {
		// Admission comes before the look-up, so the pod need not exist.
		_ = s.Cluster.Client.PolicyV1().RESTClient().Post().AbsPath("/api/v1/namespaces",
			s.Name, "pods/probe/eviction").Param("dryRun", metav1.DryRunAll).
			Body(&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: "probe"}}).Do(s.t.Context())
	}, decide)
}

// stallEviction holds the first eviction inside the API server, so that the test can change the
// cluster under it. arrived waits for that eviction, and release lets it go on.
func (s *trial) stallEviction() (arrived, release func()) {
	s.t.Helper()
	var seen atomic.Bool
	gate := make(chan struct{})
	s.interceptEvictions(func(*admissionv1.AdmissionRequest) *metav1.Status {
		seen.Store(true)
		<-gate
		return nil
	})
	release = sync.OnceFunc(func() { close(gate) })
	s.t.Cleanup(release)
	return func() { s.t.Helper(); s.until("an eviction", seen.Load) }, release
}

// refuseCordonChange has the API server refuse to set the nodes' unschedulable to this value, until lift is called.
func (s *trial) refuseCordonChange(to bool) (lift func()) {
	s.t.Helper()
	var lifted atomic.Bool
	s.intercept(registrationv1.Update, "nodes", func() {
		_, _ = s.Cluster.Client.CoreV1().Nodes().Patch(s.t.Context(), s.Nodes[0],
			types.MergePatchType, []byte(`{}`), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
	}, func(request *admissionv1.AdmissionRequest) *metav1.Status {
		var before, after corev1.Node
		err := errors.Join(json.Unmarshal(request.OldObject.Raw, &before), json.Unmarshal(request.Object.Raw, &after))
		if err != nil {
			return &metav1.Status{Message: err.Error()}
		}
		if !lifted.Load() && before.Spec.Unschedulable != to && after.Spec.Unschedulable == to {
			return &metav1.Status{Code: http.StatusForbidden, Message: "nodes are frozen"}
		}
		return nil
	})
	return func() { lifted.Store(true) }
}
