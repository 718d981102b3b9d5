version: v2
plugins:
  - local: protoc-gen-go
    out: proto
    opt: paths=source_relative
  - local: protoc-gen-go-grpc
    out: proto
    opt: paths=source_relative
  - local: protoc-gen-grpc-gateway
    out: proto
    opt: paths=source_relative
  - local: protoc-gen-openapiv2
    out: proto
    strategy: all
    opt:
      - allow_merge=true
      - merge_file_name=openapi
      - expand_slashed_path_patterns=true
      - simple_operation_ids=true
      - disable_default_errors=true
      - omit_enum_default_value=true
      - openapi_naming_strategy=simple
      - openapi_configuration=proto/openapi.yaml
