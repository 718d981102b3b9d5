//go:build realnode

package realnode_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/recipe"
	"github.com/drydock-k8s/drydock/integration/harness"
)

// standIn records its call, and then does what the test has written for it.
const standIn = `#!/bin/sh
printf '%%s\n' "${0##*/} $*" >>/run/calls
case "${0##*/} $*" in
%s
'dnf --version') echo 4.14.0 ;;
'kubelet --version') echo Kubernetes v1.33.4 ;;
'kubeadm version'*) echo v1.34.3 ;;
esac
`

// onDNFHost runs a recipe's function in the guest, in mounts of its own in which dnf, rpm, systemctl and
// Kubernetes' programs are stand-ins. It returns their calls and then the outputs, or the last words of a failure.
func (s *scene) onDNFHost(name, setUp, answers, commands string) []string {
	s.t.Helper()
	r, err := recipe.Find(name)
	harness.Must(s.t, err)
	out := s.inGuest(fmt.Sprintf(`unshare --mount sh -eu <<'ALL'
mount -t tmpfs none /run; cp -a /etc /run/etc; mount --bind /run/etc /etc
rm /etc/debian_version; mkdir -p /run/bin /etc/yum.repos.d /etc/kubernetes/manifests
cat >/run/stand-in <<'END'
%s
END
cat >/run/script <<'END'
%s
END
chmod +x /run/stand-in
for name in dnf rpm systemctl kubeadm kubelet kubectl; do ln -s /run/stand-in /run/bin/$name; done
export PATH=/run/bin:$PATH DRYDOCK_OUTPUTS=/run/outputs DRYDOCK_PARAM_VERSION=1.34.3
run() { sh -c ". /run/script; $1" >/run/log 2>&1 </dev/null || echo "failed: $(tail -n 1 /run/log)" >>/run/outputs; }
%s
%s
grep -Ev '^(rpm|kubectl) |version' /run/calls || true
cat /run/outputs 2>/dev/null || true
ALL`, fmt.Sprintf(standIn, answers), r.Script(), setUp, commands))
	return strings.Split(out, "\n")
}

func TestRecipesAgainstStandIns(t *testing.T) {
	const (
		dnf          = "dnf --assumeyes --setopt=*.skip_if_unavailable=False "
		exclude      = " --exclude=kubelet,kubeadm,kubectl"
		checkUpdate  = dnf + "check-update --refresh" + exclude
		askReboot    = "dnf needs-restarting -r"
		rebootIsDue  = `*needs-restarting*) echo "Reboot is required to fully utilize these updates."; exit 1 ;;`
		install      = "dnf --assumeyes install --refresh --disableexcludes=kubernetes "
		kubeadm      = install + "kubeadm-1.34.3"
		controlPlane = "touch /etc/kubernetes/manifests/kube-apiserver.yaml"
		apply        = "kubeadm upgrade apply --yes v1.34.3"
	)
	s := newSceneWithoutServer(t, abrupt)
	for _, c := range []struct {
		name, recipe, setUp, answers, commands string
		want                                   []string
	}{{
		name: "a current node", recipe: "os-patch", commands: "run check",
		want: []string{checkUpdate, askReboot, "current=true"},
	}, {
		name: "updates", recipe: "os-patch", answers: "*check-update*) exit 100 ;;", commands: "run check",
		want: []string{checkUpdate, askReboot, "current=false"},
	}, {
		name: "only a reboot", recipe: "os-patch", answers: rebootIsDue, commands: "run check",
		want: []string{checkUpdate, askReboot, "current=false"},
	}, {
		name: "a repository that is down", recipe: "os-patch", commands: "run check",
		answers: "*check-update*) exit 1 ;;",
		want:    []string{checkUpdate, "failed: dnf cannot list the updates."},
	}, {
		name: "no needs-restarting", recipe: "os-patch", commands: "run check",
		answers: "*needs-restarting*) echo No such command; exit 1 ;;",
		want: []string{checkUpdate, askReboot, "failed: dnf needs-restarting, of dnf-plugins-core, " +
			"cannot tell whether a reboot is needed: No such command"},
	}, {
		name: "a security patch", recipe: "os-patch", setUp: "export DRYDOCK_PARAM_UPDATES=security",
		answers: rebootIsDue + `dnf*upgrade*) touch /run/new ;;
rpm*) echo bash=5-1; echo kernel=6-1; [ ! -e /run/new ] || echo kernel=6-2 ;;`,
		commands: "run upgrade",
		want: []string{
			dnf + "upgrade --refresh --security" + exclude, askReboot,
			"changed=1", "packages=kernel=6-2", "reboot_needed=true",
		},
	}, {
		name: "a worker", recipe: "kubeadm-upgrade",
		setUp:    "echo baseurl=file:/core:/stable:/v1.33/rpm/ >/etc/yum.repos.d/kubernetes.repo",
		commands: "run prepare; run upgrade_kubelet; cat /etc/yum.repos.d/*",
		want: []string{
			"baseurl=file:/core:/stable:/v1.34/rpm/", kubeadm, "kubeadm upgrade node",
			install + "kubelet-1.34.3 kubectl-1.34.3", "systemctl daemon-reload", "systemctl restart kubelet",
			"kubeadm=node",
		},
	}, {
		name: "dnf5", recipe: "kubeadm-upgrade", commands: "run prepare",
		answers: "'dnf --version') echo dnf5 version 5.2.8 ;;",
		want: []string{
			"dnf --assumeyes install --refresh --setopt=disable_excludes=kubernetes kubeadm-1.34.3",
			"kubeadm upgrade node", "kubeadm=node",
		},
	}, {
		name: "a later control-plane node", recipe: "kubeadm-upgrade", setUp: controlPlane, commands: "run prepare",
		answers: "kubectl*) echo kubernetesVersion: v1.34.3 ;;",
		want:    []string{kubeadm, "kubeadm upgrade node", "kubeadm=node"},
	}, {
		name: "the first control-plane node, which fails after it has stored the version", recipe: "kubeadm-upgrade",
		setUp: controlPlane + "; echo v1.33.4 >/run/stored", commands: "run prepare; run prepare; run prepare",
		answers: `kubectl*) echo kubernetesVersion: $(cat /run/stored) ;;
*apply*) grep -q 34 /run/stored || { echo v1.34.3 >/run/stored; echo no add-ons; exit 1; } ;;`,
		want: []string{
			kubeadm, "kubeadm upgrade plan v1.34.3", apply, kubeadm, apply, kubeadm, "kubeadm upgrade node",
			"failed: no add-ons", "kubeadm=apply", "kubeadm=node",
		},
	}, {
		name: "an API server that is down", recipe: "kubeadm-upgrade", setUp: controlPlane, commands: "run prepare",
		answers: "kubectl*) exit 1 ;;", want: []string{kubeadm, "failed: kubeadm-config cannot be read."},
	}, {
		name: "versions out of reach", recipe: "kubeadm-upgrade",
		commands: "for DRYDOCK_PARAM_VERSION in 1.35.0 1.33.3 1.34.2; do run prepare; done",
		want: []string{
			install + "kubeadm-1.34.2",
			"failed: The kubelet is at 1.33.4, and kubeadm cannot skip a minor version on the way to 1.35.0.",
			"failed: The kubelet is at 1.33.4, and kubeadm cannot go back to 1.33.3.",
			"failed: kubeadm is at v1.34.3, not v1.34.2. Is there another one on the PATH?",
		},
	}} {
		if diff := cmp.Diff(c.want, s.onDNFHost(c.recipe, c.setUp, c.answers, c.commands)); diff != "" {
			t.Errorf("%s, %s (-want +got):\n%s", c.recipe, c.name, diff)
		}
	}
}
