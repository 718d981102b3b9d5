package integration_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/cloud"
)

// cloudScene adds the actions "provision" and "retire".
type cloudScene struct {
	*scene
	cloud *cloud.Cloud
	// ordered is closed once the first order has been carried out. Its answer waits for answer.
	ordered, answer chan struct{}
}

func newCloudScene(t *testing.T, nodes int) *cloudScene {
	t.Helper()
	return cloudSceneOn(newScene(t, nodes))
}

func cloudSceneOn(base *scene) *cloudScene {
	t := base.t
	t.Helper()
	s := &cloudScene{scene: base, ordered: make(chan struct{}), answer: make(chan struct{})}
	s.cloud = cloud.New(s.Cluster.Cluster)
	var first sync.Once
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.cloud.ServeHTTP(w, r)
		first.Do(func() { close(s.ordered) })
		select {
		case <-s.answer:
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(func() {
		provider.CloseClientConnections()
		provider.Close()
		for _, name := range s.cloud.Made() {
			_ = s.Cluster.Kubelets.Delete(context.Background(), name)
		}
	})
	for _, id := range []string{"provision", "retire"} {
		s.server.Post("/v1/actions?actionId="+id, object{"webhook": object{"url": provider.URL + "/" + id}})
	}
	web := s.Workload("web", 4)
	s.Deploy(web.Deployment(), web.MaxUnavailable("1"))
	return s
}

func (s *cloudScene) replace(kind string, options, fields object) {
	s.t.Helper()
	options["provision"], options["retire"] = "provision", "retire"
	fields["strategy"], fields["action"] = object{kind: options}, nil
	s.book("w", fields)
}

// killAtFirstOrder kills the server after a node has been made and before the server has heard of it.
func (s *cloudScene) killAtFirstOrder() {
	<-s.ordered
	s.server.Kill()
	close(s.answer)
	s.server.Start()
}

// requireNodes fails the test unless the pool has exactly these nodes, all free of Drydock's marks.
func (s *cloudScene) requireNodes(want []string) {
	s.t.Helper()
	list, err := s.Cluster.Client.CoreV1().Nodes().List(s.t.Context(), metav1.ListOptions{LabelSelector: s.Selector})
	harness.Must(s.t, err)
	var names []string
	for i := range list.Items {
		names = append(names, list.Items[i].Name)
		harness.Must(s.t, leftovers(&list.Items[i]))
	}
	if !slices.Equal(names, want) {
		s.t.Errorf("the pool has the nodes %v, want %v", names, want)
	}
}

// capacity returns the fewest nodes that took pods, and the most that existed, at any moment.
func capacity(history harness.History) (fewest, most int) {
	nodes := map[string]*corev1.Node{}
	fewest = 1 << 30
	for _, event := range history {
		if event.Kind == harness.NodeDeleted {
			delete(nodes, event.NodeName)
		} else if event.Node != nil {
			nodes[event.NodeName] = event.Node
		}
		serving := 0
		for _, node := range nodes {
			if !node.Spec.Unschedulable && harness.Conditions(node)["Ready"] == "True" {
				serving++
			}
		}
		if !event.Initial {
			fewest, most = min(fewest, serving), max(most, len(nodes))
		}
	}
	return fewest, most
}

func TestSurgeNeverDipsAndSurvivesAKill(t *testing.T) {
	t.Parallel()
	s := newCloudScene(t, 4)
	s.server.Post("/v1/policies?policyId=one",
		object{"clusters": []string{s.Cluster.Name}, "nodeSelector": s.Selector, "maxUnavailable": 1})
	s.replace("surge", object{"maxSurge": 2},
		object{"parameters": object{"version": "v1.34.9"}, "verify": object{"kubeletVersion": "1.34.9"}})
	s.killAtFirstOrder()
	s.awaitWindow("w", "SUCCEEDED")

	if made := s.cloud.Made(); len(made) != 4 {
		t.Errorf("%d nodes were made, want 4: %v", len(made), made)
	}
	s.requireNodes(s.cloud.Made())
	history := s.observer.History()
	if fewest, most := capacity(history); fewest != 4 || most != 6 {
		t.Errorf("the pool had at least %d serving nodes and at most %d in all, want 4 and 6", fewest, most)
	}
	if fewest := history.FewestReady("web"); fewest < 3 {
		t.Errorf("web fell to %d ready pods", fewest)
	}
	var zones []string
	for _, event := range history.Matching("Cordoned") {
		zones = append(zones, event.Node.Labels[corev1.LabelTopologyZone])
	}
	if !slices.IsSorted(zones) {
		t.Errorf("the zones went in the order %v, want one at a time", zones)
	}
	refusal := s.server.Expect(http.StatusBadRequest, http.MethodPost, "/v1/windows/w:rollback", object{})
	if !containsAll(refusal.String(), []string{"has retired nodes", "ROLLBACK"}) {
		t.Errorf("the refusal does not give the reason: %s", refusal)
	}
}

func TestSurgeDrainsNothingWhileQuotaIsRefused(t *testing.T) {
	t.Parallel()
	s := newCloudScene(t, 2)
	close(s.answer)
	s.cloud.Refuse("quota CPUS exceeded")
	s.replace("surge", object{}, object{"nodes": s.only(0)})
	s.awaitBlocker("w", "ProvisionRefused", "quota CPUS exceeded", s.Nodes[0])
	if cordons := s.observer.History().Matching("Cordoned"); len(cordons) > 0 {
		t.Errorf("a node was cordoned without a successor: %v", cordons)
	}
	s.cloud.Refuse("")
	s.awaitWindow("w", "SUCCEEDED")
	s.requireNodes(slices.Sorted(slices.Values(append(s.cloud.Made(), s.Nodes[1]))))
}

func TestSurgeWithoutExtraNodesRetiresFirst(t *testing.T) {
	t.Parallel()
	s := newCloudScene(t, 3)
	close(s.answer)
	s.replace("surge", object{"maxSurge": "0"}, object{"maxUnavailable": 1})
	s.awaitWindow("w", "SUCCEEDED")
	s.requireNodes(s.cloud.Made())
	if fewest, most := capacity(s.observer.History()); fewest != 2 || most != 3 {
		t.Errorf("the pool had at least %d serving nodes and at most %d in all, want 2 and 3", fewest, most)
	}
}

func TestBadSuccessorHaltsTheSurgeAndRollbackRetiresIt(t *testing.T) {
	t.Parallel()
	s := newCloudScene(t, 2)
	close(s.answer)
	s.replace("surge", object{}, object{"verify": object{"kubeletVersion": "v9", "timeout": "1s"}})
	s.awaitWindow("w", "HALTED")
	if cordons := s.observer.History().Matching("Cordoned"); len(cordons) > 0 {
		t.Errorf("a node was cordoned for a successor that failed: %v", cordons)
	}
	s.server.Post("/v1/windows/w:rollback", object{})
	s.awaitWindow("w", "ROLLED_BACK")
	s.requireNodes(s.Nodes)
}

// soakingGreen takes a blue-green window to the soak of its pool, with a kill on the way.
func soakingGreen(t *testing.T) *cloudScene {
	t.Helper()
	s := newCloudScene(t, 3)
	s.server.Post("/v1/policies?policyId=one",
		object{"clusters": []string{s.Cluster.Name}, "nodeSelector": s.Selector, "maxUnavailable": 1})
	s.replace("blueGreen", object{"batchSoak": "1h", "poolSoak": "1h"}, object{"maxUnavailable": 2})
	s.killAtFirstOrder()
	s.awaitBlocker("w", "Soaking", "batch")
	history := s.observer.History()
	drains, cordons := len(history.Matching("Condition DrainInProgress=True")), history.MostCordoned()
	if drains != 2 || cordons != 3 {
		t.Errorf("in the first soak %d nodes have been drained and %d cordoned, want 2 and 3", drains, cordons)
	}
	s.server.Post("/v1/windows/w:complete", object{})
	s.awaitBlocker("w", "Soaking", "green pool")
	s.server.Restart()
	for _, pod := range s.Pods("app=web") {
		if slices.Contains(s.Nodes, pod.Spec.NodeName) {
			t.Errorf("pod %s is still on a blue node", pod.Name)
		}
	}
	if deleted := s.observer.History().Matching("NodeDeleted"); len(deleted) > 0 {
		t.Errorf("a node was retired before the soak had ended: %v", deleted)
	}
	return s
}

func (s *cloudScene) requireWholeThroughout() {
	s.t.Helper()
	history := s.observer.History()
	if fewest, most := capacity(history); fewest != 3 || most != 6 {
		s.t.Errorf("the pool had at least %d serving nodes and at most %d in all, want 3 and 6", fewest, most)
	}
	if fewest := history.FewestReady("web"); fewest < 3 {
		s.t.Errorf("web fell to %d ready pods", fewest)
	}
}

func TestBlueGreenCompleted(t *testing.T) {
	t.Parallel()
	s := soakingGreen(t)
	s.server.Post("/v1/windows/w:complete", object{})
	s.awaitWindow("w", "SUCCEEDED")
	s.requireNodes(s.cloud.Made())
	s.requireWholeThroughout()
	refusal := s.server.Expect(http.StatusBadRequest, http.MethodPost, "/v1/windows/w:rollback", object{})
	if !containsAll(refusal.String(), []string{"no pool to go back to"}) {
		t.Errorf("the refusal does not give the reason: %s", refusal)
	}
}

func TestBlueGreenRolledBackFromItsSoak(t *testing.T) {
	t.Parallel()
	s := soakingGreen(t)
	// The pods stay until after the kill, which could otherwise cut off an eviction and stall their
	// budget for two minutes.
	protect := func(value string) {
		for _, pod := range s.Pods("app=web") {
			s.AnnotatePod(pod.Name, "karpenter.sh/do-not-disrupt", value)
		}
	}
	protect("true")
	s.server.Post("/v1/windows/w:rollback", object{})
	s.observer.Await("", "Uncordoned", "Cordoned")
	s.server.Restart()
	protect("false")
	s.awaitWindow("w", "ROLLED_BACK")
	s.requireNodes(s.Nodes)
	s.requireWholeThroughout()
}
