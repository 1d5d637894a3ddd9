PYTHON ?= python3
NEWEST_PYTHON ?= python3.14
BIN := .venv/bin
INSTALLED := .venv/installed

# Whatever these commands start talks to loopback only, with keys that are worth nothing.
export AWS_EC2_METADATA_DISABLED := true
export AWS_ACCESS_KEY_ID := dummy
export AWS_SECRET_ACCESS_KEY := dummy
export AWS_DEFAULT_REGION := us-east-1

.PHONY: run test lint lowest newest interop baselines comparison browser sample proof bench docs

run: $(INSTALLED)  ## A quick check of the bundled server, on all three APIs
	$(BIN)/dynacheck run reference --api all --effort quick

test: $(INSTALLED)  ## The tests that need nothing but Python
	$(BIN)/python -m compileall -q conformance reference reports strategies tests/planted  # they start the command hundreds of times
	$(BIN)/pytest -q -n auto --dist worksteal --ignore tests/interop --ignore tests/browser

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

lowest: .lowest/installed  ## A short use of everything, on the lowest versions that pyproject.toml allows
	PATH="$(CURDIR)/.lowest/bin:$$PATH" sh tests/lowest/use.sh

newest: .newest/installed  ## The same on the newest Python, with the newest versions
	PATH="$(CURDIR)/.newest/bin:$$PATH" sh tests/lowest/use.sh

interop: $(INSTALLED) .interop/installed  ## Real emulators against their baselines, real clients, real installs
	$(BIN)/pytest -q -n 2 --dist worksteal tests/interop

baselines: $(INSTALLED) .interop/installed  ## Write those baselines anew
	for target in moto ministack dynalite moto-2011 conduit; do \
	  $(BIN)/dynacheck run $$target --config tests/interop/dynacheck.toml --update-baseline | tail -n 1; done

comparison: $(INSTALLED) .interop/installed  ## The README's comparison; it exits 1, since the emulators deviate
	$(BIN)/dynacheck compare moto ministack dynalite reference --config tests/interop/dynacheck.toml || [ $$? = 1 ]

browser: $(INSTALLED)  ## The HTML pages in Chromium, which must be on the PATH
	$(BIN)/pytest -q tests/browser

sample: $(INSTALLED)  ## The part of the proof that CI runs
	$(BIN)/python benchmarks/chaos.py 3
	$(BIN)/python benchmarks/faults.py --unseen 1 --first
	$(BIN)/python benchmarks/pairs.py 4

proof: $(INSTALLED) .interop/installed  ## Every planted fault, by a run and by exploration alone; races; pairs; chaos; other seeds
	$(BIN)/python benchmarks/faults.py --first
	$(BIN)/python benchmarks/faults.py --phase explore --first
	$(BIN)/python benchmarks/races.py
	$(BIN)/python benchmarks/history.py
	$(BIN)/python benchmarks/pairs.py
	$(BIN)/python benchmarks/chaos.py
	$(BIN)/python benchmarks/seeds.py dynalite ministack

bench: $(INSTALLED) .interop/installed
	$(BIN)/python benchmarks/speed.py

docs: $(INSTALLED)  ## The generated files
	$(BIN)/dynacheck rules --markdown > docs/rules.md
	$(BIN)/python -m dynacheck.reports.schema > reports/report.schema.json

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e '.[dev]'
	touch $@

.lowest/installed: pyproject.toml tests/lowest/pins.py
	$(PYTHON) -m venv --clear .lowest
	.lowest/bin/python tests/lowest/pins.py > .lowest/pins.txt
	.lowest/bin/pip install -q --no-compile -r .lowest/pins.txt -e .
	touch $@

.newest/installed: pyproject.toml
	$(NEWEST_PYTHON) -m venv --clear .newest
	.newest/bin/pip install -q --no-compile -e .
	touch $@

.interop/installed: tests/interop/install.sh
	PYTHON=$(PYTHON) sh $<
	touch $@
