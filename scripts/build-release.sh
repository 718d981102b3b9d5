#!/bin/sh
# Builds a static drydock for a platform into a folder, beside the licences that have to travel with it.
# Usage: build-release.sh OS/ARCH VERSION FOLDER
set -eu
export CGO_ENABLED=0 GOOS="${1%/*}" GOARCH="${1#*/}"
version=$2
folder=$3

mkdir -p "$folder"
go build -trimpath -ldflags "-s -w -X github.com/drydock-k8s/drydock/cmd/drydock/cli.version=$version" \
	-o "$folder/drydock" ./cmd/drydock
cp LICENSE "$folder/"
go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/drydock | sort -u |
	while read -r module dir; do
		for file in "$dir"/LICEN[CS]E* "$dir"/COPYING* "$dir"/NOTICE*; do
			if [ -f "$file" ]; then
				printf '\n==== %s: %s\n\n' "$module" "${file##*/}"
				cat "$file"
			fi
		done
	done >"$folder/THIRD_PARTY_LICENSES"
