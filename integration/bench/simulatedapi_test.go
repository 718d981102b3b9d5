package bench

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
)

var protobufEncoder = scheme.Codecs.WithoutConversion().
	EncoderForVersion(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), corev1.SchemeGroupVersion)

func simulatedName(i int) string { return fmt.Sprintf("sim-%03d", i) }

// simulate serves so many clusters over TLS, each to its own token, and returns a kubeconfig for them all.
func simulate(tb testing.TB, n int, p population) (clusters []*simulated, kubeconfig string) {
	tb.Helper()
	server := httptest.NewUnstartedServer(simulatedAPI(func(r *http.Request) *simulated {
		return clusters[indexOf(r.Header.Get("Authorization"))]
	}))
	// A client that dials several times at once drops the spare connections, which is no news.
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.StartTLS()
	tb.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	var contexts []controlplane.Context
	for i := range n {
		clusters = append(clusters, newSimulated(i, p))
		contexts = append(contexts,
			controlplane.Context{Name: simulatedName(i), URL: server.URL, Token: simulatedName(i), CA: ca})
	}
	return clusters, harness.Kubeconfig(tb, contexts...)
}

func simulatedAPI(clusterOf func(*http.Request) *simulated) http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, answer func(*simulated, *http.Request) (runtime.Object, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			s := clusterOf(r)
			if r.URL.Query().Get("watch") == "true" {
				s.watch(w, r)
				return
			}
			s.mutex.Lock()
			defer s.mutex.Unlock()
			body, err := answer(s, r)
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
			_ = protobufEncoder.Encode(body, w)
		})
	}
	for pattern, body := range map[string]runtime.Object{
		"GET /apis/apps/v1/daemonsets": &appsv1.DaemonSetList{
			ListMeta: metav1.ListMeta{ResourceVersion: "1"},
		},
		"GET /api/v1/persistentvolumes": &corev1.PersistentVolumeList{
			ListMeta: metav1.ListMeta{ResourceVersion: "1"},
		},
		"POST /api/v1/namespaces/{namespace}/events":                &corev1.Event{},
		"POST /apis/events.k8s.io/v1/namespaces/{namespace}/events": &eventsv1.Event{},
		"POST /apis/authorization.k8s.io/v1/selfsubjectaccessreviews": &authorizationv1.SelfSubjectAccessReview{
			Status: authorizationv1.SubjectAccessReviewStatus{Allowed: true},
		},
	} {
		handle(pattern, func(*simulated, *http.Request) (runtime.Object, error) { return body.DeepCopyObject(), nil })
	}
	mux.HandleFunc("GET /version", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"gitVersion": "v1.34.3"}`)
	})
	handle("GET /api/v1/namespaces/kube-system", func(s *simulated, _ *http.Request) (runtime.Object, error) {
		return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{UID: uid(4, s.identity)}}, nil
	})
	handle("GET /api/v1/nodes/{name}", func(s *simulated, r *http.Request) (runtime.Object, error) {
		return s.node(indexOf(r.PathValue("name"))), nil
	})
	handle("GET /api/v1/nodes", func(s *simulated, r *http.Request) (runtime.Object, error) {
		list := &corev1.NodeList{}
		list.ListMeta = page(r, s.nodes, func(i int) { list.Items = append(list.Items, *s.node(i)) })
		return list, nil
	})
	handle("GET /apis/policy/v1/poddisruptionbudgets", func(s *simulated, r *http.Request) (runtime.Object, error) {
		list := &policyv1.PodDisruptionBudgetList{}
		list.ListMeta = page(r, s.apps(), func(i int) { list.Items = append(list.Items, *s.budget(i)) })
		return list, nil
	})
	handle("GET /api/v1/pods", (*simulated).listPods)
	handle("PATCH /api/v1/nodes/{name}", (*simulated).patchNode)
	handle("PATCH /api/v1/nodes/{name}/status", (*simulated).patchNode)
	handle("POST /api/v1/namespaces/{namespace}/pods/{name}/eviction", (*simulated).evict)
	return mux
}

// page calls add with the indexes that a list's limit and continue token ask for.
func page(r *http.Request, total int, add func(i int)) metav1.ListMeta {
	meta := metav1.ListMeta{ResourceVersion: "1"}
	from, _ := strconv.Atoi(r.FormValue("continue"))
	if limit, _ := strconv.Atoi(r.FormValue("limit")); limit > 0 && from+limit < total {
		total, meta.Continue = from+limit, strconv.Itoa(from+limit)
	}
	for i := from; i < total; i++ {
		add(i)
	}
	return meta
}

func (s *simulated) listPods(r *http.Request) (runtime.Object, error) {
	list := &corev1.PodList{}
	add := func(i int) {
		if !s.evicted[i] {
			list.Items = append(list.Items, *s.runningPod(i))
		}
	}
	if node, one := strings.CutPrefix(r.FormValue("fieldSelector"), "spec.nodeName="); one {
		for i := indexOf(node); i < s.pods; i += s.nodes {
			add(i)
		}
	} else {
		list.ListMeta = page(r, s.pods, add)
	}
	return list, nil
}

// watch reports evicted pods and nothing else, since all other changes are the watcher's own.
func (s *simulated) watch(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	var deletions chan *corev1.Pod
	if r.URL.Path == "/api/v1/pods" {
		deletions = s.deletions
	}
	for http.NewResponseController(w).Flush() == nil {
		select {
		case <-r.Context().Done():
			return
		case pod := <-deletions:
			pod.APIVersion, pod.Kind = "v1", "Pod"
			if json.NewEncoder(w).Encode(object{"type": "DELETED", "object": pod}) != nil {
				return
			}
		}
	}
}
