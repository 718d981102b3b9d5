package maintenance

import (
	"fmt"
	"maps"
	"slices"
)

// These follow https://kubernetes.io/releases/version-skew-policy/. Each says what is wrong with a
// change beside an API server at the given version, or is "".

// KubeletSkew judges giving a kubelet a version.
func KubeletSkew(server, target string) string {
	switch have, want := minorOf(server), minorOf(target); {
	case want < 0:
		return ""
	case have < 0:
		return unknownServer(server)
	case want > have:
		return fmt.Sprintf("has its API server at %s, and no kubelet may be newer. Take its control plane to %s first.",
			server, target)
	case tooFarBehind(want, have):
		return kubeletTooOld(server, target) + " Name a later version."
	default:
		return ""
	}
}

// ServerSkew judges giving the API server a version. kubelets has each node's, by name.
func ServerSkew(server, target string, kubelets map[string]string) string {
	have, want := minorOf(server), minorOf(target)
	var behind, ahead []string
	for _, name := range slices.Sorted(maps.Keys(kubelets)) {
		if minor := minorOf(kubelets[name]); minor >= 0 && tooFarBehind(minor, want) {
			behind = append(behind, name+" ("+kubelets[name]+")")
		} else if minor > want {
			ahead = append(ahead, name+" ("+kubelets[name]+")")
		}
	}
	switch {
	case want < 0:
		return ""
	case have < 0:
		return unknownServer(server)
	case want > have+1:
		return fmt.Sprintf("has its API server at %s, which may not skip a minor version. Take it to 1.%d first.",
			server, have+1)
	case want > have && len(behind) > 0:
		return fmt.Sprintf("has kubelets that would be too far behind an API server at %s: %s. "+
			"Upgrade those nodes first.", target, Some(behind))
	case want < have && len(ahead) > 0:
		return fmt.Sprintf("has kubelets that would be newer than an API server at %s: %s. "+
			"Take those nodes back first.", target, Some(ahead))
	default:
		return ""
	}
}

func kubeletTooOld(server, kubelet string) string {
	return fmt.Sprintf("has its API server at %s, and Kubernetes does not support a kubelet as old as %s beside that.",
		server, kubelet)
}

func unknownServer(server string) string {
	return fmt.Sprintf("reports the version %q, so the version skew cannot be checked.", server)
}

// tooFarBehind allows a kubelet three minor versions, or two if it is older than 1.25.
func tooFarBehind(kubelet, server int) bool {
	if kubelet < 25 {
		return server-kubelet > 2
	}
	return server-kubelet > 3
}

// LaterMinor reports whether a Kubernetes version is of a later minor release than another.
func LaterMinor(have, than string) bool { return minorOf(have) > minorOf(than) }

// KubeletVersion is the version to which the window takes kubelets, or "" if it names none. The parameter
// version of an upgrade may be that of some other program, so it counts only if it could be a kubelet's
// beside this API server, or is a later one.
func (s *WindowSpec) KubeletVersion(server string) string {
	named := s.Parameters["version"]
	upgrade := s.ChangeType == MinorUpgrade || s.ChangeType == PatchUpgrade
	if !s.Verify.asksForVersion() && upgrade && minorOf(named) >= 0 && !tooFarBehind(minorOf(named), minorOf(server)) {
		return named
	}
	return s.Verify.KubeletVersion
}
