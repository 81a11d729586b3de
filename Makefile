STACK ?= dev
PYTHON ?= python3
BIN := .venv/bin
TWO_FILES_AT_ONCE := --numprocesses=2 --dist=loadgroup
SCRIPTS = .ci/run lab/rackwright_lab/hosts/files/usr/local/sbin/runc $(shell find benchmarks components lab tests -name '*.sh')

.PHONY: up down test test-all lint unit lab-test lab-test-all scenarios matrix bench reference

up down: .venv/installed
	$(BIN)/rackwright-lab $@ --stack '$(STACK)'

test: lint unit lab-test

test-all: lint unit lab-test-all

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/shellcheck $(SCRIPTS)

unit: .venv/installed
	$(BIN)/pytest --numprocesses=auto tests/unit

lab-test: .venv/installed
	$(BIN)/pytest -v --durations=10 -m 'not long and not scenario' tests/lab

lab-test-all: .venv/installed
	$(BIN)/pytest -v --durations=10 $(TWO_FILES_AT_ONCE) -m 'not scenario and not alone' tests/lab
	$(BIN)/pytest -v --durations=10 -m 'alone and not scenario' tests/lab

scenarios: .venv/installed
	$(BIN)/pytest -v --durations=10 $(TWO_FILES_AT_ONCE) -m 'scenario and not alone' tests/lab
	$(BIN)/pytest -v --durations=10 -m 'scenario and alone' tests/lab

matrix: .venv/installed
	$(BIN)/pytest -v tests/lab/matrix

bench: .venv/installed
	$(BIN)/python -m benchmarks $(ONLY:%=--only=%)

reference: .venv/installed
	$(BIN)/python -m stacks.reference

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@
