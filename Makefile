# Each target makes its own environment. All it needs is Python 3.11 or later, as `python3` or PYTHON=...
PYTHON ?= python3
PYTEST = .venv/bin/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: demo test lint test-all speed

demo: .venv/core.installed
	.venv/bin/harness eval --model reference

test: .venv/test.installed
	$(PYTEST) -m "not heavy"

lint: .venv/lint.installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

test-all: test .venv/test-all.installed .venv-mm/installed
	HARNESS_MMDET_PYTHON="$(CURDIR)/.venv-mm/bin/python" $(PYTEST) -m heavy

speed: .venv/speed.installed
	.venv/bin/python -m tests.speed.scoring
	.venv/bin/python -m tests.speed.comparing
	.venv/bin/python -m tests.speed.evaluating
	.venv/bin/python -m tests.speed.rasters
	.venv/bin/python -m tests.speed.reading
	.venv/bin/python -m tests.speed.tables
	.venv/bin/python -m tests.speed.commands
	.venv/bin/python -m tests.speed.report
	.venv/bin/python -m tests.speed.leaderboard

# mmyolo needs torch 2.0 and NumPy 1, so OpenMMLab gets an environment of its own.
.venv-mm/installed:
	micromamba create -q -y -p "$(CURDIR)/.venv-mm" -c conda-forge \
		python=3.11 'mmcv=2.0.1=cpu*' torchvision 'numpy<2' 'setuptools<81' pip
	.venv-mm/bin/python -m pip install --quiet mmdet==3.3.0 mmyolo==0.6.0 'opencv-python-headless<4.12' 'numpy<2'
	@touch $@

.venv/bin/pip:
	$(PYTHON) -m venv .venv

.venv/core.installed: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/%.installed: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --disable-pip-version-check --editable ".[$*]"
	@touch $@
