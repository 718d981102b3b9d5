#!/bin/sh
# ssh-reboot reboots the node. The run ends when the node is Ready with a new boot ID.
set -eu
export PATH="$PATH:/usr/sbin:/sbin"

if [ -n "${DRYDOCK_BOOT_ID:-}" ] && [ "$(cat /proc/sys/kernel/random/boot_id)" != "$DRYDOCK_BOOT_ID" ]; then
	echo "The node has rebooted already."
elif [ -d /run/systemd/system ]; then
	systemctl reboot
else
	reboot
fi
