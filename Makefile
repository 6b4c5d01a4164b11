PYTHON ?= python3
BIN := .venv/bin
FAIRTURN_GOLD ?= ../shared

.PHONY: demo test lint bench-verifier bench-calls

demo: .venv/.base
	@$(BIN)/python examples/demo.py

test: .venv/.dev
	$(BIN)/python tests/support/local_judge.py
	$(BIN)/python -m pytest

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/pyright

bench-calls: .venv/.dev
	$(BIN)/python -m fairturn.benchmarks.speed.calls $(FLAGS)

bench-verifier: .venv/.dev
	$(BIN)/python -m fairturn.benchmarks.speed.verifier $(FLAGS) $(FAIRTURN_GOLD)/data/answers/*.jsonl

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("fairturn needs Python 3.11 or newer: run make PYTHON=/path/to/python3.11")'
	$(PYTHON) -m venv .venv || { rm -f $@; exit 1; }

# Each stamp stands for a finished install, so that a change of dependencies installs again.
.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.dev: pyproject.toml constraints-dev.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints-dev.txt --editable '.[dev]'
	@touch $@ .venv/.base
