version: "2"

run:
  relative-path-mode: cfg
  allow-parallel-runners: true
  build-tags: [realnode]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/drydock-k8s/drydock

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - forbidigo
    - gocheckcompilerdirectives
    - gocritic
    - gosec
    - intrange
    - lll
    - makezero
    - misspell
    - nilerr
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - sloglint
    - unconvert
    - usestdlibvars
    - wastedassign

  exclusions:
    presets:
      - std-error-handling
    rules:
      # Tests and their harness make up credentials, and run the programs that they built.
      - path: (_test\.go$|^integration/)
        linters: [gosec]
      # The sandbox exists to download programs, put them where others can run them, and run them.
      - path: ^internal/sandbox/
        linters: [gosec]
        text: "^G(204|301|302|702|704):"

  settings:
    exhaustive:
      default-signifies-exhaustive: true
    lll:
      line-length: 120
      tab-width: 4
    forbidigo:
      forbid:
        - pattern: ^(klog|grpclog)\.(Set|Clear)\w*Logger\w*$
          msg: this logger has no lock, so call slog.SetDefault instead
    gosec:
      excludes:
        - G101 # Takes any name with "token" or "credential" in it for a secret.
        - G104 # errcheck reports unchecked errors.
        - G115 # Flags every conversion to protobuf's and Postgres's int32.
        - G304 # Files are named by the operator's own flags,
        - G703 # or variables.
        - G404 # Jitter needs no secure randomness.
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: context-keys-type
        - name: dot-imports
        - name: error-return
        - name: errorf
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-declaration
        - name: waitgroup-by-value

    # cmd > server > scheduler > store, migrations > internal. In a lax rule, the longer prefix wins.
    depguard:
      rules:
        server:
          list-mode: lax
          files: ["${base-path}/server/**", "!$test"]
          allow:
            - github.com/drydock-k8s/drydock/server
            - github.com/drydock-k8s/drydock/scheduler/booking
            - github.com/drydock-k8s/drydock/scheduler/forecaster
            - github.com/drydock-k8s/drydock/scheduler/planner
            - github.com/drydock-k8s/drydock/store
            - github.com/drydock-k8s/drydock/internal
            - github.com/drydock-k8s/drydock/proto
          deny: [{pkg: github.com/drydock-k8s/drydock, desc: "imports point down, and the loop is reached through Postgres"}]
        scheduler:
          list-mode: lax
          files: ["${base-path}/scheduler/**", "!$test"]
          allow:
            - github.com/drydock-k8s/drydock/scheduler
            - github.com/drydock-k8s/drydock/store
            - github.com/drydock-k8s/drydock/internal
          deny: [{pkg: github.com/drydock-k8s/drydock, desc: imports point down}]
        store:
          list-mode: lax
          files: ["${base-path}/{store,migrations}/**", "!$test"]
          allow:
            - github.com/drydock-k8s/drydock/store
            - github.com/drydock-k8s/drydock/migrations
            - github.com/drydock-k8s/drydock/internal/filter
            - github.com/drydock-k8s/drydock/internal/maintenance
            - github.com/drydock-k8s/drydock/internal/recurrence
          deny: [{pkg: github.com/drydock-k8s/drydock, desc: "imports point down, and the store only stores"}]
        internal:
          list-mode: lax
          files: ["${base-path}/internal/**", "!$test"]
          allow: [github.com/drydock-k8s/drydock/internal]
          deny: [{pkg: github.com/drydock-k8s/drydock, desc: internal imports nothing above it}]
        pure:
          list-mode: lax
          files:
            - "${base-path}/internal/{inventory,maintenance,recurrence,timetext}/**"
            - "${base-path}/scheduler/planner/**"
            - "!$test"
          allow:
            - github.com/drydock-k8s/drydock/internal/inventory
            - github.com/drydock-k8s/drydock/internal/maintenance
            - github.com/drydock-k8s/drydock/internal/recurrence
            - github.com/drydock-k8s/drydock/internal/timetext
            - github.com/drydock-k8s/drydock/scheduler/planner
          deny:
            - {pkg: github.com/drydock-k8s/drydock, desc: pure packages import only each other}
            - {pkg: database/sql, desc: pure packages do no I/O}
            - {pkg: io/fs, desc: pure packages do no I/O}
            - {pkg: io/ioutil, desc: pure packages do no I/O}
            - {pkg: log, desc: pure packages do no I/O}
            - {pkg: net$, desc: pure packages do no I/O}
            - {pkg: net/http, desc: pure packages do no I/O}
            - {pkg: os, desc: pure packages do no I/O}
            - {pkg: syscall, desc: pure packages do no I/O}
            - {pkg: github.com/jackc, desc: pure packages do no I/O}
            - {pkg: k8s.io/client-go, desc: pure packages do no I/O}
        # The library that parses filters gives its syntax tree as protobuf messages.
        protobuf:
          files: ["${base-path}/{scheduler,store,internal,server/calendar,server/fleet,server/notify}/**", "!$test", "!${base-path}/internal/filter/parse.go"]
          deny:
            - {pkg: github.com/drydock-k8s/drydock/proto, desc: protobuf stops at the server and the clients}
            - {pkg: google.golang.org, desc: protobuf and gRPC stop at the server and the clients}
        sandbox:
          files: ["${base-path}/{server,scheduler,internal}/**", "!${base-path}/internal/sandbox/**", "!$test"]
          deny: [{pkg: github.com/drydock-k8s/drydock/internal/sandbox, desc: only commands and tests start programs}]
        private-database:
          files: ["${base-path}/internal/sandbox/{postgres,process,programs}/**", "!$test"]
          deny: [{pkg: k8s.io, desc: running Postgres needs no Kubernetes}]
        test-only:
          files: ["$all", "!${base-path}/{integration,internal/sandbox/pgtest}/**", "!$test"]
          deny:
            - {pkg: github.com/testcontainers, desc: only tests may link this}
            - {pkg: github.com/drydock-k8s/drydock/internal/sandbox/pgtest, desc: only tests may link this}
            - {pkg: github.com/drydock-k8s/drydock/integration, desc: only tests may link this}
        judges:
          list-mode: lax
          files: ["${base-path}/{integration/harness,integration/realnode/guest,internal/sandbox}/**"]
          allow:
            - github.com/drydock-k8s/drydock/internal/sandbox
            - github.com/drydock-k8s/drydock/integration/harness
            - github.com/drydock-k8s/drydock/proto
          deny: [{pkg: github.com/drydock-k8s/drydock, desc: the judge shares no code with the judged}]
        no-fakes:
          files: ["${base-path}/integration/**"]
          deny: [{pkg: k8s.io/client-go/kubernetes/fake, desc: integration tests use a real control plane}]
