PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The models are tiny, so a process a core beats threads.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

# Stamps: set-up runs again only when a file that it depends on changes.
INSTALLED := $(VENV)/.installed
FETCHED := $(VENV)/.fetched

.PHONY: demo test test-faults test-install lint bench

demo: $(FETCHED)
	$(BIN)/whybeam demo

test: $(FETCHED)
	$(PYTEST)

test-faults: $(FETCHED)
	$(PYTEST) -m faults

test-install: $(FETCHED)
	PYTHON=$(abspath $(BIN))/python tests/install.sh

bench: $(FETCHED)
	$(BIN)/python -m benchmarks.speed --data $(or $(WHYBEAM_DATA),$(error Set WHYBEAM_DATA: see docs/performance.md))

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("whybeam needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(INSTALLED): requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --requirement requirements.txt --editable .
	touch $@

$(FETCHED): $(INSTALLED) $(wildcard pipelines/assets/*.py)
	$(BIN)/python -m pipelines.assets
	touch $@
