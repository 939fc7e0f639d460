PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed

.PHONY: install demo test lint wheel-check gpu-check tacred

install: $(READY)

demo: $(READY)
	$(BIN)/dsre demo

test: $(READY)
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel-check: $(READY)
	sh scripts/check-wheel.sh $(BIN)/python

# Uses the Python that it is given, and needs neither duckdb, spaCy nor the hub.
gpu-check: GPU_PYTHON = PYTHONPATH=src $(or $(wildcard $(BIN)/python),$(PYTHON))
gpu-check:
	$(GPU_PYTHON) -c "import torch; torch.cuda.is_available() or exit('No CUDA device was found.')"
	$(GPU_PYTHON) -m pytest -q tests/sure_model/test_cuda.py tests/sure_model/test_scoring.py
	$(GPU_PYTHON) -m benchmarks.scoring_speed --random-weights --rows 8192
	$(GPU_PYTHON) -m benchmarks.training_speed --random-weights --rows 2048 --epochs 1 --batch-size 32

tacred: $(READY)
	@test -n "$(TACRED)" || { echo "Name the folder with train.json: make tacred TACRED=DIR"; exit 2; }
	$(BIN)/python -m benchmarks.tacred "$(TACRED)" $(ARGS)

$(READY): pyproject.toml
	$(PYTHON) -c "import sys; sys.version_info >= (3, 15) or exit('dsre needs Python 3.15 or later.')"
	$(PYTHON) -m venv $(VENV)
	sh scripts/install-torch.sh $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
