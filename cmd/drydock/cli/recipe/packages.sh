# shellcheck shell=sh disable=SC2034
# What follows is shared by the recipes that install packages.

set -eu
export PATH="$PATH:/usr/local/sbin:/usr/sbin:/sbin" LC_ALL=C
# Nothing may ask a question, and needrestart may not restart the service that runs this script.
export DEBIAN_FRONTEND=noninteractive APT_LISTCHANGES_FRONTEND=none NEEDRESTART_MODE=l

fail() {
	echo "$*" >&2
	exit 1
}

report() { echo "$1=$2" >>"$DRYDOCK_OUTPUTS"; }

if [ -e /etc/debian_version ]; then
	manager=apt
elif command -v dnf >/dev/null; then
	manager=dnf
else
	fail "This host has neither apt nor dnf."
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 143' HUP INT TERM

# patiently repeats a command for 20 minutes while another program, such as unattended-upgrades, has its lock.
patiently() {
	give_up=$(($(date +%s) + 1200))
	while :; do
		{ "$@" </dev/null 2>&1 && echo 0 >"$work/status" || echo $? >"$work/status"; } | tee "$work/log"
		status=$(cat "$work/status")
		if [ "$status" = 0 ] || [ "$(date +%s)" -ge "$give_up" ] ||
			! grep -Eq 'Could not get lock|locked by another process|Failed to obtain.* lock' "$work/log"; then
			return "$status"
		fi
		echo "Waiting for the package manager's lock."
		sleep 5
	done
}

# Without Error-Mode, a repository that cannot be reached is only a warning, and the node would seem current.
apt_refresh() { patiently apt-get --quiet -o APT::Update::Error-Mode=any update; }

# apt_install removes no package, and keeps the configuration files that were changed on this host.
apt_install() {
	patiently apt-get --quiet --yes --no-remove -o Dpkg::Use-Pty=0 \
		-o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold install "$@"
}

# apt refuses to work until an installation that was cut short has been finished.
apt_recover() { patiently dpkg --force-confdef --force-confold --configure --pending; }
