# Every target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test lint bench cluster cluster-stop constraints

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	$(BIN)/python -m compileall -q avsr platform
	touch $@

demo: setup
	$(BIN)/avsr sweep

test: setup
	$(BIN)/pytest $(TESTS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python -m tests.benchmarks $(BENCHMARKS)

cluster: setup
	$(BIN)/python -m avsr_platform.head start

cluster-stop: setup
	$(BIN)/python -m avsr_platform.head stop

# Pin what is installed now.
constraints:
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt
