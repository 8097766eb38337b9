PYTHON ?= python3
BIN := .venv/bin
TRAIN ?= data/convai2/train_self_original.txt

.PHONY: setup demo test lint model

setup: .venv/.installed

# Set-up leaves stdin and stdout to the chat, so that `make demo` works in a pipe.
.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install --constraint constraints.txt --editable '.[dev]' </dev/null >&2
	@sh scripts/install_tagger.sh .venv </dev/null >&2 || echo "spaCy's model is missing: only mining needs it." >&2
	@touch $@

demo: setup
	@$(BIN)/retriever demo

test: setup
	$(BIN)/pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

model: setup
	$(BIN)/retriever train $(TRAIN) -o runs/model
	$(BIN)/python scripts/ship_model.py runs/model
