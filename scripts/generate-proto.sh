#!/usr/bin/env bash
# Formats and lints the protos, and regenerates their Go code, the OpenAPI document and the reference.
# It needs buf and the protoc plugins in bin/tools, or on the PATH.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
export PATH="$root/bin/tools:$PATH"
cd "$root"

if [[ ! -d proto/.deps || -n $(find tools/protodeps -newer proto/.deps -type f) ]]; then
  rm -rf proto/.deps
  go -C tools/protodeps run . "$PWD/proto/.deps"
fi

buf format --write --path proto/drydock
buf lint
rm -f proto/drydock/v1/*.pb.go proto/drydock/v1/*.pb.gw.go
buf generate --path proto/drydock
mv proto/openapi.swagger.json proto/drydock/v1/openapi.json
buf build --path proto/drydock --as-file-descriptor-set --output - | go run ./scripts/reference >docs/reference.md
