package inventory

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

func TestUnclaimUndoesOnlyWhatIsStillOurs(t *testing.T) {
	claim := Claim{Cordons: true, Labels: []Mark{
		{Key: "added", Value: "ours"}, {Key: "replaced", Value: "ours", Was: new("before")},
		{Key: "taken", Value: "ours"}, {Key: "removed", Value: "ours", Was: new("before")},
	}}
	node := Node{
		Unschedulable: true, Claim: ParseClaim(claim.String()),
		Labels: map[string]string{"added": "ours", "replaced": "ours", "taken": "theirs"},
	}
	if diff := cmp.Diff(NodePatch{
		Unschedulable: new(false),
		Labels:        map[string]*string{"added": nil, "replaced": new("before")},
		Annotations:   map[string]*string{ClaimAnnotation: nil},
	}, node.Unclaim()); diff != "" {
		t.Error(diff)
	}
}

func TestUnclaimKeepsACordonThatIsNotOurs(t *testing.T) {
	for name, node := range map[string]Node{
		"no claim":         {},
		"cordoned before":  {Claim: &Claim{Cordons: true, WasCordoned: true}},
		"no drain":         {Claim: &Claim{}},
		"asked to keep it": {Claim: &Claim{Cordons: true}, Annotations: map[string]string{KeepCordonedAnnotation: ""}},
		"unreadable claim": {Claim: ParseClaim(`{"cordons": true, "since": 1}`)},
	} {
		if node.Unschedulable = true; node.Unclaim().Unschedulable != nil {
			t.Errorf("%s: the node would be uncordoned", name)
		}
	}
}

func TestSteeringLeavesOtherTaintsAlone(t *testing.T) {
	theirs := []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}
	steered := Node{Taints: *(&Node{Taints: theirs}).Steer("us", true)}
	if by, _ := steered.SteeredBy(); by != "us" || steered.Steer("us", true) != nil {
		t.Errorf("steered as %v", steered.Taints)
	}
	if steered.Steer("other", true) != nil || steered.Steer("other", false) != nil {
		t.Error("another installation would change the taint")
	}
	if diff := cmp.Diff(theirs, *steered.Steer("us", false)); diff != "" || len(steered.Taints) != 2 {
		t.Errorf("%s, and the node itself has %v", diff, steered.Taints)
	}
}

func TestAStampIsCutFromAnyMessage(t *testing.T) {
	stamp := Stamp{Cluster: "east", Watermark: time.Date(2027, 1, 9, 2, 0, 0, 123456000, time.UTC)}
	for _, message := range []string{"", "Draining.", "Waits for [a b]", "Odd ["} {
		for _, want := range []Stamp{stamp, {}} {
			if got, cut := CutStamp(want.AddTo(message)); got != message || cut != want {
				t.Errorf("%q with %v came back as %q with %v", message, want, got, cut)
			}
		}
	}
}

func TestWhereADaemonSetRuns(t *testing.T) {
	set := DaemonSet{Placement: PlacementOf(&corev1.PodSpec{
		NodeSelector: map[string]string{"pool": "gpu"},
		Tolerations:  []corev1.Toleration{{Key: "gpu", Operator: corev1.TolerationOpExists}},
	})}
	if !set.Selects(&Node{Labels: map[string]string{"pool": "gpu"}}) || set.Selects(&Node{}) {
		t.Error("the node selector is not followed")
	}
	for taint, want := range map[corev1.Taint]bool{
		{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}:                    true,
		{Key: "other", Effect: corev1.TaintEffectNoSchedule}:                  false,
		{Key: SteeringTaint, Effect: corev1.TaintEffectPreferNoSchedule}:      true,
		{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}: true,
	} {
		if got := set.Tolerates(&Node{Taints: []corev1.Taint{taint}}); got != want {
			t.Errorf("%s: got %v", taint.Key, got)
		}
	}
}
