#!/bin/sh
# Writes the apt repositories that the guest finds on its own disk. No package's script is run.
# Usage: repositories.sh TARGET SCRATCH [VERSION FOLDER]...
set -eu
target=$1
scratch=$2
shift 2

# package REPOSITORY INDEX NAME VERSION [PROGRAM] adds a package. When it is configured, it writes a line to
# /var/log/configured and runs /etc/hooks/NAME, by which a test makes it wait, fail or ask for a reboot.
package() {
	rm -rf "$scratch"
	mkdir -p "$scratch/DEBIAN" "$scratch/usr/bin" "$scratch/usr/share/$3" "$1/$2"
	# dpkg forgets a package that has no file of its own.
	echo "$4" >"$scratch/usr/share/$3/version"
	[ $# -lt 5 ] || install -m 755 "$5" "$scratch/usr/bin/$3"
	printf '%s\n' "Package: $3" "Version: $4" 'Architecture: amd64' 'Maintainer: Drydock' \
		'Description: for tests' >"$scratch/DEBIAN/control"
	printf '%s\n' '#!/bin/sh' "echo $3 $4 >>/var/log/configured" \
		"[ ! -e /etc/hooks/$3 ] || sh /etc/hooks/$3" >"$scratch/DEBIAN/postinst"
	chmod 755 "$scratch/DEBIAN/postinst"
	file=$3_$4.deb
	# An emulated processor would take long to decompress it.
	dpkg-deb --root-owner-group -Znone --build "$scratch" "$1/$file" >/dev/null
	{
		cat "$scratch/DEBIAN/control"
		printf '%s\n' "Filename: ./$file" "Size: $(wc -c <"$1/$file")" "SHA256: $(digest "$1/$file")" ''
	} >>"$1/$2/Packages"
}

digest() { sha256sum <"$1" | cut -d ' ' -f 1; }

# release FOLDER INDEX [FIELD]... describes the index below a folder.
release() {
	folder=$1
	index=$2
	shift 2
	printf '%s\n' "$@" 'Date: Thu, 01 Jan 2026 00:00:00 UTC' 'SHA256:' \
		" $(digest "$folder/$index") $(wc -c <"$folder/$index") $index" >"$folder/Release"
}

# suite NAME PACKAGE=VERSION... adds a suite to the system's repository.
suite() {
	name=$1
	shift
	for entry; do
		package "$target/os" "dists/$name/main/binary-amd64" "${entry%=*}" "${entry#*=}"
	done
	release "$target/os/dists/$name" main/binary-amd64/Packages "Suite: $name" 'Components: main' 'Architectures: amd64'
}

suite base editor=1 library=1 shell=1 pinned=1 core=1 kubectl=1
suite base-security library=2 shell=2 pinned=2 kubectl=2
# This shell supersedes the one with the security fix.
suite base-updates editor=2 shell=3 core=2

# These are laid out as the Kubernetes project's are, with a repository for each minor version.
while [ $# -gt 0 ]; do
	repository=$target/core:/stable:/v${1%.*}/deb
	for program in kubelet kubeadm; do
		package "$repository" . "$program" "$1-1.1" "$2/$program"
	done
	package "$repository" . kubectl "$1-1.1"
	release "$repository" Packages
	shift 2
done
