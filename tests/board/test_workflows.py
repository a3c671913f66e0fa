"""The workflows' own commands, run in real clones."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.board.submitting import BRIGHT_SPOTS, as_new_user, edit_json, entered, git, simulated

PROJECT = Path(__file__).parents[2]
WORKFLOWS = {path.stem: yaml.safe_load(path.read_text()) for path in (PROJECT / ".github/workflows").iterdir()}
THEIRS, OURS = Path("submissions/aerial/v1/zoe__first"), Path("submissions/aerial/v1/ada__second")


@pytest.fixture(scope="module")
def upstream(tmp_path_factory):
    """The project's repository, with one entry in place of the real ones."""
    home = tmp_path_factory.mktemp("upstream")
    with pytest.MonkeyPatch.context() as patch:
        as_new_user(patch, tmp_path_factory.mktemp("home"))
        patch.chdir(home)
        for name in (".gitignore", "CONTRIBUTING.md", "submissions/README.md", "leaderboard/verified/README.md"):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(PROJECT / name, name)
        entered("First", simulated(0), "zoe")
        git("init", "--initial-branch", "main")
        commit()
    return home


@pytest.fixture(autouse=True)
def clone(upstream, isolated, tmp_path, monkeypatch):
    as_new_user(monkeypatch, tmp_path)
    git("clone", upstream, "clone")
    monkeypatch.chdir("clone")


def commit():
    git("add", "--all")
    git("commit", "--message", "Change")


def write(path, text="x"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with Path(path).open("a") as file:
        file.write(text)


def shell(script, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", script], env=os.environ | variables | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def script_of(workflow, job):
    steps = WORKFLOWS[workflow]["jobs"][job]["steps"]
    return "\n".join(step["run"] for step in steps if "run" in step and step["name"] != "Install")


@pytest.fixture
def pull_request(cli):
    """Commits the changes on a branch, and validates that from `main`."""

    def validate(actor="ada", association="NONE"):
        git("switch", "--create", "change")
        commit()
        git("switch", "main")
        who = ("--actor", actor, "--association", association)
        return cli("validate", "--base", "main", "--head", "change", *who, "--resamples", 0)[:2]

    return validate


def test_following_contributing_puts_a_new_row_on_the_site(tmp_path):
    _install, evaluate, branch, _preview = re.findall(r"```sh\n(.*?)```", Path("CONTRIBUTING.md").read_text(), re.S)[:4]
    (tmp_path / "spots.py").write_text(BRIGHT_SPOTS)
    printed = shell(evaluate.replace("model.onnx", f"python:{tmp_path / 'spots.py'}:detect"))
    assert all(line in printed for line in branch.splitlines()[:2])
    assert "your-login__my-detector: valid" in shell(branch)

    head, summary = git("rev-parse", "HEAD"), tmp_path / "summary.md"
    event = {"BASE": git("rev-parse", "main"), "HEAD": head, "ACTOR": "Your-Login", "ASSOCIATION": "NONE"}
    assert event.keys() == WORKFLOWS["validate"]["jobs"]["validate"]["env"].keys()
    shell(script_of("validate", "validate"), **event, GITHUB_STEP_SUMMARY=str(summary))
    assert all(words in summary.read_text() for words in ("## Valid", "My detector", "AP50"))
    assert not Path("submissions/aerial/v1/your-login__my-detector").exists()

    git("switch", "main")
    git("merge", head)
    shell(script_of("pages", "build"), RUNNER_TEMP=str(tmp_path))
    pages = [path.read_text() for path in (tmp_path / "site").rglob("*.html")]
    assert any("<table" in page and "My detector" in page and "zoe__first" in page for page in pages)
    assert git("status", "--short") == ""


def test_strangers_code_gets_no_secret_and_no_right_to_write():
    for name, workflow in WORKFLOWS.items():
        text = (PROJECT / f".github/workflows/{name}.yml").read_text()
        assert workflow["permissions"] == {"contents": "read"}
        assert not re.search(r"secrets\.[A-Z]|pull_request_target", text)
        assert not any("${{" in step.get("run", "") for job in workflow["jobs"].values() for step in job["steps"])
    commands = [step["run"] for step in WORKFLOWS["validate"]["jobs"]["validate"]["steps"] if "run" in step]
    assert commands[0] == 'git switch --detach "$BASE"'


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda: write("harness/__init__.py"), "1 file outside its submission"),
        (lambda: write("leaderboard/verified/aerial/v1/ada__second.toml"), "only a maintainer"),
        (lambda: shutil.copytree(OURS, OURS.with_name("ada__third")), "changes 2 submissions"),
        (lambda: OURS.rename(OURS.with_name("zoe__second")), "belongs to zoe"),
        (lambda: OURS.rename("submissions/ada__second"), "is not in a folder"),
        (lambda: (OURS / "run.json").unlink(), "run.json: is missing"),
        (lambda: (OURS / "link").symlink_to("../zoe__first/run.json"), "is a link"),
        (lambda: write(OURS / "deep/conftest.py"), "is a link, a folder"),
        (lambda: os.truncate(OURS / "predictions.parquet", 21 << 20), "The limit is 16 MiB"),
    ],
)
def test_a_pull_request_is_one_sound_folder(pull_request, change, words):
    entered("Second", simulated(1))
    change()
    status, out = pull_request()
    assert (status, words in out) == (1, True)


@pytest.mark.parametrize(
    "change", [lambda: write(THEIRS / "submission.toml", "parameters = 1"), lambda: shutil.rmtree(THEIRS)]
)
@pytest.mark.parametrize(("who", "status"), [(["ada"], 1), (["Zoe"], 0), (["mo", "OWNER"], 0)])
def test_only_its_owner_or_a_maintainer_changes_an_entry(pull_request, change, who, status):
    change()
    assert pull_request(*who)[0] == status


@pytest.mark.parametrize(
    ("path", "association", "status"),
    [
        ("docs/a.md", "NONE", 0),
        ("leaderboard/Verified/a.toml", "CONTRIBUTOR", 1),
        ("leaderboard/verified/a.toml", "OWNER", 0),
    ],
)
def test_a_pull_request_without_a_submission_may_change_all_but_the_records(pull_request, path, association, status):
    write(path)
    assert pull_request("ada", association)[0] == status


def test_a_copy_cannot_claim_to_be_the_original(pull_request):
    entered("Second", simulated(0))
    edit_json(OURS / "run.json", submitted="2001-01-01T00:00:00Z")
    status, out = pull_request()
    assert (status, "claims to be older" in out, "Delete the folder" in out) == (1, True, True)


@pytest.mark.parametrize(
    ("entry", "change", "status"),
    [(THEIRS, {"harness_version": "9"}, 0), (OURS, {"submitted": "2001-01-01T00:00:00Z"}, 1)],
)
def test_an_entry_keeps_its_seniority_only_with_its_date(pull_request, entry, change, status):
    entered("Second", simulated(0))
    commit()
    edit_json(entry / "run.json", **change)
    assert pull_request(entry.name.partition("__")[0])[0] == status


def test_what_landed_on_main_since_is_not_held_against_a_branch(cli):
    git("switch", "--create", "change")
    entered("Second", simulated(1))
    commit()
    git("switch", "main")
    write("docs/a.md")
    commit()
    assert cli("validate", "--base", "main", "--head", "change")[0] == 0
    assert cli("validate", "--base", "no-such-branch")[0] == 2
