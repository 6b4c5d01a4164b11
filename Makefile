PYTHON ?= python3
BIN := .venv/bin
VERL_BIN := .venv-verl/bin
FAIRTURN_GOLD ?= ../shared

.PHONY: demo test test-verl lint bench-verifier bench-calls bench-tables bench-endpoint

demo: .venv/.base
	@$(BIN)/python examples/demo.py

test: .venv/.dev test-verl
	$(BIN)/python tests/support/local_judge.py
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

test-verl: .venv-verl/.done
	$(VERL_BIN)/python -m pytest --disable-plugin-autoload tests/verl

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/pyright

bench-calls: .venv/.dev
	$(BIN)/python -m fairturn.benchmarks.speed.calls $(FLAGS)

bench-endpoint: .venv/.dev
	$(BIN)/python -m fairturn.benchmarks.speed.endpoint $(FLAGS) $(FAIRTURN_GOLD)/data/answers/verifybench_hard.jsonl

bench-tables: .venv/.dev
	$(BIN)/python -m fairturn.benchmarks.tables $(FLAGS) $(FAIRTURN_GOLD)/data docs/benchmarks.md

bench-verifier: .venv/.dev
	$(BIN)/python -m fairturn.benchmarks.speed.verifier $(FLAGS) $(FAIRTURN_GOLD)/data/answers/*.jsonl

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("fairturn needs Python 3.11 or newer: run make PYTHON=/path/to/python3.11")'
	$(PYTHON) -m venv .venv || { rm -f $@; exit 1; }

# Each stamp stands for a finished install, so that a change of dependencies installs again.
.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[bench]'
	@touch $@

.venv/.dev: pyproject.toml constraints-dev.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints-dev.txt --editable '.[dev]'
	@touch $@ .venv/.base

# verl needs an older transformers than TRL. Its environment lies over the dev one, so that only
# what differs is installed, and torch is shared.
SITE := import sysconfig; print(sysconfig.get_path("purelib"))
.venv-verl/.done: tests/verl/requirements.txt constraints-dev.txt | .venv/.dev
	$(BIN)/python -m venv --clear --without-pip .venv-verl
	echo "import site; site.addsitedir('$$($(BIN)/python -c '$(SITE)')')" > "$$($(VERL_BIN)/python -c '$(SITE)')/dev.pth"
	$(VERL_BIN)/python -m pip install --quiet --no-compile --no-warn-conflicts --constraint constraints-dev.txt --requirement $<
	$(VERL_BIN)/python -m pip install --quiet --no-compile --no-deps verl==0.9.1
	@touch $@
