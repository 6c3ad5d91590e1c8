PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PORT ?= 8000

.PHONY: demo test lint

demo: $(VENV)/models
	$(BIN)/semface demo --port $(PORT)

test: $(VENV)/models $(VENV)/developer-tools
	$(BIN)/pytest $(ARGS)

lint: $(VENV)/developer-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --requirement requirements.txt
	touch $@

$(VENV)/developer-tools: $(VENV)/installed
	$(BIN)/pip install --editable '.[dev]'
	touch $@

$(VENV)/models: $(VENV)/installed semface_core/vision/manifest.py
	$(BIN)/semface pull_models
	touch $@
