.DEFAULT_GOAL := help

# The directory that sim/servers uses: Go's os.UserCacheDir.
ifeq ($(shell uname -s),Darwin)
NODEMEND_CACHE ?= $(HOME)/Library/Caches/nodemend
else
NODEMEND_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/nodemend
endif
CACHE := $(if $(filter /%,$(firstword $(NODEMEND_CACHE))),,$(CURDIR)/)$(NODEMEND_CACHE)

# Tools live in the cache, so that their dependencies stay out of go.mod.
LINT_VERSION           := 2.12.2
CONTROLLER_GEN_VERSION := v0.23.0
CONTROLLER_GEN_DIR     := $(CACHE)/controller-gen-$(CONTROLLER_GEN_VERSION)
CYCLONEDX_VERSION      := v1.10.0
CYCLONEDX_DIR          := $(CACHE)/cyclonedx-gomod-$(CYCLONEDX_VERSION)
GOVULNCHECK_VERSION    := v1.10.0
GENERATE               := "$(CONTROLLER_GEN_DIR)/controller-gen" object crd paths=./shared/api/... output:crd:dir=deploy/crds && go run ./tools/generate

PKGS      ?= ./...
TESTFLAGS ?=
# A count, since Go 1.26 can end a timed run with a false "context deadline exceeded".
FUZZTIME  ?= 50000x

SEEDS      ?= 1000
FIRST_SEED ?= 1

VERSION         ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
# Knative doesn't ask a registry about an image under dev.local.
IMAGE           ?= dev.local/nodemend:$(VERSION)
# The same, with -agent before the tag.
AGENT_IMAGE     ?= $(shell echo "$(IMAGE)" | sed -E 's/(:[^:/@]*)?(@.*)?$$/-agent\1/')
IMAGE_PLATFORMS ?= linux/amd64 linux/arm64
DIST_PLATFORMS  ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
DIST            ?= dist
HOMEPAGE        ?= https://github.com/nodemend/nodemend
RELEASE_GOFLAGS ?= -trimpath
RELEASE          = GOFLAGS="$(GOFLAGS) $(RELEASE_GOFLAGS)" VERSION="$(VERSION)" DIST="$(DIST)" HOMEPAGE="$(HOMEPAGE)" \
                   IMAGE="$(IMAGE)" AGENT_IMAGE="$(AGENT_IMAGE)" PUSH="$(PUSH)" CYCLONEDX="$(CYCLONEDX_DIR)/cyclonedx-gomod" \
                   IMAGE_PLATFORMS="$(IMAGE_PLATFORMS)" DIST_PLATFORMS="$(DIST_PLATFORMS)" bash tools/release.sh
DEPLOY           = IMAGE="$(IMAGE)" AGENT_IMAGE="$(AGENT_IMAGE)" REDIS_IMAGE="$(REDIS_IMAGE)" PULL_SECRETS="$(PULL_SECRETS)" \
                   OVERLAYS="$(OVERLAYS)" SETTINGS="$(SETTINGS)" bash tools/deploy.sh

.PHONY: bench year help build demo lab test soak mutants quick-mutants fuzz lint vet generate check-generated controller-gen
.PHONY: image dist release release-test push vulncheck cyclonedx manifests deploy kn-deploy undeploy

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/nodemend and, on Linux, bin/nodemend-agent
	go build -o bin/ ./cmd/nodemend $(if $(filter linux,$(shell go env GOOS)),./cmd/nodemend-agent)

demo: build ## Watch a simulated cluster get repaired (needs only Go)
	bin/nodemend demo

lab: build ## Run simulated machines on a real local control plane
	bin/nodemend lab

test: ## Fetch the servers and run the tests (narrow with PKGS and TESTFLAGS)
	@bash tools/test.sh -timeout 20m $(TESTFLAGS) $(PKGS)

fuzz: ## Fuzz each parser for FUZZTIME (narrow with PKGS)
	@bash tools/fuzz.sh $(FUZZTIME) $(PKGS)

soak: ## Check the promises in SEEDS simulated runs, from FIRST_SEED on
	go test ./tests/simulation -run '^TestSeeds$$' -v -count 1 -timeout 0 -seeds $(SEEDS) -first-seed $(FIRST_SEED)

mutants: ## Remove each safety guard in turn, and show the promise that then fails
	go test ./tests/mutants -run '^TestEveryMutantIsCaught' -v -count 1 -timeout 0 -hunt $(TESTFLAGS)

quick-mutants: ## The same for three of them, as CI does
	@$(MAKE) mutants TESTFLAGS=-quick

bench: ## Measure speed and cost on a real control plane (STORM nodes fail at once)
	go test -count=1 -timeout 90m ./tests/bench -v -storm=$(or $(STORM),1000)

year: ## Measure the recommended policy on a real year of faults (TRACE names the file)
	go run ./tools/year -trace "$(TRACE)" $(YEARFLAGS)

lint: ## Run golangci-lint, which also checks the import rules
	@bash tools/golangci-lint.sh $(LINT_VERSION) "$(CACHE)/lint-$(LINT_VERSION)" run $(PKGS)

vet: ## Run go vet
	go vet $(PKGS)

image: ## Build both images with no Docker daemon (IMAGE names them; PUSH=1 pushes them)
	@$(RELEASE) image

dist: ## Build the release archives
	@$(RELEASE) dist

release: cyclonedx ## Build a whole release in DIST, which must be empty (takes VERSION and IMAGE)
	@$(RELEASE) release

release-test: ## Install the release that is in DIST outside the checkout, and have it heal a node
	go test ./tests/release -v -count 1 -timeout 20m -dist "$(abspath $(DIST))" $(TESTFLAGS)

push: ## Push the two images that are in DIST, with Docker's login
	@$(RELEASE) push

vulncheck: ## Fail if the programs reach code with a known vulnerability
	go run golang.org/x/vuln/cmd/govulncheck@$(GOVULNCHECK_VERSION) $(VULNCHECK_FLAGS) ./cmd/...

manifests: ## Print what deploy would apply (takes IMAGE, OVERLAYS, SETTINGS and PULL_SECRETS)
	@$(DEPLOY) print

deploy: ## Install the functions on Knative, in kubectl's current cluster
	@$(DEPLOY) kubectl

kn-deploy: ## The same, with kn service apply for each function
	@$(DEPLOY) kn

undeploy: ## Remove them, after nodemend uninstall --remove
	@$(DEPLOY) delete

generate: controller-gen ## Regenerate the deep copies, the CRDs, the manual's tables and other detectors' rules
	$(GENERATE)

# It generates in a copy, so it changes nothing and needs no clean checkout.
check-generated: controller-gen ## Fail if generate or go mod tidy would change something
	@set -e; copy=$$(mktemp -d); trap 'rm -rf "$$copy"' EXIT; \
	tar -cf - --exclude=./.git --exclude=./bin --exclude=./dist . | tar -xf - -C "$$copy"; \
	(cd "$$copy" && $(GENERATE)); \
	diff -ru shared/api "$$copy/shared/api" && diff -ru deploy/crds "$$copy/deploy/crds" && diff -ru docs "$$copy/docs" && diff -ru config "$$copy/config" || \
		{ echo "Generated files are out of date: run make generate." >&2; exit 1; }
	go mod tidy -diff

controller-gen:
	@test -x "$(CONTROLLER_GEN_DIR)/controller-gen" || \
		GOBIN="$(CONTROLLER_GEN_DIR)" go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_GEN_VERSION)

cyclonedx:
	@test -x "$(CYCLONEDX_DIR)/cyclonedx-gomod" || \
		GOBIN="$(CYCLONEDX_DIR)" go install github.com/CycloneDX/cyclonedx-gomod/cmd/cyclonedx-gomod@$(CYCLONEDX_VERSION)
