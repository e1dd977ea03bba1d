# Every target sets up what it needs in .venv. It takes only Python 3.11 or later, and make.

PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo $$python && break; done)
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: help demo test lint install bench reference pins clean

help:
	@sed -n 's/^\([a-z]*\):.*## \(.*\)/\1|\2/p' Makefile \
		| awk -F'|' '{ printf "make %-10s %s\n", $$1, $$2 }'

demo: install ## Run a simulated shop, and serve its dashboard
	$(BIN)/navtropy demo $(ARGS)

test: $(VENV)/has-dev ## Run the tests; ARGS go to pytest
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: $(VENV)/has-dev ## Check style and types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: $(VENV)/has-navtropy ## Install navtropy as .venv/bin/navtropy

bench: $(VENV)/has-dev $(VENV)/has-bench ## Install the peers that benchmarks/ compares with

reference: $(VENV)/has-dev ## Rewrite the tables of settings and metrics in docs/
	$(BIN)/python -m tests.support.reference

pins: ## Bring constraints.txt into line with pyproject.toml (needs uv); ARGS=--upgrade for newer
	uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make pins" --output-file constraints.txt $(ARGS)

clean: ## Remove caches
	find service tests benchmarks -name __pycache__ -prune -exec rm -rf {} +
	rm -rf .hypothesis .mypy_cache .pytest_cache .ruff_cache dist

$(BIN)/pip:
	$(or $(PYTHON),$(error navtropy needs Python 3.11 or later; name it with PYTHON=)) -m venv $(VENV)

$(VENV)/has-navtropy: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	@touch $@

$(VENV)/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[$*]'
	@touch $@ $(VENV)/has-navtropy
