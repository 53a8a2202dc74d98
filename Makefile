PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed
KAFKA := .cache/kafka/.fetched
PROMETHEUS := .cache/deploy/bin/promtool
ISOLATE ?= $(if $(filter own,$(MEMSTREAM_TEST_SERVICES)),,deploy/local/isolated.sh)

.PHONY: demo test lint schemas format test-install constraints dashboards
.PHONY: cluster bench-cluster test-cluster test-models test-browser test-deploy

demo: $(READY)
	$(BIN)/memstream demo

test: $(READY)
	$(BIN)/pytest --numprocesses=2 --dist=loadfile

cluster: $(READY) $(KAFKA)
	$(BIN)/python -m deploy.local

bench-cluster: $(READY) $(KAFKA)
	$(BIN)/python -m deploy.local.bench

# The embedder is downloaded first, while there is a network.
test-cluster: $(READY) $(KAFKA) $(PROMETHEUS)
	$(BIN)/python -c "from tests.cluster.running import embedder; embedder()"
	$(ISOLATE) $(BIN)/pytest tests/cluster

test-models: $(READY)
	$(BIN)/python -m tests.models.prepare
	$(BIN)/pytest tests/models

test-browser: $(READY)
	$(BIN)/pytest tests/browser

test-deploy: $(READY) $(PROMETHEUS)
	tests/deploy/setup.sh
	$(BIN)/pytest tests/deploy

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict memstream streams serve consolidator deploy examples
	$(BIN)/lint-imports

schemas: $(READY)
	$(BIN)/python -m memstream.schemas schemas

dashboards: $(READY)
	$(BIN)/python -m deploy.grafana.generate

format: $(READY)
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

# The wheel is built from a copy, so that a stale build/ or egg-info cannot supply a file that it lacks.
# The URL installs the last commit.
test-install:
	set -eu; work=$$(mktemp -d); trap 'rm -rf "$$work"' EXIT; \
	mkdir "$$work/source"; \
	git ls-files -z --cached --others --exclude-standard | tar -c --null -T - | tar -x -C "$$work/source"; \
	$(PYTHON) -m venv "$$work/wheel"; \
	$(PYTHON) -m venv "$$work/git"; \
	cd "$$work"; \
	wheel/bin/pip wheel --quiet --no-deps --wheel-dir dist ./source; \
	wheel/bin/pip install --quiet --no-compile -c source/constraints.txt dist/*.whl; \
	git/bin/pip install --quiet --no-compile -c source/constraints.txt "git+file://$(CURDIR)"; \
	for kind in wheel git; do \
		$$kind/bin/memstream demo > $$kind.txt; \
		grep -q "moved from Lisbon to Porto" $$kind.txt; \
		echo "$$kind: installed, and the demo ran"; \
	done

# Ray needs this click. `make constraints UPGRADE=--upgrade` moves every pin.
constraints: | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv
	echo "click==8.3.3" | $(BIN)/uv pip compile pyproject.toml --extra dev --extra cluster --extra mcp --constraints - $(UPGRADE) \
		--universal --python-version 3.11 --no-header --no-annotate --quiet --output-file constraints.txt

$(READY): pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[dev,cluster,mcp]"
	touch $@

$(KAFKA): deploy/local/pom.xml
	rm -rf $(@D)
	mvn -q -B -f $< dependency:copy-dependencies -DoutputDirectory=$(CURDIR)/$(@D)
	touch $@

$(PROMETHEUS):
	tests/deploy/setup-prometheus.sh

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
