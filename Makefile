PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PORT ?= 8000
# On Linux, PyPI's torch brings CUDA libraries that SemFace does not use. Your own index is asked first.
CPU_TORCH := $(shell grep '^torch==' requirements.txt)+cpu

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
	$(PYTHON) check_platform.py
	$(PYTHON) -m venv $(VENV)
ifeq ($(shell uname -s),Linux)
	$(BIN)/pip install --no-deps '$(CPU_TORCH)' 2>/dev/null \
	  || $(BIN)/pip install --no-deps --retries 1 --index-url https://download.pytorch.org/whl/cpu '$(CPU_TORCH)' \
	  || echo "The CPU build of torch cannot be had, so pip will take the usual one, of about 3 GB."
endif
	$(BIN)/pip install --requirement requirements.txt
	touch $@

$(VENV)/developer-tools: $(VENV)/installed
	$(BIN)/pip install --editable '.[dev]'
	touch $@

$(VENV)/models: $(VENV)/installed semface_core/vision/manifest.py
	$(BIN)/semface pull_models
	touch $@
