import pytest

from harness.study import run_study
from tests.study.support import write_sets, write_study


@pytest.fixture(scope="session")
def sets(tmp_path_factory):
    home = tmp_path_factory.mktemp("sets")
    write_sets(home)
    return home


@pytest.fixture(scope="session")
def finished(sets):
    """The folder of a whole study with a command as its trainer, and its result."""
    return sets / "study", run_study(write_study(sets / "study.toml", sets), quiet=True)
