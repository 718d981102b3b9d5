#!/bin/sh
# kubeadm-upgrade takes a node to the parameter "version". Drydock adds a last line that calls one of:
#
#   prepare          Before the drain. It installs kubeadm and runs kubeadm upgrade, which on a control-plane
#                    node also upgrades that node's part of the control plane.
#   upgrade_kubelet  On the drained node. It installs the kubelet and kubectl, and restarts the kubelet.
#
# Both can be repeated after a failure.

# shellcheck source=cmd/drydock/cli/recipe/packages.sh
. ./packages.sh

version=${DRYDOCK_PARAM_VERSION#v}
# These two files outlast a run that is killed, so that the next one can finish its work.
holds=/etc/kubernetes/drydock-holds
applying=/etc/kubernetes/drydock-applying

minor() { echo "$1" | cut -d . -f 2; }

check_version() {
	have=$(kubelet --version | sed 's/.* v//')
	if [ "$(printf '%s\n' "$have" "$version" | sort -V | tail -n 1)" != "$version" ]; then
		fail "The kubelet is at $have, and kubeadm cannot go back to $version."
	elif [ "$(minor "$version")" -gt $(($(minor "$have") + 1)) ]; then
		fail "The kubelet is at $have, and kubeadm cannot skip a minor version on the way to $version."
	fi
}

# The Kubernetes project has a repository for each minor version. Any other is left as it is.
switch_repository() {
	for file in /etc/apt/sources.list /etc/apt/sources.list.d/*.list /etc/apt/sources.list.d/*.sources \
		/etc/yum.repos.d/*.repo; do
		if grep -qs 'core:/stable:/v1\.' "$file"; then
			sed -i --follow-symlinks "s|core:/stable:/v1\.[0-9]*|core:/stable:/v${version%.*}|g" "$file"
		fi
	done
}

restore_holds() {
	if [ -e "$holds" ]; then
		# shellcheck disable=SC2046 # one word for each package
		[ ! -s "$holds" ] || patiently apt-mark hold $(cat "$holds")
		rm "$holds"
	fi
}

install_packages() {
	wanted=
	if [ "$manager" = apt ]; then
		for name; do wanted="$wanted $name=$version-*"; done
		# Installing a held package ends its hold.
		apt-mark showhold "$@" >>"$holds"
		trap 'restore_holds; rm -rf "$work"' EXIT
		apt_recover
		apt_refresh
		# shellcheck disable=SC2086 # one word for each package
		(set -f && apt_install --allow-change-held-packages $wanted)
		restore_holds
	else
		for name; do wanted="$wanted $name-$version"; done
		case $(dnf --version) in
		dnf5*) allow=--setopt=disable_excludes=kubernetes ;;
		*) allow=--disableexcludes=kubernetes ;;
		esac
		# shellcheck disable=SC2086 # one word for each package
		patiently dnf --assumeyes install --refresh "$allow" $wanted
	fi
}

check_kubeadm() {
	have=$(kubeadm version -o short)
	[ "$have" = "v$version" ] || fail "kubeadm is at $have, not v$version. $1"
}

# The first control-plane node is whichever finds the cluster's configuration still at another version.
is_first() {
	[ -e /etc/kubernetes/manifests/kube-apiserver.yaml ] || return 1
	kubectl --kubeconfig /etc/kubernetes/admin.conf --namespace kube-system get configmap kubeadm-config \
		--output 'jsonpath={.data.ClusterConfiguration}' >"$work/cluster" || fail "kubeadm-config cannot be read."
	! grep -qxF "kubernetesVersion: v$version" "$work/cluster"
}

prepare() {
	check_version
	switch_repository
	install_packages kubeadm
	check_kubeadm "Is there another one on the PATH?"
	if [ ! -e "$applying" ] && is_first; then
		kubeadm upgrade plan "v$version"
		touch "$applying"
	fi
	if [ -e "$applying" ]; then
		kubeadm upgrade apply --yes "v$version"
		rm "$applying"
		report kubeadm apply
	else
		kubeadm upgrade node
		report kubeadm node
	fi
}

upgrade_kubelet() {
	check_kubeadm "Run kubeadm-upgrade-prepare first, as --recipe kubeadm-upgrade does."
	if dpkg-query --show --showformat '${db:Status-Status}' kubectl 2>/dev/null | grep -Eqvx 'not-installed|config-files' ||
		rpm --query kubectl >/dev/null 2>&1; then
		install_packages kubelet kubectl
	else
		install_packages kubelet
	fi
	systemctl daemon-reload
	systemctl restart kubelet
}
