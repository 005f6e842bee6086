PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile
# pip compiles what it copies, but not a checkout that it only points to.
COMPILE := $(BIN)/python -m compileall -q mlr_core mlr_app

# npx fetches this exact version into its own cache, so the project needs no package.json.
BIOME := npx --yes @biomejs/biome@2.6.12

.PHONY: run test test-all lint benchmark screenshot

run: .venv/installed
	$(BIN)/regress

# Other programs are hidden, so that what passes here passes on a bare machine.
test: .venv/installed-dev
	PATH="$(abspath $(BIN))" $(PYTEST) -m "not (needs or slow)"
	PYTEST_ADDOPTS= $(BIN)/pytest --quiet --doctest-modules mlr_core

test-all: test
	$(PYTEST) -m "needs or slow"

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIOME) ci --error-on-warnings

# A peer without a wheel for this Python is left out of the table.
benchmark: .venv/installed-dev
	-$(BIN)/pip install --quiet --only-binary :all: -r requirements.txt -e '.[peers]'
	# Without their pins, which would take pandas back a version.
	-$(BIN)/pip install --quiet --no-deps statsforecast coreforecast utilsforecast fugue triad adagio six pytz
	$(BIN)/python -m benchmarks

screenshot: .venv/installed-dev
	$(BIN)/python -m docs.screenshot

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or newer is needed: try `make PYTHON=python3.11`." if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/installed: requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet -r requirements.txt -e .
	$(COMPILE)
	touch $@

.venv/installed-dev: requirements-dev.txt requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet -r requirements-dev.txt -e '.[dev,dask]'
	$(COMPILE)
	touch $@ .venv/installed
