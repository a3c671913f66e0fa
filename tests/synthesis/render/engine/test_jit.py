import os
import subprocess
import sys
from pathlib import Path

import harness

PROGRAM = """
from harness.synthesis.render.engine.jit import kernel

@kernel
def doubled(value):
    return 2 * value

print(doubled(21), sum(doubled.stats.cache_hits.values()))
"""


def start(folder: Path) -> subprocess.Popen[str]:
    """Run the folder's program, with the folder as the user's home."""
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"HOME": str(folder), "XDG_CACHE_HOME": str(folder / ".cache")}
    environment["PYTHONPATH"] = str(Path(harness.__file__).parents[1])
    return subprocess.Popen([sys.executable, folder / "program.py"], env=environment, stdout=subprocess.PIPE, text=True)


def answer_and_cache_hits(process: subprocess.Popen[str]) -> list[str]:
    return process.communicate()[0].split()


def test_workers_that_start_together_fill_the_users_cache_when_the_package_is_read_only(tmp_path: Path) -> None:
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "__pycache__").touch()  # a file in the way stops even the superuser, as permissions would not
    workers = [start(tmp_path) for _ in range(2)]
    assert [answer_and_cache_hits(worker)[0] for worker in workers] == ["42", "42"]
    assert answer_and_cache_hits(start(tmp_path)) == ["42", "1"]


def test_kernels_run_where_nothing_can_be_cached(tmp_path: Path) -> None:
    (tmp_path / "program.py").write_text(PROGRAM)
    for folder in ("__pycache__", ".cache", "Library"):
        (tmp_path / folder).touch()
    assert answer_and_cache_hits(start(tmp_path)) == ["42", "0"]
