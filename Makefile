PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
READY := .venv/ready

.PHONY: demo test lint bench picture wheel-check

demo: $(READY)
	$(BIN)/subagent-hud < fixtures/shop.jsonl

test: $(READY)
	$(BIN)/pytest -q -n auto

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

bench: $(READY)
	$(BIN)/python benchmarks/run.py $(ARGS)

picture: $(READY)
	$(BIN)/python docs/picture.py

wheel-check: $(READY)
	$(BIN)/python tests/wheel_check.py $(PYTHONS)

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
