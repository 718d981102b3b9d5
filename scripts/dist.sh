#!/bin/sh
# Builds an archive for each platform given as OS/ARCH, and their checksums, into dist/.
# Usage: dist.sh VERSION PLATFORM...
set -eu

version=$1
shift

rm -rf dist
mkdir dist

for platform in "$@"; do
	name="drydock_${version}_${platform%/*}_${platform#*/}"
	echo "Building dist/$name.tar.gz"
	scripts/build-release.sh "$platform" "$version" "dist/$name"
	cp -R README.md CHANGELOG.md docs deployments "dist/$name/"
	# Without this, macOS's tar adds a ._ file beside each one.
	COPYFILE_DISABLE=1 tar -C dist -czf "dist/$name.tar.gz" "$name"
	rm -r "dist/${name:?}"
done

cd dist
if command -v sha256sum >/dev/null; then
	sha256sum -- *.tar.gz >SHA256SUMS
else
	shasum -a 256 -- *.tar.gz >SHA256SUMS
fi
cat SHA256SUMS
