# make build   target/release/mr, and each example as target/jobs/NAME.wasm
# make dist    a tarball with mr, the examples, completions and man pages
# make demo    count the words of INPUT=PATH, by default this project's own text
# make test    the tests of the host and the guests, but for those below
# make test-dashboard   those that need Chromium and promtool
# make test-hadoop   those that need real Hadoop and Spark
# make chaos   jobs and puts on five daemons under seeded faults: SEEDS=7 SEEDS=1-50
# make test-privileged   those that need root, to mount disks and cut networks
# make test-servers   those that need an S3 server, shells and groff
# make test-install   install outside the checkout, and use that: FROM=tarball FROM=git
# make fuzz    five minutes of libFuzzer on each parser: ONLY=pairs FUZZ_SECONDS=60
# make lint    each language's formatter, linter and type checker
# make bench   time mr beside its peers: ONLY=wordcount,sort SCALE=0.1 REPEAT=1

# The three cargo workspaces share one target folder and one profile, so nothing compiles twice.
export CARGO_TARGET_DIR := $(CURDIR)/target
export RUFF_CACHE_DIR := $(CURDIR)/target/ruff
export MYPY_CACHE_DIR := $(CURDIR)/target/mypy

CARGO_FLAGS := --release --workspace --locked
CLIPPY := clippy $(CARGO_FLAGS) --all-targets
SERVED := buckets:: manual::shells manual::every_command_has_a_man_page
WASM := --target wasm32-unknown-unknown
BENCH_CRATE := --manifest-path bench/native/Cargo.toml
BENCH_TOOLS := target/venv/bench/bin
LINT_TOOLS := target/venv/lint/bin
PYTHON_SOURCES := bench
LANGUAGE_JOBS := $(patsubst %,target/languages/%.wasm,c cpp zig go javascript python)
LANGUAGE_SOURCES := $(shell find -L guest-sdk cli/src/project tests/languages/jobs -type f)
SHELL_SOURCES := .ci/run $(wildcard scripts/*.sh)

# Cargo already uses every core, and locks the target folder.
.NOTPARALLEL:
.PHONY: build host jobs dist test-install test-servers demo test test-privileged lint lint-java lint-rust lint-scripts bench toolchains servers compilers

build: jobs host

# With the tests' targets, or their dependencies' features would rebuild the host for `make test`.
host: compilers
	cargo build $(CARGO_FLAGS) --all-targets

jobs: compilers
	scripts/guest-cargo.sh build $(CARGO_FLAGS) $(WASM)
	scripts/collect-jobs.sh examples-wasm target/jobs
	scripts/collect-jobs.sh tests/jobs target/test-jobs

dist: build
	@scripts/dist.sh

demo: build
	@scripts/demo.sh "$$INPUT"

target/languages/%.wasm: $(LANGUAGE_SOURCES) | host toolchains
	scripts/language-job.sh $*

test: build toolchains commands $(LANGUAGE_JOBS)
	cargo test $(CARGO_FLAGS) -- --skip hadoop:: --skip privileged:: $(addprefix --skip ,$(SERVED))
	scripts/guest-cargo.sh test $(CARGO_FLAGS)

test-privileged: build servers
	cargo test $(CARGO_FLAGS) --test end_to_end -- privileged::

test-servers: build servers
	cargo test $(CARGO_FLAGS) --test end_to_end -- $(SERVED)

test-install: build servers
	scripts/test-install.sh $(or $(FROM),tarball)

lint: lint-scripts lint-java lint-rust

lint-rust: compilers
	cargo fmt --all --check
	cargo fmt --all --check $(BENCH_CRATE)
	scripts/guest-cargo.sh fmt --all --check
	rustfmt --edition 2024 --check cli/src/project/templates/rust/src/lib.rs
	cargo $(CLIPPY) -- -D warnings
	cargo $(CLIPPY) $(BENCH_CRATE) -- -D warnings
	scripts/guest-cargo.sh $(CLIPPY) -- -D warnings
	scripts/guest-cargo.sh clippy $(CARGO_FLAGS) $(WASM) -- -D warnings

lint-scripts: toolchains
	@scripts/python-tools.sh $(dir $(LINT_TOOLS)) scripts/lint-requirements.txt bench/requirements.txt
	$(LINT_TOOLS)/ruff check $(PYTHON_SOURCES) tests/chaos
	$(LINT_TOOLS)/ruff format --check $(PYTHON_SOURCES) tests/chaos
	$(LINT_TOOLS)/mypy --strict $(PYTHON_SOURCES)
	$(LINT_TOOLS)/shellcheck $(SHELL_SOURCES)
	scripts/lint-languages.sh

lint-java: hadoop-classes
	scripts/lint-java.sh

bench: build
	$(if $(ONLY),,target/release/examples/simulation)
	cargo build $(CARGO_FLAGS) $(BENCH_CRATE)
	@scripts/python-tools.sh $(dir $(BENCH_TOOLS)) bench/requirements.txt
	@$(BENCH_TOOLS)/python -m bench \
		$(addprefix --only=,$(ONLY)) $(addprefix --scale=,$(SCALE)) $(addprefix --repeat=,$(REPEAT))

toolchains:
	@scripts/toolchains.sh

servers:
	@scripts/servers.sh

compilers:
	@scripts/check-compilers.sh

include tests/dashboard/dashboard.mk
include tests/chaos/chaos.mk fuzz/fuzz.mk tests/commands/commands.mk tests/hadoop/hadoop.mk
