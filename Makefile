PYTHON ?= python3
BIN := .venv/bin
RUN := runs/tactic-$(shell date +%Y%m%d-%H%M%S)

.PHONY: run test test-all lint docs bench

run: .venv/has-base
	$(BIN)/war train tactic --out $(RUN)
	$(BIN)/war eval $(RUN)
	@echo "Play against it:     $(BIN)/war play --against $(RUN)"
	@echo "Or in your browser:  $(BIN)/war serve --against $(RUN)"

test: .venv/has-dev
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

test-all: test
	$(BIN)/pytest -n 2 --dist loadfile -m slow

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-dev
	$(BIN)/mkdocs build --strict

bench: .venv/has-bench
	$(BIN)/python benchmarks/speed.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e ".$(if $(filter base,$*),,[$*])"
	@touch $@
