PYTHON ?= python3
VENV ?= .venv
CONSTRAINTS ?= .constraints.txt
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint $(CONSTRAINTS)
EXTENSION := src/editors/vscode
VSIX := dist/subagentd.vsix

.PHONY: run test snapshots lint bench soak compat install vscode lint-vscode test-vscode clean

# Without ARGS it shows the example, whose home folder stands in for yours.
run: $(VENV)/.installed
	$(if $(ARGS),,HOME="$(CURDIR)/docs/example/home") $(BIN)/subagentd serve $(or $(ARGS),--workspace . --workspace docs/example/workspace)

test: $(VENV)/.installed-dev
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

snapshots: $(VENV)/.installed-dev
	UPDATE_SNAPSHOTS=1 $(BIN)/python -m pytest tests/hosts/test_snapshots.py

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.installed
	$(BIN)/python -m tests.benchmarks $(ARGS)

soak: $(VENV)/.installed
	$(BIN)/python -m tests.soak $(ARGS)

compat: $(VENV)/.installed
	@$(BIN)/python -m tests.compat $(ARGS)

install: $(VENV)/.installed

# These three need Node 20 or later, and npm.
vscode: $(EXTENSION)/node_modules/.package-lock.json
	@mkdir -p $(dir $(VSIX))
	cd $(EXTENSION) && npm run --silent package -- --out "$(CURDIR)/$(VSIX)"

lint-vscode: $(EXTENSION)/node_modules/.package-lock.json
	cd $(EXTENSION) && npm run --silent lint

test-vscode: vscode $(VENV)/.installed-dev
	cd $(EXTENSION) && npm run --silent test
	SUBAGENTD_VSIX="$(CURDIR)/$(VSIX)" $(BIN)/python -m pytest tests/editors/test_vscode.py $(ARGS)

clean:
	rm -rf $(VENV) .compat $(VSIX) $(EXTENSION)/node_modules $(EXTENSION)/out

$(EXTENSION)/node_modules/.package-lock.json: $(EXTENSION)/package-lock.json
	@node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)' || { echo "Node 20 or later is needed."; exit 1; }
	cd $(EXTENSION) && npm ci

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=...")'
	$(PYTHON) -m venv $(VENV) || { rm -rf $(VENV); exit 1; }

$(VENV)/.installed: pyproject.toml $(CONSTRAINTS) | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml $(CONSTRAINTS) | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/.installed
