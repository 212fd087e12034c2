# Each target sets up what it needs in .venv. Only Python 3.11+ and make must be there.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo lab test test-spark lint bench

demo: .venv/installed
	$(BIN)/ledgerlib demo --out out/demo

# The lab has copies, so that nothing saved there changes a bundled report or the sample.
lab: .venv/installed
	$(BIN)/ledgerlib init lab
	test -e lab/data || cp -R data lab/data
	$(BIN)/jupyter lab lab

test: .venv/installed-dev
	$(BIN)/pytest -n auto -m "not spark"

test-spark: .venv/installed-spark
	$(BIN)/pytest -m spark

lint: .venv/installed-spark
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/installed-dev
	$(BIN)/python -m tests.benchmarks $(BENCH)

INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) .
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) ".[dev,notify,postgres]"
	touch $@

.venv/installed-spark: .venv/installed-dev
	$(INSTALL) ".[spark]"
	touch $@
