PYTHON ?= python3
BIN := .venv/bin
PINS := requirements/constraints.txt
FLOORS := requirements/floors.txt

.PHONY: serve test test-oldest test-newest test-all lint openapi benchmarks pins

serve: .venv/onnx.installed
	$(BIN)/wagwalsh serve $(ARGS)

test: .venv/test.installed
	$(BIN)/pytest -m "not integration" $(ARGS)

test-oldest test-newest: test-%: .tools/%/test.installed
	.tools/$*/bin/pytest -m "not integration" $(ARGS)

test-all: test .venv/integration.installed
	bash .ci/install-parts
	$(BIN)/pytest -m integration $(ARGS)

lint: .venv/test.installed .venv/lint.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

openapi: .venv/onnx.installed
	$(BIN)/python -m wagwalsh_service.openapi > openapi.json
	$(BIN)/python -m wagwalsh_service.options

# Installs the peers. docs/reference/benchmarks.md has the commands.
benchmarks: .venv/benchmarks.installed

# Needs uv. The pins hold for every platform, and for Python 3.11 and later.
pins:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file $(PINS)
	uv pip compile pyproject.toml --extra test --resolution lowest-direct --upgrade --universal \
		--python-version 3.11 --no-header --no-annotate --quiet --output-file $(FLOORS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "wagwalsh needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/%.installed: pyproject.toml $(PINS) | $(BIN)/python
	$(BIN)/pip install --quiet --constraint $(PINS) --editable ".[$*]"
	@touch $@

.tools/oldest/test.installed: pyproject.toml $(FLOORS)
	bash .ci/conda-install oldest python=3.11 pip
	$(@D)/bin/pip install --quiet --root-user-action ignore --constraint $(FLOORS) --editable ".[test]"
	@touch $@

# The newest Python for which all the pinned packages have wheels.
.tools/newest/test.installed: pyproject.toml $(PINS)
	bash .ci/conda-install newest python=3.14 pip
	$(@D)/bin/pip install --quiet --root-user-action ignore --constraint $(PINS) --editable ".[test]"
	@touch $@
