PYTHON ?= python3
BIN := .venv/bin
RUN := runs/tactic-$(shell date +%Y%m%d-%H%M%S)
NEW_ENOUGH := -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
	"war-env needs Python 3.11 or later, not %d.%d. Name one, as in: make PYTHON=python3.12" % sys.version_info[:2])'
LOWEST_TESTS := tests/env tests/agents/test_agent_files.py tests/agents/test_evaluation.py tests/agents/test_graph_files.py \
	tests/release/test_promises.py tests/experiments/test_configs.py tests/app/test_guards.py tests/app/test_mishaps.py
# Two tests take JAX long to compile, and add little to its others.
LOWEST_FILTER := not (under_vmap_and_scan and rules1) and not (deals_are_uniform and jax)
# The tests run side by side, where the idle threads of torch and BLAS would only spin.
test test-slow test-lowest: export OMP_NUM_THREADS = 1

.PHONY: run test test-all test-slow test-lowest lint docs reference guide bench

run: .venv/has-base
	$(BIN)/war train tactic-quick --out $(RUN)
	$(BIN)/war eval $(RUN)
	@echo "Play against it:     $(BIN)/war play --against $(RUN)"
	@echo "Or in your browser:  $(BIN)/war serve --against $(RUN)"

test: .venv/has-dev
	$(BIN)/pytest -n 2 --dist worksteal -m "not slow"

test-all: test test-slow

# Learning curves, the browser, killed runs, Dask, and the built wheel.
test-slow: .venv/has-dev
	$(BIN)/pytest -n 2 --dist worksteal -m slow

# The env, agent-file and command tests, on the lowest release of JAX and of each dependency that pyproject.toml allows.
test-lowest: .venv/lowest/ready
	NUMBA_CACHE_DIR=.venv/lowest/compiled .venv/lowest/bin/pytest -p no:cacheprovider -m "not slow" \
		-k "$(LOWEST_FILTER)" $(LOWEST_TESTS)

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-dev
	$(BIN)/mkdocs build --strict

# Write the generated pages of docs/reference, and the configs' schema.
reference: .venv/has-dev
	$(BIN)/python scripts/reference.py
	$(BIN)/python -m war_training.config.json_schema > configs/config.schema.json

# Run the guide's examples, and store their results in it and in docs/tutorial.ipynb.
guide: .venv/has-dev
	$(BIN)/python scripts/guide.py

bench: .venv/has-bench
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/first_use.py

# A .venv that an older Python made is made anew.
.venv/has-%: pyproject.toml constraints.txt
	@$(BIN)/python $(NEW_ENOUGH) 2>/dev/null || { $(PYTHON) $(NEW_ENOUGH) && $(PYTHON) -m venv --clear .venv; }
	$(BIN)/pip install --quiet -c constraints.txt -e ".$(if $(filter base,$*),,[$*])"
	@touch $@

# JAX asks for a later SciPy than our lowest, for parts that we don't use. So it comes without its dependencies.
.venv/lowest/ready: pyproject.toml constraints.txt .ci/lowest.py | .venv/has-dev
	$(BIN)/python -m venv --clear .venv/lowest
	$(BIN)/python .ci/lowest.py > .venv/lowest/pins.txt
	.venv/lowest/bin/pip install --quiet --no-compile -c constraints.txt -c .venv/lowest/pins.txt -e . \
		httpx hypothesis open_spiel pytest ml_dtypes opt_einsum
	.venv/lowest/bin/pip install --quiet --no-compile -c .venv/lowest/pins.txt --no-deps jax jaxlib
	@touch $@
