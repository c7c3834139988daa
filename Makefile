PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: test demo test-libraries test-editors vsix soak

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n auto

# The example holds a defect on purpose, so exit code 1 is the expected outcome.
demo: $(INSTALLED)
	$(BIN)/crossguard review --no-model docs/example; test $$? -eq 1

# Installs real packages outside the checkout, and holds the library rows against what they export.
# Then runs mended queries with them, against databases that micromamba installs.
test-libraries: $(INSTALLED)
	$(BIN)/pytest -q tests/map/real_packages.py tests/fixes/real_databases.py

test-editors: $(INSTALLED)
	$(MAKE) -C editors test

# What is too long for the tests: the seeded tests with many more seeds, and 5,000 saves.
soak: $(INSTALLED)
	PROPERTY_SEEDS=200 FUZZ_ROUNDS=2000 $(BIN)/pytest -q -n auto tests/resolver tests/store tests/whole/test_cycles.py
	$(BIN)/python -m tests.benchmarks.server_memory

vsix:
	$(MAKE) -C editors vsix

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
