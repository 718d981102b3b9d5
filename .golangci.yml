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

    # cli -> server, scheduler -> store, kube, action, planner -> maintenance, inventory, recurrence
    depguard:
      rules:
        pure:
          list-mode: lax
          files:
            - "${base-path}/internal/maintenance/**"
            - "${base-path}/internal/inventory/**"
            - "${base-path}/internal/recurrence/**"
            - "${base-path}/internal/timetext/**"
            - "${base-path}/scheduler/planner/**"
            - "!$test"
          allow:
            - github.com/drydock-k8s/drydock/internal/inventory
            - github.com/drydock-k8s/drydock/internal/maintenance
            - github.com/drydock-k8s/drydock/internal/recurrence
            - github.com/drydock-k8s/drydock/internal/timetext
            - github.com/drydock-k8s/drydock/scheduler/planner
          deny:
            - {pkg: "github.com/drydock-k8s/drydock", desc: pure packages import only each other}
            - {pkg: "database/sql", desc: pure packages do no I/O}
            - {pkg: "io/fs", desc: pure packages do no I/O}
            - {pkg: "io/ioutil", desc: pure packages do no I/O}
            - {pkg: "log", desc: pure packages do no I/O}
            - {pkg: "net$", desc: pure packages do no I/O}
            - {pkg: "net/http", desc: pure packages do no I/O}
            - {pkg: "os", desc: pure packages do no I/O}
            - {pkg: "syscall", desc: pure packages do no I/O}
            - {pkg: "github.com/jackc", desc: pure packages do no I/O}
            - {pkg: "google.golang.org/grpc", desc: pure packages do no I/O}
            - {pkg: "k8s.io/client-go", desc: pure packages do no I/O}
        domain:
          files:
            - "${base-path}/internal/maintenance/**"
            - "${base-path}/internal/inventory/**"
            - "${base-path}/internal/recurrence/**"
            - "${base-path}/internal/timetext/**"
            - "!$test"
          deny:
            - {pkg: "github.com/drydock-k8s/drydock/scheduler", desc: imports point down}
        store:
          files:
            - "${base-path}/store/**"
            - "${base-path}/migrations/**"
            - "!$test"
          deny:
            - {pkg: "github.com/drydock-k8s/drydock/server", desc: imports point down}
            - {pkg: "github.com/drydock-k8s/drydock/scheduler", desc: imports point down}
            - {pkg: "github.com/drydock-k8s/drydock/internal/kube", desc: the store only stores}
            - {pkg: "github.com/drydock-k8s/drydock/internal/action", desc: the store only stores}
            - {pkg: "github.com/drydock-k8s/drydock/server/notify", desc: the store only stores}
        effects:
          files:
            - "${base-path}/internal/kube/**"
            - "${base-path}/internal/action/**"
            - "${base-path}/internal/gate/**"
            - "${base-path}/internal/outbound/**"
            - "${base-path}/internal/provider/**"
            - "!$test"
          deny:
            - {pkg: "github.com/drydock-k8s/drydock/server", desc: imports point down}
            - {pkg: "github.com/drydock-k8s/drydock/scheduler", desc: imports point down}
            - {pkg: "github.com/drydock-k8s/drydock/store", desc: the scheduler decides what is stored}
        notify:
          files:
            - "${base-path}/server/notify/**"
            - "!$test"
          deny:
            - {pkg: "github.com/drydock-k8s/drydock/server", desc: imports point down}
            - {pkg: "github.com/drydock-k8s/drydock/scheduler", desc: imports point down}
        scheduler:
          files:
            - "${base-path}/scheduler/**"
            - "!$test"
          deny:
            - {pkg: "github.com/drydock-k8s/drydock/server", desc: server and scheduler talk only through Postgres}
        server:
          list-mode: lax
          files:
            - "${base-path}/server/**"
            - "!$test"
          allow:
            - github.com/drydock-k8s/drydock/scheduler/planner
          deny:
            - {pkg: "github.com/drydock-k8s/drydock/scheduler", desc: server and scheduler talk only through Postgres}
        protobuf:
          files:
            - "${base-path}/scheduler/**"
            - "${base-path}/store/**"
            - "${base-path}/internal/action/**"
            - "${base-path}/internal/gate/**"
            - "${base-path}/internal/outbound/**"
            - "${base-path}/internal/provider/**"
            - "${base-path}/internal/kube/**"
            - "${base-path}/server/notify/**"
            - "!$test"
          deny:
            - {pkg: "github.com/drydock-k8s/drydock/proto", desc: protobuf types stop at the server and the clients}
        commands:
          files:
            - "$all"
            - "!${base-path}/cmd/**"
            - "!${base-path}/cmd/drydock/cli/**"
            - "!$test"
          deny:
            - {pkg: "github.com/drydock-k8s/drydock/cmd/drydock/cli", desc: imports point down}
        sandbox:
          files:
            - "${base-path}/server/**"
            - "${base-path}/scheduler/**"
            - "${base-path}/store/**"
            - "${base-path}/internal/action/**"
            - "${base-path}/internal/gate/**"
            - "${base-path}/internal/outbound/**"
            - "${base-path}/internal/provider/**"
            - "${base-path}/internal/kube/**"
            - "${base-path}/server/notify/**"
            - "!$test"
          deny:
            - {pkg: "github.com/drydock-k8s/drydock/internal/sandbox", desc: only commands and tests start local programs}
        private-database:
          files:
            - "${base-path}/internal/sandbox/postgres/**"
            - "${base-path}/internal/sandbox/process/**"
            - "${base-path}/internal/sandbox/programs/**"
            - "!$test"
          deny:
            - {pkg: "k8s.io", desc: running Postgres needs no Kubernetes}
        test-only:
          files:
            - "$all"
            - "!${base-path}/integration/**"
            - "!${base-path}/internal/sandbox/pgtest/**"
            - "!$test"
          deny:
            - {pkg: "github.com/testcontainers", desc: only tests may link this}
            - {pkg: "github.com/drydock-k8s/drydock/internal/sandbox/pgtest", desc: only tests may link this}
            - {pkg: "github.com/drydock-k8s/drydock/integration", desc: only tests may link this}
        judges:
          list-mode: lax
          files:
            - "${base-path}/integration/harness/**"
            - "${base-path}/integration/realnode/guest/**"
            - "${base-path}/internal/sandbox/**"
          allow:
            - github.com/drydock-k8s/drydock/internal/sandbox
            - github.com/drydock-k8s/drydock/integration/harness
            - github.com/drydock-k8s/drydock/proto
          deny:
            - {pkg: "github.com/drydock-k8s/drydock", desc: the judge shares no code with the judged}
        no-fakes:
          files:
            - "${base-path}/integration/**"
          deny:
            - {pkg: "k8s.io/client-go/kubernetes/fake", desc: integration tests use a real control plane}
