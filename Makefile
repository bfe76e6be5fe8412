CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/combwise
BENCH_DATA ?= $(CACHE)/bench-data
VENV ?= $(CACHE)/venv

BUILD := $(abspath $(or $(CARGO_TARGET_DIR),target))
COMBWISE := $(BUILD)/release/combwise
PYTHON := $(VENV)/bin/python
# Built together, they share their dependencies; apart, each gets its own build of them.
PRODUCTS := -p combwise -p combwise-jni

.NOTPARALLEL:
.PHONY: help combwise demo test test-rust test-oracle bench bench-profile bench-joins lint lint-rust lint-python

help: ## List these targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed 's/:.*## /|/' | awk -F'|' '{printf "%-15s %s\n", $$1, $$2}'

combwise: ## Build the command line
	cargo build --release --locked -p combwise

demo: combwise ## Profile the example warehouse, and find its joins
	@"$(COMBWISE)" profile --warehouse examples/warehouse
	@"$(COMBWISE)" profile --warehouse examples/warehouse --correlations --output "$(BUILD)/demo.html"
	@echo
	@"$(COMBWISE)" joins --warehouse examples/warehouse
	@"$(COMBWISE)" joins --warehouse examples/warehouse --output "$(BUILD)/demo-joins.html"
	@printf '\nWith charts: %s\nThe joins:   %s\nThe command: %s\n' "$(BUILD)/demo.html" \
		"$(BUILD)/demo-joins.html" "$(COMBWISE)"

test: test-rust test-orc test-java test-hook ## Run the tests that need only Rust, JDK 17 and Maven

test-rust: ## Test the Rust crates
	cargo test --workspace --locked

test-oracle: combwise $(VENV)/dev ## Compare every figure of the command line with DuckDB's SQL
	COMBWISE="$(COMBWISE)" "$(PYTHON)" -m pytest -q -p no:cacheprovider integration/oracle

bench: $(BENCH_DATA)/done bench-profile bench-joins bench-orc bench-sql bench-strings bench-hook ## Time Combwise beside its peers

bench-profile: combwise $(VENV)/dev $(BENCH_DATA)/done ## Time the command line against Polars and DuckDB
	@"$(PYTHON)" integration/bench/profile_speed.py "$(COMBWISE)" "$(BENCH_DATA)" $(BENCH_TABLES)

bench-joins: combwise $(VENV)/dev $(BENCH_DATA)/done ## Time join discovery, and score its foreign keys
	@"$(PYTHON)" integration/bench/joins_speed.py "$(COMBWISE)" "$(BENCH_DATA)"

lint: lint-rust lint-python lint-java ## Check format, lints and types

lint-rust:
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings

lint-python: $(VENV)/dev
	"$(PYTHON)" -m ruff format --no-cache --check
	"$(PYTHON)" -m ruff check --no-cache
	"$(PYTHON)" -m mypy --cache-dir "$(CACHE)/mypy"

$(VENV)/dev: integration/requirements.txt
	python3 -m venv "$(VENV)"
	"$(PYTHON)" -m pip install -q -r $<
	@touch $@

$(BENCH_DATA)/done: | $(VENV)/dev
	"$(PYTHON)" -m pip install -q -r integration/bench/requirements.txt
	"$(PYTHON)" integration/bench/generate.py "$(BENCH_DATA)"
	@touch $@

include $(wildcard integration/*.mk integration/*/*.mk)
