PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test quick lint wheel

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

demo: install
	@mkdir -p runs && model=$$(mktemp -d runs/demo-XXXX) && \
	$(BIN)/gbm-mtl train --task sample --output_dir $$model && \
	echo "These scores are on a small model-labelled sample. They show that training runs, and are not results." && \
	printf '\n%s\n' "What the model finds in new sentences:" && \
	printf '%s\n' "Sharp screen, weak speakers." "The soup was cold, but our waiter was friendly." \
		"Our room was spotless and the breakfast was delicious." \
		| $(BIN)/gbm-mtl predict $$model - --output_format text

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

quick: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m "not slow"

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel: install
	$(BIN)/python -m build --wheel --no-isolation
