PYTHON ?= python3
BIN := .venv/bin
FAIRTURN_GOLD ?= ../shared

# Most of what is installed is never imported. What is gets compiled then, and must be kept.
PIP_INSTALL := -m pip install -qq --no-compile
unexport PYTHONDONTWRITEBYTECODE

# In the environment that is a target's first prerequisite, with the programs of the dev one.
LAYER_PYTEST = OMP_NUM_THREADS=1 PATH="$$PATH:$(CURDIR)/$(BIN)" $(<D)/bin/python -m pytest --disable-plugin-autoload
MKDOCS := NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs

.PHONY: demo test test-newest test-verl test-oldest-base test-oldest-extras local-judge lint
.PHONY: docs docs-site docs-serve
.PHONY: bench-verifier bench-code bench-calls bench-tables bench-endpoint

demo: .venv/.base
	@$(BIN)/python examples/demo.py

test: test-newest test-verl test-oldest-base test-oldest-extras

test-newest: .venv/.dev local-judge
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

test-verl: .venv-verl/.done
	$(LAYER_PYTEST) tests/verl

test-oldest-base: .venv-oldest-base/.done local-judge
	$(LAYER_PYTEST) tests/judge/calls tests/judge/llm tests/judge/providers tests/judge/tools/test_loop.py \
		tests/judge/test_spec.py tests/judge/domains/test_instructions_kinds.py \
		tests/server tests/parsers/answers/test_cases.py \
		--ignore-glob '*/test_hf*' -k 'not (litellm or test_ray.py or test_real_server.py or test_trl_trains)'

test-oldest-extras: .venv-oldest-extras/.done
	$(LAYER_PYTEST) tests/judge/providers/test_litellm.py tests/judge/tools/test_mcp.py \
		tests/judge/test_loading.py tests/calibration/test_reward_model.py -k 'not first_to_import'

local-judge: .venv/.dev
	$(BIN)/python tests/support/local_judge.py

lint: .venv/.dev docs-site
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/pyright

docs: .venv/.dev
	$(BIN)/python -m tools.reference
	$(MKDOCS) build

# Into build/site. A broken link or anchor fails it, and so does a page that is not in the nav.
docs-site: .venv/.dev
	$(MKDOCS) build

docs-serve: .venv/.dev
	$(MKDOCS) serve

bench-calls: .venv/.dev
	$(BIN)/python -m fairturn.benchmarks.speed.calls $(FLAGS)

bench-code: .venv/.dev
	$(BIN)/python -m fairturn.benchmarks.speed.code $(FLAGS)

bench-endpoint: .venv/.dev
	$(BIN)/python -m fairturn.benchmarks.speed.endpoint $(FLAGS) $(FAIRTURN_GOLD)/data/answers/verifybench_hard.jsonl

bench-tables: .venv/.dev
	$(BIN)/python -m fairturn.benchmarks.tables $(FLAGS) $(FAIRTURN_GOLD)/data docs/benchmarks.md

bench-verifier: .venv/.dev
	$(BIN)/python -m fairturn.benchmarks.speed.verifier $(FLAGS) $(FAIRTURN_GOLD)/data/answers/*.jsonl

# The pip that comes with Python 3.11 takes twice as long as a new one.
$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("fairturn needs Python 3.11 or newer: run make PYTHON=/path/to/python3.11")'
	$(PYTHON) -m venv .venv || { rm -f $@; exit 1; }
	$@ $(PIP_INSTALL) 'pip>=26'

# Each stamp stands for a finished install, so that a change of dependencies installs again.
.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python $(PIP_INSTALL) --editable '.[bench]'
	@touch $@

.venv/.dev: pyproject.toml constraints-dev.txt | $(BIN)/python
	$(BIN)/python $(PIP_INSTALL) --constraint constraints-dev.txt --editable '.[dev]'
	@touch $@ .venv/.base

# The other environments lie over the dev one: only what differs is installed, and torch is shared.
SITE := import sysconfig; print(sysconfig.get_path("purelib"))
define LAYER
$(BIN)/python -m venv --clear --without-pip $(@D)
echo "import site; site.addsitedir('$$($(BIN)/python -c '$(SITE)')')" > "$$($(@D)/bin/python -c '$(SITE)')/dev.pth"
$(@D)/bin/python $(PIP_INSTALL) --no-warn-conflicts --constraint constraints-dev.txt --requirement $<
endef

.venv-verl/.done: tests/verl/requirements.txt constraints-dev.txt | .venv/.dev
	$(LAYER)
	$(@D)/bin/python $(PIP_INSTALL) --no-deps verl==0.9.1
	@touch $@

.venv-oldest-%/.done: tests/oldest/%.txt constraints-dev.txt | .venv/.dev
	$(LAYER)
	@touch $@
