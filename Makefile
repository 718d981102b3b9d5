TOOLS := $(CURDIR)/bin/tools

# PKG and RUN narrow `make test` and `make stress`, and RUN `make test-real`: make test PKG=./store RUN=TestLease
PKG ?= ./...
RUN ?= .
# Integration tests mostly wait, so more of them run at once than there are cores.
PARALLEL ?= 8
COUNT ?= 10
RELEASE ?= 99e55ab
SEED ?= 1
HISTORIES ?= 100000
FAULTS ?= 500
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
# The image's default name is the one that the chart and the compose file look for.
IMAGE ?= drydock:$(shell sed -n 's/^appVersion: //p' deployments/helm/drydock/Chart.yaml)
ARCH ?= $(shell go env GOARCH)
# BENCH and RUNS narrow `make bench`: make bench BENCH=roll/quick RUNS=5
BENCH ?= .
RUNS ?= 3
BENCHMARK := go test -run '^$$' -bench '(?i)$(subst |,|(?i),$(BENCH))' -timeout 0
# Only the packages that have such a benchmark are built.
BENCHED = $(sort $(dir $(shell grep -rliE --include '*_test.go' '^func Benchmark\w*($(firstword $(subst /, ,$(BENCH))))' .)))
OWN_BENCH := ./integration/bench/
TEST := go test -race -parallel $(PARALLEL) -run '$(RUN)'

.DEFAULT_GOAL := build
.PHONY: help build demo dist image test test-real test-upgrade test-firefox stress soak soak-simulation soak-faults bench generate baseline check-breaking verify lint vet lint-proto lint-shell lint-web check-tidy check-generated programs screenshot
# The generators rewrite files that the other checks read.
.NOTPARALLEL:

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/drydock
	go build -o bin/drydock ./cmd/drydock

demo: build ## Run a maintenance window on two local clusters
	bin/drydock sandbox

screenshot: build ## Draw docs/images/calendar.png from a sandbox, or with SHOTS=DIR every page into DIR
	go run ./integration/browser/screenshot $(if $(SHOTS),-all $(SHOTS))

dist: ## Build archives with checksums for PLATFORMS into dist/
	scripts/dist.sh '$(VERSION)' $(PLATFORMS)

image: ## Build the container image IMAGE for ARCH into bin/drydock-image.tar
	scripts/build-release.sh linux/$(ARCH) '$(VERSION)' bin/image
	go run -C tools/image . -from "$(CURDIR)/bin/image" -arch $(ARCH) -tag '$(IMAGE)' -out "$(CURDIR)/bin/drydock-image.tar"

test: programs ## Run all tests with the race detector
	$(TEST) -timeout 40m $(PKG)

# An emulated node needs all the processor that it can get, so these do without the race detector.
test-real: ## Run the tests on Cluster API's controllers, and on a real node in a QEMU guest; needs Debian on amd64
	go test -tags realnode -run '$(RUN)' -v -count 1 -p 1 -parallel 4 -timeout 55m ./integration/clusterapi ./integration/realnode

test-upgrade: programs ## Upgrade from the commit RELEASE with work under way, and run its clients
	go test -run TestUpgradeWithWorkUnderWay -v -count 1 ./integration -from $(RELEASE)

test-firefox: programs ## Run the browser tests in Firefox; needs firefox-esr, or DRYDOCK_FIREFOX
	DRYDOCK_BROWSER=firefox go test -run TestCalendarInABrowser -v -count 1 ./integration

stress: programs ## Repeat the tests COUNT times in random order
	$(TEST) -timeout 0 -shuffle on -count $(COUNT) -failfast $(PKG)

soak: soak-simulation soak-faults ## Run both halves of the fault suite at length, from SEED

soak-simulation: ## Play HISTORIES simulated histories against the planner
	GOGC=800 go test -v -count 1 -timeout 0 ./scheduler/planner/simulation -run TestHistories -histories $(HISTORIES) -first-seed $(SEED)

soak-faults: programs ## Inject FAULTS faults into real processes
	go test -v -count 1 -timeout 0 ./integration/faults -run TestPromises -faults $(FAULTS) -seed $(SEED) -replicas 3 -lease 2s

bench: programs ## Run the benchmarks, on a machine that does nothing else
	$(if $(BENCHED),,$(error No benchmark matches BENCH=$(BENCH)))
	$(if $(filter $(OWN_BENCH),$(BENCHED)),$(BENCHMARK) -benchtime 1x $(OWN_BENCH) -runs $(RUNS))
	$(if $(filter-out $(OWN_BENCH),$(BENCHED)),$(BENCHMARK) -p 1 $(filter-out $(OWN_BENCH),$(BENCHED)))

# Tests would install these themselves, but go test hides the progress.
programs: ## Find or install the programs that tests run
	@go run ./scripts/findprogram postgres pgbouncer etcd kube-apiserver chromium sshd nginx dex >/dev/null

generate: bin/tools/buf bin/tools/protoc-gen-go bin/tools/sqlc bin/tools/templ ## Regenerate code from the protos, the SQL and the templates
	scripts/generate-proto.sh
	bin/tools/sqlc generate
	bin/tools/templ fmt -log-level warn server/web
	bin/tools/templ generate -log-level warn -include-version=false -path server/web

verify: check-generated lint-proto check-breaking vet lint lint-shell lint-web check-tidy ## Run every check but the tests

lint: bin/tools/golangci-lint ## Run golangci-lint
	bin/tools/golangci-lint run $(PKG)

vet:
	go vet -tags realnode ./...

# Generating also writes the imported definitions that buf needs.
lint-proto: check-generated
	bin/tools/buf lint

check-breaking: check-generated
	scripts/check-breaking.sh

baseline: generate ## Make the protos as they are the API that later changes must not break
	scripts/check-breaking.sh --refresh

lint-shell:
	scripts/lint-shell.sh

lint-web: tools/js/node_modules
	tools/js/node_modules/.bin/biome check --error-on-warnings

check-tidy:
	go mod tidy -diff
	for module in $(dir $(wildcard tools/*/go.mod)); do (cd "$$module" && go mod tidy -diff) || exit; done

check-generated:
	scripts/check-unchanged.sh $(MAKE) generate

INSTALL_TOOLS = cd $(<D) && CGO_ENABLED=0 GOBIN="$(TOOLS)" go install tool && touch "$(CURDIR)/$@"

bin/tools/buf: tools/buf/go.mod tools/buf/go.sum
	$(INSTALL_TOOLS)

bin/tools/golangci-lint: tools/lint/go.mod tools/lint/go.sum
	$(INSTALL_TOOLS)

bin/tools/sqlc: tools/sqlc/go.mod tools/sqlc/go.sum
	$(INSTALL_TOOLS)

bin/tools/templ: tools/templ/go.mod tools/templ/go.sum
	$(INSTALL_TOOLS)

tools/js/node_modules: tools/js/package-lock.json
	cd $(<D) && npm ci --ignore-scripts --no-audit --no-fund && touch node_modules

# Stands for all the plugins, which one command installs.
bin/tools/protoc-gen-go: tools/protoc/go.mod tools/protoc/go.sum
	$(INSTALL_TOOLS)
