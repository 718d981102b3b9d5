#!/bin/sh
# Runs in a privileged pod that shares the host's processes. Status 64 says that no reboot was begun.
# The kubelet rewrites a doubled dollar sign, and one before a parenthesis, so use neither.

read -r boot_id </proc/sys/kernel/random/boot_id || exit 64
if [ "$boot_id" != "$DRYDOCK_BOOT_ID" ]; then
	echo "The host has already rebooted."
	exit 0
fi

trap 'exit 0' TERM
echo "Asking the host to reboot."
nsenter -t 1 -m -- systemctl reboot
status=$?
# Only a host without systemd gets a second try: a refusal by systemd is somebody's decision.
if [ "$status" -eq 127 ]; then
	nsenter -t 1 -m -- /sbin/reboot
	status=$?
fi
if [ "$status" -eq 0 ] || [ "$status" -gt 128 ]; then
	exit 0
fi

# The command can also fail because the host is already going down, which ends this wait.
sleep 30 &
wait $! || exit 0
echo "The host did not accept the request: status $status."
exit 64
