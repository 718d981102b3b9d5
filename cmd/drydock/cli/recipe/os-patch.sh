#!/bin/sh
# os-patch installs a node's updates with apt or dnf. Drydock adds a last line that calls one of:
#
#   check    Before the cordon. It installs nothing, and reports current=true if there is nothing to do.
#   upgrade  On the drained node. It reports what changed, and reboot_needed.
#
# The parameter "updates" is "all" or "security".

# shellcheck source=cmd/drydock/cli/recipe/packages.sh
. ./packages.sh

# These change only with the cluster's version, so they are left alone even where nobody has held them.
kubernetes='kubelet kubeadm kubectl'
updates=${DRYDOCK_PARAM_UPDATES:-all}

# apt_pending names the packages to update. apt itself leaves out held packages.
apt_pending() {
	apt-get --simulate --with-new-pkgs upgrade >"$work/plan" || fail "apt cannot plan an upgrade: $(cat "$work/plan")"
	awk -v skip=" $kubernetes " '$1 == "Inst" && $3 ~ /^\[/ && !index(skip, " " $2 " ") {
		print $2, substr($3, 2, length($3) - 2)
	}' "$work/plan" >"$work/upgradable"
	while read -r name installed; do
		if [ "$updates" = all ] || apt_has_fix "$name" "$installed"; then
			echo "$name"
		fi
	done <"$work/upgradable"
}

# A fix counts even if an ordinary update has superseded it, so this looks at every version on offer.
apt_has_fix() {
	for offered in $(apt-cache madison "$1" | awk -F '|' '$3 ~ / [^ ]*-security\// { print $2 }'); do
		if dpkg --compare-versions "$offered" gt "$2"; then
			return 0
		fi
	done
	return 1
}

# apt takes a package that it is given by name for one that somebody wants, and autoremove would then keep it for good.
# shellcheck disable=SC2046,SC2086 # one word for each package
apt_upgrade() {
	automatic=$(apt-mark showauto $(cat "$work/pending"))
	apt_install --only-upgrade $(cat "$work/pending") && result=0 || result=$?
	[ -z "$automatic" ] || apt-mark auto $automatic >/dev/null
	return "$result"
}

# These exclusions add to those of the host's configuration.
dnf_run() {
	[ "$updates" = all ] || set -- "$@" --security
	patiently dnf --assumeyes '--setopt=*.skip_if_unavailable=False' "$@" --exclude="$(echo "$kubernetes" | tr ' ' ,)"
}

installed() {
	if [ "$manager" = apt ]; then
		dpkg-query --show --showformat '${db:Status-Status} ${Package}=${Version}\n' | sed -n 's/^installed //p'
	else
		rpm --query --all --queryformat '%{NAME}=%{VERSION}-%{RELEASE}\n'
	fi | sort
}

reboot_needed() {
	if [ "$manager" = apt ]; then
		# Debian marks a new kernel only if unattended-upgrades is installed, so look for one too.
		booted=$(awk '$1 == "btime" { print $2 }' /proc/stat)
		[ -e /run/reboot-required ] || [ -n "$(find /boot -maxdepth 1 -name 'vmlinuz-*' -newerct "@$booted")" ]
	else
		# The status is 1 for an error too, so the words decide.
		answer=$(dnf needs-restarting -r 2>&1) && return 1
		case $answer in
		*'Reboot is required'*) ;;
		*) fail "dnf needs-restarting, of dnf-plugins-core, cannot tell whether a reboot is needed: $answer" ;;
		esac
	fi
}

check() {
	current=true
	if [ "$manager" = apt ]; then
		apt_refresh
		apt_pending >"$work/pending"
		# The audit lists packages whose installation did not finish.
		dpkg --audit >>"$work/pending" || true
		cat "$work/pending"
		[ ! -s "$work/pending" ] || current=false
	else
		dnf_run check-update --refresh || {
			[ $? = 100 ] || fail "dnf cannot list the updates."
			current=false
		}
	fi
	if reboot_needed; then
		echo "A reboot is due."
		current=false
	fi
	report current "$current"
}

upgrade() {
	installed >"$work/before"
	if [ "$manager" = apt ]; then
		apt_recover
		apt_refresh
		apt_pending >"$work/pending"
		[ ! -s "$work/pending" ] || apt_upgrade
	else
		dnf_run upgrade --refresh
	fi
	installed | comm -13 "$work/before" - >"$work/changed"
	echo "Changed:"
	cat "$work/changed"
	report changed "$(wc -l <"$work/changed")"
	report packages "$(awk '(size += length + 1) > 240 { print "..."; exit } 1' "$work/changed" | paste -sd ' ' -)"
	if reboot_needed; then
		report reboot_needed true
	else
		report reboot_needed false
	fi
}
