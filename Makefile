# Each target makes its own environment. All it needs is Python 3.11 or later, as `python3` or PYTHON=...
PYTHON ?= python3

.PHONY: demo test lint test-all speed

demo: .venv/core.installed
	.venv/bin/harness eval --model reference

test: .venv/test.installed
	.venv/bin/python -m pytest -m "not heavy"

lint: .venv/lint.installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

test-all: test .venv/test-all.installed
	.venv/bin/python -m pytest -m heavy

speed: .venv/speed.installed
	.venv/bin/python -m tests.speed.scoring
	.venv/bin/python -m tests.speed.comparing
	.venv/bin/python -m tests.speed.report
	.venv/bin/python -m tests.speed.leaderboard

.venv/bin/pip:
	$(PYTHON) -m venv .venv

.venv/core.installed: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/%.installed: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --disable-pip-version-check --editable ".[$*]"
	@touch $@
