from pathlib import Path

import pytest

from harness.synthesis.generative.config import Job
from harness.synthesis.generative.taxonomy import DEFAULT
from tests.synthesis.generative.configs import FILE, toy, toy_config


def test_the_starter_has_the_papers_taxonomy_and_a_budget_that_covers_it(cli, monkeypatch):
    monkeypatch.delenv("GEMINI_API_KEY", raising=False)
    assert "--init" in cli("data", "generate", FILE)[2]
    assert cli("data", "generate", FILE, "--init")[0] == 0
    assert Job.read(Path(FILE)).taxonomy == DEFAULT
    status, shown, _ = cli("data", "generate", FILE, "--dry-run")
    assert status == 0
    assert "of a budget of 250. Up to 224 more are due." in shown
    assert "already exists" in cli("data", "generate", FILE, "--init")[2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"imagse": 3}, "unknown field `imagse`"),
        ({"budget": 3}, "keys there are: name, version,"),
        ({"editor": {"name": "a"}}, "keys there are: model, args, paid."),
        ({"annotators": [toy("find") | {"score": 1}]}, "least_score, class_map, tile."),
        ({"rules": {"protocol": "center"}}, "Choose among: box, centre, coco."),
        ({"version": 2}, "`version` must be one word in quotes"),
        ({"annotators": [toy("find", paid=True) | {"tile": 32}]}, "remove `tile`"),
        ({"images": 0}, ">= 1"),
        ({"images": 10**6}, "<= 100000"),
        ({"name": "../up"}, "`name` must be one word"),
        ({"editor": None}, "`edits` needs an [editor]"),
        ({"annotators": []}, "`annotators`"),
        ({"annotators": [toy("find"), toy("find", shift=1)]}, "give each a `name`"),
        ({"annotators": [{"model": "baseline:always-yes"}]}, "is not a detector"),
        ({"annotators": [{"model": "missing.onnx"}]}, "no such file"),
        ({"merging": {"least_votes": 2}}, "above the number"),
        ({"generator": {"model": "vlm:a/b"}}, "[generator]: vlm:a/b cannot play this role"),
        ({"generator": toy("make", api_key="sk-123")}, "read it from the environment"),
        ({"generator": {"model": "gemini:a", "args": {"attempts": 9}}}, "belongs in [calls]"),
        ({"reader": {"model": "reference"}}, "[reader]: reference: cannot read attributes"),
        ({"taxonomy": {"water": ["calm"]}}, "[taxonomy], water"),
        ({"taxonomy": {"objects": ["few", "many"]}}, "has its own meaning"),
        ({"objects": {"classes": ["boat"], "count": [3, 1]}}, "the least and then the most"),
        ({"objects": {"classes": ["boat", "Boats"]}}, "a class twice"),
        ({"prompts": {"generate": "A {water} sea at {time}"}}, "has {time}"),
        ({"prompts": {"generate": "A {water} sea"}}, "lacks {time of day}"),
        ({"prompts": {"edit": "Make it {source.__class__}"}}, "It takes: attribute"),
        ({"rules": {"crossing": ["wind"]}}, "names 'wind'"),
        ({"rules": {"metres_per_px": 0}}, "above 0"),
        ({"calls": {"concurrency": 65}}, "<= 64"),
        ({"out": "."}, "one lies in the other"),
        ({"work": "set"}, "one lies in the other"),
        ({"out": "a\tb"}, "`out`"),
    ],
)
def test_a_bad_config_is_refused_before_anything_is_written(cli, change, message):
    status, _, error = cli("data", "generate", toy_config(**change))
    assert status == 2
    assert message in error
    assert FILE in error
    assert "sk-123" not in error
    assert [file.name for file in Path().iterdir()] == [FILE]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--freeze"], "no draft to freeze"),
        (["--freeze", "--dry-run"], "cannot go with"),
        (["--partial"], "only with --freeze"),
        (["--budget", "-1"], "at least 0"),
        (["--init", "--dry-run"], "no other option"),
    ],
)
def test_options_that_make_no_sense_are_refused(cli, options, message):
    assert message in cli("data", "generate", toy_config(), *options)[2]


def test_a_folder_with_other_files_is_left_alone(cli):
    Path("mine").mkdir()
    Path("mine/README.md").write_text("Mine")
    assert "not an empty folder" in cli("data", "generate", toy_config(out="mine"))[2]
    assert not Path("calls.log").exists()
