package inventory

import (
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"
)

// Placement is some of the rules by which a pod is scheduled. Pods that agree on them share one copy,
// and their Placements are equal.
type Placement struct {
	encoded unique.Handle[string]
}

// PlacementOf keeps a pod's node selector, required node affinity and tolerations.
func PlacementOf(spec *corev1.PodSpec) Placement {
	kept := corev1.PodSpec{NodeSelector: spec.NodeSelector, Tolerations: spec.Tolerations}
	if spec.Affinity != nil && spec.Affinity.NodeAffinity != nil {
		required := spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		kept.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: required,
		}}
	}
	return placement(&kept)
}

// NeighboursOf keeps a pod's required affinity, anti-affinity and topology spread. It is zero for a pod
// that has none, and otherwise its Spec has both kinds of affinity, empty or not.
func NeighboursOf(spec *corev1.PodSpec) Placement {
	var near, apart []corev1.PodAffinityTerm
	if spec.Affinity != nil && spec.Affinity.PodAffinity != nil {
		near = spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	if spec.Affinity != nil && spec.Affinity.PodAntiAffinity != nil {
		apart = spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	spread := slices.DeleteFunc(slices.Clone(spec.TopologySpreadConstraints),
		func(c corev1.TopologySpreadConstraint) bool { return c.WhenUnsatisfiable != corev1.DoNotSchedule })
	if len(near)+len(apart)+len(spread) == 0 {
		return Placement{}
	}
	return placement(&corev1.PodSpec{TopologySpreadConstraints: spread, Affinity: &corev1.Affinity{
		PodAffinity:     &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: near},
		PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: apart},
	}})
}

func placement(kept *corev1.PodSpec) Placement {
	encoded, err := kept.Marshal()
	if err != nil {
		return Placement{}
	}
	return Placement{encoded: unique.Make(string(encoded))}
}

// Spec returns a pod spec with only the placement set.
func (p Placement) Spec() corev1.PodSpec {
	var spec corev1.PodSpec
	if p == (Placement{}) || spec.Unmarshal([]byte(p.encoded.Value())) != nil {
		return corev1.PodSpec{}
	}
	return spec
}
