package room_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/scheduler/planner/room"
)

const host, zone = corev1.LabelHostname, corev1.LabelTopologyZone

func of(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

func apart(app, key string) corev1.PodSpec {
	terms := []corev1.PodAffinityTerm{{LabelSelector: of(app), TopologyKey: key}}
	return corev1.PodSpec{
		Affinity: &corev1.Affinity{
			PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms},
		},
	}
}

func near(app, key string) corev1.PodSpec {
	terms := []corev1.PodAffinityTerm{{LabelSelector: of(app), TopologyKey: key}}
	return corev1.PodSpec{
		Affinity: &corev1.Affinity{
			PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms},
		},
	}
}

func spread(key string, skew int32, taints corev1.NodeInclusionPolicy) corev1.PodSpec {
	return corev1.PodSpec{TopologySpreadConstraints: []corev1.TopologySpreadConstraint{
		{
			LabelSelector: of("web"), TopologyKey: key, MaxSkew: skew, WhenUnsatisfiable: corev1.DoNotSchedule,
			NodeTaintsPolicy: &taints,
		},
	}}
}

// Node a is drained. It shares a zone with b, and c has its own. Each letter of web and db is a pod on that node.
func TestRulesAboutOtherPods(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		web, db           string
		webRules, dbRules corev1.PodSpec
		want              string
	}{
		"no rules":                  {web: "aabbcc"},
		"one on each node":          {web: "abc", webRules: apart("web", host), want: "pod anti-affinity (2)"},
		"a node to spare":           {web: "ab", webRules: apart("web", host)},
		"its own place in the zone": {web: "ac", webRules: apart("web", zone)},
		"others keep it away": {
			web: "a", db: "bc", dbRules: apart("web", host), want: "pod anti-affinity (2)",
		},
		"it follows a pod that moves":   {web: "a", db: "a", webRules: near("db", host)},
		"it needs a pod that is absent": {web: "a", webRules: near("db", zone), want: "pod affinity (2)"},
		"the first of a huddle":         {web: "aa", webRules: near("web", host)},
		"the drained node counts": {
			web: "aabbcc", webRules: spread(host, 1, "Ignore"), want: "topology spread over " + host,
		},
		"taints are honoured":       {web: "aabbcc", webRules: spread(host, 1, "Honor")},
		"the skew is wide enough":   {web: "aabbcc", webRules: spread(host, 3, "Ignore")},
		"the zone has another node": {web: "aacc", webRules: spread(zone, 1, "Ignore")},
	} {
		inv := inventory.New()
		for node, in := range map[string]string{"a": "x", "b": "x", "c": "y"} {
			inv.PutNode(&inventory.Node{
				Name: node, Ready: true, Labels: map[string]string{host: node, zone: in},
				Allocatable: map[string]int64{"pods": 9},
			})
		}
		deploy := func(app, nodes string, rules *corev1.PodSpec) {
			for i, node := range nodes {
				inv.PutPod(&inventory.Pod{
					Namespace: "shop", Name: app + strings.Repeat("i", i), Node: string(node),
					Labels: inventory.Labels{{Key: "app", Value: app}}, Neighbours: inventory.NeighboursOf(rules),
				})
			}
		}
		deploy("web", tc.web, &tc.webRules)
		deploy("db", tc.db, &tc.dbRules)
		r := room.New(inv)
		// A trial leaves nothing behind, so the second gives the same answer.
		for range 2 {
			got := ""
			for _, misfit := range r.Try(inv.PodsOn("a"), map[string]bool{"a": true}) {
				got = misfit.Why
			}
			if (got == "") != (tc.want == "") || !strings.Contains(got, tc.want) {
				t.Errorf("%s: got %q, want %q", name, got, tc.want)
			}
		}
	}
}
