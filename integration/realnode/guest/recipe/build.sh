#!/bin/sh
# Writes a guest's disk, kernel and SSH keys, and the image that its pods run, into the current folder.
# It only unpacks files: nothing is mounted, and no package's script or program is run.
# Usage: build.sh OLD_VERSION FOLDER VERSION FOLDER
# Each folder has that version's kubelet and kubeadm.
set -eu
umask 022
PATH=$PATH:/usr/sbin:/sbin
recipe=$(dirname "$0")
kubelet=$4/kubelet
work=$PWD/work
root=$work/root

# apt keeps this machine's sources, and gets a state of its own in which nothing is installed.
apt_get() {
	apt-get --quiet --yes -o Dir::State::status="$work/status" -o Dir::State::lists="$work/lists" \
		-o Dir::Cache="$work/cache" -o Debug::NoLocking=true -o Acquire::Retries=3 "$@"
}

unpack_packages() {
	mkdir -p "$work/lists/partial" "$work/cache/archives/partial"
	: >"$work/status"
	# One broken source fails the refresh, yet the packages may be at hand.
	apt_get update || true
	apt_get install --download-only --no-install-recommends \
		base-files bash dash coreutils util-linux mount grep sed findutils libc-bin procps kmod \
		systemd systemd-sysv dbus iproute2 iptables containerd runc containernetworking-plugins \
		apt dpkg diffutils tar gzip mawk openssh-server sudo busybox-static linux-image-cloud-amd64
	for folder in bin sbin lib lib64; do
		mkdir -p "$root/usr/$folder"
		ln -s "usr/$folder" "$root/$folder"
	done
	for package in "$work"/cache/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$package" | tar -x -C "$root" --keep-directory-symlink --no-same-owner \
			--exclude=./usr/share/doc --exclude=./usr/share/man --exclude=./usr/share/locale
	done
}

# This stands in for the packages' own scripts.
configure() {
	cp -R "$recipe/files/." "$root"
	install -m 755 "$kubelet" "$root/usr/bin/kubelet"
	ln -s iptables-legacy "$root/usr/sbin/iptables"
	ln -s ip6tables-legacy "$root/usr/sbin/ip6tables"
	ln -s mawk "$root/usr/bin/awk"
	# dpkg starts with no package on record, so apt can touch only those of the tests.
	: >"$root/var/lib/dpkg/status"
	# The kubelet looks for D-Bus under /var/run.
	rmdir "$root/var/run"
	ln -s /run "$root/var/run"
	echo 0123456789abcdef0123456789abcdef >"$root/etc/machine-id"

	units=$root/etc/systemd/system
	mkdir -p "$units/multi-user.target.wants"
	for unit in network count-boot kubelet; do
		ln -s "../$unit.service" "$units/multi-user.target.wants/"
	done
	for unit in containerd ssh; do
		ln -s "/lib/systemd/system/$unit.service" "$units/multi-user.target.wants/"
	done
	# These cost an emulated processor seconds at every boot, or wait for a udev that does not run.
	for unit in getty.target systemd-udevd.service systemd-udevd-control.socket systemd-udevd-kernel.socket \
		systemd-udev-trigger.service systemd-hwdb-update.service \
		ldconfig.service systemd-journal-catalog-update.service systemd-firstboot.service timers.target; do
		ln -s /dev/null "$units/$unit"
	done

	mv "$root"/boot/vmlinuz-* kernel
	depmod --basedir "$root" "$(ls "$root/usr/lib/modules")"

	ssh-keygen -q -t ed25519 -N '' -C '' -f client-key
	ssh-keygen -q -t ed25519 -N '' -C '' -f host-key
	install -m 600 host-key "$root/etc/ssh/host-key"
	install -m 644 client-key.pub "$root/etc/ssh/authorized_keys"

	chmod 4755 "$root/usr/bin/sudo"
	echo 'ops ALL=(root) NOPASSWD: ALL' >"$root/etc/sudoers.d/ops"
	chmod 440 "$root/etc/sudoers" "$root/etc/sudoers.d/ops"
	for service in sudo other; do
		printf '%s required pam_permit.so\n' auth account password session >"$root/etc/pam.d/$service"
	done
}

# One image is the pause container, every workload and the built-in reboot's default, so none is pulled.
write_busybox_image() {
	image=$work/image
	mkdir -p "$image/layer/bin"
	cp "$root/usr/bin/busybox" "$image/layer/bin/"
	for applet in sh sleep nsenter cat echo sync test touch; do
		ln -s busybox "$image/layer/bin/$applet"
	done
	tar -c -C "$image/layer" --owner=0 --group=0 -f "$image/layer.tar" bin
	cat >"$image/config.json" <<-END
		{"architecture": "amd64", "os": "linux", "config": {"Env": ["PATH=/bin:/usr/bin"], "Cmd": ["sleep", "365d"]},
		 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum <"$image/layer.tar" | cut -d ' ' -f 1)"]}}
	END
	echo '[{"Config": "config.json", "RepoTags": ["busybox:1.37.0"], "Layers": ["layer.tar"]}]' >"$image/manifest.json"
	tar -c -C "$image" -f busybox.tar manifest.json config.json layer.tar
}

unpack_packages
configure
write_busybox_image
sh "$recipe/repositories.sh" "$root/srv" "$work/package" "$@"
# fakeroot makes the files root's, whoever builds the disk.
fakeroot mke2fs -q -t ext4 -d "$root" disk 4G
rm -rf "$work"
