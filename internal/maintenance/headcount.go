package maintenance

import "time"

// Headcount is what Drydock remembers of a workload that has no PodDisruptionBudget, from its first
// eviction until the workload is whole again. It outlasts the window, so that the next one does not take
// a replacement that is still starting for a pod that was broken before.
type Headcount struct {
	// Ready is how many pods were ready before Drydock came, and Unready has the UIDs of the others.
	Ready   int      `json:"ready"`
	Unready []string `json:"unready,omitempty"`
	// Leaving has the UIDs of the pods that are to be evicted. Kubernetes does not enforce this budget,
	// so each is stored before its eviction is sent, and counts as gone from then on.
	Leaving []string `json:"leaving,omitempty"`
	// Window and Time are those of the latest such eviction.
	Window string    `json:"window"`
	Time   time.Time `json:"time"`
}

// Headcounts are those of one cluster, by "{namespace}/{kind}/{name}".
type Headcounts map[string]*Headcount

// With returns the headcounts after a change, and leaves h as it is.
func (h Headcounts) With(changed Headcounts) Headcounts { return patched(h, changed) }
