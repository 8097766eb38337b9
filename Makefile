PYTHON ?= python3
BIN := .venv/bin
TRAIN ?= $(RETRIEVER_DATA)/convai2/train_both_original_no_cands.txt

.PHONY: setup demo test lint gpu model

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

# Run this again whenever `make setup` has installed anything: that brings faiss-cpu back.
gpu: setup
	$(BIN)/python -m pip install 'pip>=25.1'
	$(BIN)/python -m pip uninstall --yes faiss-cpu faiss-gpu
	$(BIN)/python -m pip install --group gpu
	$(BIN)/pytest tests/indexes

# Each step resumes where it was stopped, and a finished one is skipped.
model: setup runs/partner/manifest.json runs/model/manifest.json runs/large/manifest.json
	$(BIN)/python scripts/ship_model.py runs/model runs/partner
	$(BIN)/python -m recipes.screen --output retriever/data/screen
	$(BIN)/python -m recipes.judge runs/model runs/large --output retriever/data/judge

runs/partner/manifest.json:
	$(BIN)/retriever train $(TRAIN) -o runs/partner --init sentence-transformers/all-MiniLM-L12-v2 --epochs 3 \
		--batch-size 256 --dropout 0.1 --paraphrases recipes/data/paraphrases.tsv --swapped 0.3 --seed 1

runs/plain/manifest.json:
	$(BIN)/retriever train $(TRAIN) -o runs/plain

runs/model/manifest.json:
	$(BIN)/retriever train $(TRAIN) -o runs/model --epochs 5 --batch-size 256 --dropout 0.1 \
		--paraphrases recipes/data/paraphrases.tsv --swapped 0.3 --mined 0.4

runs/large/manifest.json: runs/plain/manifest.json
	$(BIN)/retriever index $(RETRIEVER_DATA)/responses/responses_1m.txt.zst $(TRAIN) -o runs/large \
		--model runs/plain --no-screen
