#!/usr/bin/env bash
# Fails if the protos break clients of proto/baseline.binpb, on the wire, in JSON or in Go.
# With --refresh, makes the protos as they are the baseline. Run scripts/generate-proto.sh first.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
export PATH="$root/bin/tools:$PATH"
cd "$root"

if [[ ${1:-} == --refresh ]]; then
  exec buf build --path proto/drydock --exclude-source-info --output proto/baseline.binpb
fi
buf build --path proto/drydock --output - |
  buf breaking - --against proto/baseline.binpb --exclude-imports --config '{"version": "v2", "breaking": {"use": ["FILE"]}}'
