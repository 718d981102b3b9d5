version: v2
modules:
  - path: proto
    excludes: [proto/.deps]
    lint:
      use: [STANDARD, COMMENTS]
      except:
        # Methods return the resource itself (AIP-131 to AIP-136).
        - RPC_REQUEST_RESPONSE_UNIQUE
        - RPC_RESPONSE_STANDARD_NAME
        # Enums are nested, and their values are what people type in JSON (AIP-126).
        - ENUM_VALUE_PREFIX
    breaking:
      use: [FILE]
  # Written by scripts/generate-proto.sh.
  - path: proto/.deps
    lint:
      ignore: [proto/.deps]
    breaking:
      ignore: [proto/.deps]
