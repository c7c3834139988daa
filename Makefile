PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: test demo test-editors vsix

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n auto

# The example holds a defect on purpose, so exit code 1 is the expected outcome.
demo: $(INSTALLED)
	$(BIN)/crossguard review --no-model docs/example; test $$? -eq 1

test-editors: $(INSTALLED)
	$(MAKE) -C editors test

vsix:
	$(MAKE) -C editors vsix

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
