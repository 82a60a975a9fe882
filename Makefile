# Every target sets up its own environment in .venv, with the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
DEMO := runs/demo_$(shell date +%Y-%m-%d_%H-%M-%S)
HEX_BUDGET := budget.positions=100000

.PHONY: demo test test-slow test-gpu lint

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/installed

demo: .venv/installed
	$(BIN)/multigame train experiment=four_games budget.minutes=4 hydra.run.dir=$(DEMO)/source
	$(BIN)/multigame finetune source=$(DEMO)/source tasks=hex7 transfer=full $(HEX_BUDGET) \
		hydra.run.dir=$(DEMO)/finetuned
	$(BIN)/multigame finetune source=$(DEMO)/source tasks=hex7 transfer=scratch $(HEX_BUDGET) \
		hydra.run.dir=$(DEMO)/scratch
	$(BIN)/multigame match $(DEMO)/finetuned $(DEMO)/scratch --task hex7 --games 200
	$(BIN)/multigame report $(DEMO)/finetuned $(DEMO)/scratch --out $(DEMO)/report

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-slow: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 -m slow
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest --numprocesses 2 tests/rules tests/search tests/selfplay

# On a machine with a card: the CUDA tests, then self-play beside the peer's.
test-gpu: .venv/installed-dev
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[peers]' 'jax[cuda13]'
	$(BIN)/python -c "import torch; assert torch.cuda.is_available(), 'There is no CUDA device.'"
	$(BIN)/pytest -m gpu
	$(BIN)/multigame bench --task go9 model.channels=128 model.blocks=6 search.simulations=32
	$(BIN)/python -m tests.benchmarks go9-128x6 --cores 16

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
