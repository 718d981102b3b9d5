package integration_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
	"github.com/drydock-k8s/drydock/internal/sandbox/workload"
)

const (
	postponeUntil = "drydock.dev/postpone-until"
	avoidHours    = "drydock.dev/avoid-hours"
)

func TestWorkloadOwners(t *testing.T) {
	t.Parallel()
	runTrials(t,
		trialCase{"they see a move coming, and how it went", 3, (*trial).ownersSeeAMove},
		trialCase{"they hear of a cancellation", 2, (*trial).ownersHearOfCancelling},
		trialCase{"a postponed node goes last", 3, (*trial).postponedNodeGoesLast},
		trialCase{"a batch run is spared", 2, (*trial).batchRunIsSpared},
		trialCase{"a namespace sets the defaults", 2, (*trial).namespaceSetsDefaults},
		trialCase{"a replacement that cannot be had is given up", 2, (*trial).wishedReplacementIsDeclined},
		trialCase{"the clock runs on through a second window", 2, (*trial).wishesRunOut},
		trialCase{"startNow overrides on the record", 2, (*trial).startNowOverridesWishes},
		trialCase{"a mistake is named", 1, (*trial).mistakeIsNamed},
		trialCase{"no common hour is found at booking", 1, (*trial).noCommonHour},
	)
}

func (s *trial) wishing(node int, name string, replicas int32, annotations ...string) workload.Spec {
	spec := s.on(node, name, replicas)
	spec.Annotations = map[string]string{}
	for pair := range slices.Chunk(annotations, 2) {
		spec.Annotations[pair[0]] = pair[1]
	}
	return spec
}

func (s *trial) annotateNamespace(annotations string) {
	s.t.Helper()
	_, err := s.Cluster.Client.CoreV1().Namespaces().Patch(s.t.Context(), s.Name, types.MergePatchType,
		[]byte(`{"metadata": {"annotations": `+annotations+`}}`), metav1.PatchOptions{})
	harness.Must(s.t, err)
}

// seen waits until a field of a workload has a value, and returns the list that has only that workload.
func (s *trial) seen(name, field, want string) harness.Response {
	s.t.Helper()
	filter := url.QueryEscape(fmt.Sprintf("namespace = %q AND workload = %q", s.Name, name))
	return s.server.AwaitFunc("/v1/clusters/-/workloads?filter="+filter, field+" = "+want,
		func(r harness.Response) bool { return r.Get("workloads.0."+field).String() == want })
}

// eventsOn lists the Kubernetes Events of one reason on a workload.
func (s *trial) eventsOn(name, reason string) []corev1.Event {
	s.t.Helper()
	events, err := s.Cluster.Client.CoreV1().Events(s.Name).List(s.t.Context(),
		metav1.ListOptions{FieldSelector: "involvedObject.name=" + name + ",reason=" + reason})
	harness.Must(s.t, err)
	return events.Items
}

func (s *trial) told(name, reason string, words ...string) (found corev1.Event) {
	s.t.Helper()
	harness.Eventually(s.t, func() error {
		events := s.eventsOn(name, reason)
		at := slices.IndexFunc(events, func(e corev1.Event) bool { return containsAll(e.Message, words) })
		if at < 0 {
			return fmt.Errorf("no %s on %s says %q: %v", reason, name, words, events)
		}
		found = events[at]
		return nil
	})
	return found
}

func (s *trial) ownersSeeAMove() {
	spec := s.wishing(0, "web", 3, kubelet.StartDelayAnnotation, "2s")
	s.Deploy(spec.Deployment(), spec.MaxUnavailable("1"))
	subscriber := harness.NewReceiver(s.t)
	s.server.Post("/v1/subscriptions?subscriptionId="+s.Name,
		object{"namespaces": []string{s.Name}, "webhook": object{"url": subscriber.URL}})
	start := time.Now().Add(48 * time.Hour).UTC().Truncate(time.Second)
	s.start(object{"nodes": s.only(0), "startTime": start, "title": "Secret of another team"})

	coming := s.seen("web", "moves.0.forecast.startTime", start.Format(time.RFC3339))
	s.requireField(coming, "workloads.0.moves.0.window", s.Name)
	s.requireField(coming, "workloads.0.moves.0.podsToMove", "3")
	planned := s.told("web", "MaintenancePlanned", s.Name, "3 of its pods", start.Format(time.RFC3339))
	deployment, err := s.Cluster.Client.AppsV1().Deployments(s.Name).Get(s.t.Context(), "web", metav1.GetOptions{})
	harness.Must(s.t, err)
	if on := planned.InvolvedObject; on.Kind != "Deployment" || on.UID != deployment.UID {
		s.t.Errorf("kubectl describe would not show an Event on %v", on)
	}
	if early := s.eventsOn("web", "MaintenanceImminent"); len(early) > 0 {
		s.t.Errorf("two days ahead, the move is called imminent: %v", early)
	}
	secret := s.server.Post("/v1/tokens?tokenId="+s.Name, object{"role": "VIEWER", "namespaces": []string{s.Name}})
	team := newUserShell(s.t, "DRYDOCK_SERVER=http://"+s.server.Addr, "DRYDOCK_TOKEN="+secret.Get("secret").String())
	team.run(0, argv("workloads -n", s.Name), "Deployment/web", "PLANNED", "0/3")

	s.do("startNow")
	s.succeeds()
	done := s.seen("web", "moves.0.state", "DONE")
	s.requireField(done, "workloads.0.moves.0.podsMoved", "3")
	// Three pods in a row each take 2 s to start, and their times have no fractions.
	if short, _ := time.ParseDuration(done.Get("workloads.0.moves.0.shortDuration").String()); short < 3*time.Second {
		s.t.Errorf("it was short of replicas for longer than it says: %s", done)
	}
	s.told("web", "MaintenanceImminent", "about to move")
	s.told("web", "MaintenanceDone", "3 of its pods", "short of replicas for")
	if all := s.eventsOn("web", "MaintenanceDone"); len(all) != 1 {
		s.t.Errorf("want one Event for the workload, got %v", all)
	}
	team.run(0, argv("workloads"), "DONE", "3/3")
	s.until("the subscriber to hear of the end", func() bool {
		return slices.ContainsFunc(subscriber.Calls(), func(c harness.Call) bool {
			return c.Get("data.type").String() == "workload.done"
		})
	})
	var kinds []string
	for _, call := range subscriber.Calls() {
		kinds = append(kinds, call.Get("data.type").String())
		if call.Get("data.workloads").Raw != `["`+s.Name+`/Deployment/web"]` ||
			strings.Contains(string(call.Body), "Secret") {
			s.t.Errorf("the namespace's subscriber got %s", call.Body)
		}
	}
	if !slices.Contains(kinds, "workload.planned") || !slices.Contains(kinds, "task.drained") {
		s.t.Errorf("the namespace's subscriber got only %q", kinds)
	}
}

func (s *trial) ownersHearOfCancelling() {
	s.Deploy(s.on(0, "db", 1).StatefulSet())
	s.start(object{"nodes": s.only(0), "startTime": s.after(30 * time.Minute)})
	s.told("db", "MaintenanceImminent")
	s.do("cancel")
	s.told("db", "MaintenanceCancelled", "was cancelled")
	s.seen("db", "moves.0.state", "CANCELLED")
}

func (s *trial) postponedNodeGoesLast() {
	until := time.Now().Add(time.Hour).UTC().Truncate(time.Second).Format(time.RFC3339)
	s.Deploy(s.wishing(0, "batch", 1, postponeUntil, until).Deployment(), s.on(0, "web", 1).Deployment())
	s.seen("batch", "wishes.0.nodes.0", s.Nodes[0])
	s.start(nil)
	s.taskReaches(1, "SUCCEEDED")
	s.taskReaches(2, "SUCCEEDED")
	s.blockedBy("OwnerWish", "Deployment "+s.Name+"/batch", until, ":startNow")
	s.never(0, "Cordoned")
	s.server.Await(s.taskPath(0), "forecast.startTime", until)
	s.told("batch", "BlockingMaintenance", s.Nodes[0], postponeUntil)
	s.seen("web", "moves.0.blockers.0.reason", "OtherWorkload")
	s.server.AwaitFunc("/v1/clusters/-/namespaces?pageSize=1000", "a delay", func(r harness.Response) bool {
		own := r.Get(`namespaces.#(namespace=="` + s.Name + `")`)
		return own.Get("blocking").Int() == 1 && own.Get("delay").String() != ""
	})

	s.AnnotatePod(s.pod("batch").Name, postponeUntil, "")
	s.succeeds()
}

func (s *trial) batchRunIsSpared() {
	s.Deploy(s.wishing(0, "report", 1, "drydock.dev/wait-for-completion", "true").Job())
	s.startOnFirst(nil)
	s.blockedBy("AwaitingCompletion", "Job "+s.Name+"/report")
	s.never(0, "Cordoned")
	s.AnnotatePod(s.pod("report").Name, kubelet.FinishAfterAnnotation, "1ms")
	s.succeeds()
	s.never(0, "PodTerminating")
}

func (s *trial) namespaceSetsDefaults() {
	s.annotateNamespace(`{"drydock.dev/replace-first": "true", "drydock.dev/scratch-volumes": "cache",
		"drydock.dev/wait-for-completion": "true", "drydock.dev/avoid-hours": "* * * * * 1h"}`)
	web := s.wishing(0, "web", 2, avoidHours, "")
	web.Edit = func(pod *corev1.PodSpec) {
		for _, name := range []string{"cache", "uploads"} {
			pod.Volumes = append(pod.Volumes,
				corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
		}
	}
	s.Deploy(web.Deployment())
	s.startOnFirst(nil)
	s.blockedBy("LocalData", "uploads", "drydock.dev/scratch-volumes")
	s.annotateNamespace(`{"drydock.dev/scratch-volumes": "cache, uploads"}`)
	s.succeeds()
	s.requireRestored(2)
	if done := s.seen("web", "moves.0.state", "DONE"); done.Get("workloads.0.moves.0.shortDuration").String() != "" ||
		done.Get("workloads.0.moves.0.podsMoved").Int() != 2 {
		s.t.Errorf("want 2 pods moved at no cost, got %s", done)
	}
}

func (s *trial) wishedReplacementIsDeclined() {
	single := s.wishing(0, "single", 1, "drydock.dev/replace-first", "true").Deployment()
	single.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
	s.Deploy(single)
	s.startOnFirst(nil)
	s.succeeds()
	s.told("single", "MaintenanceImminent", "drydock.dev/replace-first", "overridden", "Recreate")
}

func (s *trial) wishesRunOut() {
	policy := "/v1/policies/" + s.Name
	s.server.Post("/v1/policies?policyId="+s.Name,
		object{"clusters": []string{"east"}, "nodeSelector": "pool=" + s.Name, "maxOwnerDelay": "1h"})
	s.Deploy(s.wishing(0, "web", 1, postponeUntil, s.after(24*time.Hour)).Deployment())
	granted := func(window string) string {
		s.awaitBlocker(window, "OwnerWish")
		message := s.server.Get(s.task(window, s.Nodes[0])).Get("blockers.0.message").String()
		_, until, _ := strings.Cut(message, "granted")
		return until
	}
	s.startAs(s.Name+"-first", object{"nodes": s.only(0)})
	first := granted(s.Name + "-first")
	s.endIn(s.Name+"-first", 1100*time.Millisecond)
	s.awaitWindow(s.Name+"-first", "EXPIRED")

	s.AnnotatePod(s.pod("web").Name, postponeUntil, s.after(48*time.Hour))
	s.startOnFirst(nil)
	if second := granted(s.Name); second != first || first == "" {
		s.t.Errorf("the first window granted%s and the second%s", first, second)
	}
	s.server.Patch(policy, object{"maxOwnerDelay": "1s"})
	s.succeeds()
	s.told("web", "MaintenanceImminent", "overridden", "maxOwnerDelay")
}

func (s *trial) startNowOverridesWishes() {
	s.Deploy(s.wishing(0, "web", 1, avoidHours, "* * * * * 1h Europe/Berlin").Deployment())
	s.startOnFirst(nil)
	s.blockedBy("OwnerWish", "Europe/Berlin")
	s.do("startNow")
	s.succeeds()
	record := s.server.Get("/v1/events?filter=" + url.QueryEscape(`type="task.wish_overridden" AND window=`+s.Name))
	s.requireField(record, "events.0.workloads.0", s.Name+"/Deployment/web")
	s.requireField(record, "events.0.message", "an operator has started window")
	if e := s.told("web", "MaintenanceImminent", avoidHours, "overridden"); e.Type != corev1.EventTypeWarning {
		s.t.Errorf("the override is told as %s", e.Type)
	}
}

func (s *trial) mistakeIsNamed() {
	s.Deploy(s.wishing(0, "web", 3, postponeUntil, "tomorrow").Deployment())
	s.told("web", "InvalidAnnotation", postponeUntil, `"tomorrow"`, "2027-03-09T06:00:00Z")
	if all := s.eventsOn("web", "InvalidAnnotation"); len(all) != 1 {
		s.t.Errorf("want one Event for three pods, got %v", all)
	}
	s.annotateNamespace(`{"drydock.dev/avoid-hours": "` + strings.Repeat("x", 100_000) + `"}`)
	s.told("web", "InvalidAnnotation", "namespace "+s.Name, "longer than 500 bytes")
}

func (s *trial) noCommonHour() {
	s.Deploy(s.wishing(0, "days", 1, avoidHours, "0 6 * * * 14h").Deployment(),
		s.wishing(0, "lunch", 1, avoidHours, "0 12 * * * 1h").Deployment(),
		s.wishing(0, "nights", 1, avoidHours, "0 19 * * * 12h").Deployment())
	dryRun := s.server.Post("/v1/windows?validateOnly=true", s.window(object{"action": "none"}))
	message := dryRun.Get(`preflight.0.findings.#(reason=="NoCommonHour").message`).String()
	if !containsAll(message, []string{"/days", "/nights"}) || strings.Contains(message, "lunch") {
		s.t.Errorf("want days and nights named, got %s", dryRun)
	}
}
