package maintenance

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

// Component is what a version is a version of.
type Component string

// The components.
const (
	Kubernetes Component = "KUBERNETES"
	Kernel     Component = "KERNEL"
	OSImage    Component = "OS_IMAGE"
)

// NodeVersions is what a node says that it runs.
type NodeVersions struct {
	Kubelet string `json:"kubelet,omitzero"`
	Kernel  string `json:"kernel,omitzero"`
	OSImage string `json:"osImage,omitzero"`
}

func (c Component) of(node NodeVersions) string {
	return map[Component]string{Kubernetes: node.Kubelet, Kernel: node.Kernel, OSImage: node.OSImage}[c]
}

func (c Component) label() string {
	return map[Component]string{Kubernetes: "Kubernetes", Kernel: "kernel", OSImage: "OS image"}[c]
}

// VersionFits accepts a version that goes on after a separator, so that "v1.34" fits "v1.34.3-gke.1"
// and not "v1.340". A leading v is optional, and an empty want fits all.
func VersionFits(have, want string) bool {
	rest, found := strings.CutPrefix(strings.TrimPrefix(have, "v"), strings.TrimPrefix(want, "v"))
	return want == "" || found && (rest == "" || strings.ContainsAny(rest[:1], ".-+_ "))
}

// Current reports whether a node has the versions that the checks ask for. So does a newer kubelet,
// which must not be downgraded. Kernels and images have no order that could be relied on.
func (v *VerifySpec) Current(node NodeVersions) bool {
	return atLeast(node.Kubelet, v.KubeletVersion) && VersionFits(node.Kernel, v.KernelVersion) &&
		VersionFits(node.OSImage, v.OSImage)
}

func (v *VerifySpec) asksForVersion() bool {
	return v.KubeletVersion != "" || v.KernelVersion != "" || v.OSImage != ""
}

// ServerVersion is the version to which the window takes control planes, or "" if it names none.
func (w *Window) ServerVersion() string {
	named := w.Spec.Parameters["version"]
	if w.Control.ServerVersion == "" && !w.Spec.ChangeType.WorksOnNodes() && minorOf(named) >= 0 {
		return named
	}
	return w.Control.ServerVersion
}

// atLeast compares Kubernetes versions. Builds of one patch version, such as "+k3s1" and "+k3s2",
// only differ.
func atLeast(have, want string) bool { return VersionFits(have, want) || Newer(have, want) }

// Newer reports whether a Kubernetes version is later than another, and not one that the other covers.
func Newer(have, than string) bool {
	a, errA := version.ParseGeneric(have)
	b, errB := version.ParseGeneric(than)
	return errA == nil && errB == nil && b.LessThan(a) && !VersionFits(have, than)
}

// minorOf returns the x of a Kubernetes version 1.x, or -1.
func minorOf(text string) int {
	v, err := version.ParseGeneric(text)
	if err != nil || v.Major() != 1 {
		return -1
	}
	return int(v.Minor())
}
