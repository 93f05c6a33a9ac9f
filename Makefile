PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder
# Else each process that a test starts would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test quick lint wheel

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

demo: install
	@mkdir -p runs
	@printf '%s\n' "It broke on day one, but support was kind." "The screen is sharp but dim." "the parcel went to next door again" \
		| $(BIN)/gbm-mtl predict - --output_format text
	$(BIN)/gbm-mtl report data_scripts/sample/reviews.csv --output runs/demo.html --rating rating --date date --by hotel
	@echo "To bring your own export and correct its findings in a browser, run: $(BIN)/gbm-mtl app"

test: install
	$(PYTEST)

quick: install
	$(PYTEST) -m "not slow"

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel: install
	$(BIN)/python -m build --wheel --no-isolation
