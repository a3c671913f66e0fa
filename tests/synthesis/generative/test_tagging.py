# ruff: noqa: F811  The imported fixture is named again as an argument.
import csv
import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from PIL import Image

import harness
from harness.data.load import load_dataset
from harness.study import plan_study
from harness.synthesis.generative.extraction import Question
from harness.synthesis.generative.taxonomy import DEFAULT
from tests.gemini_server import KEY, failure, image_in, reply, server  # noqa: F401
from tests.models.support import picture, write_data

heavy = pytest.mark.heavy
GEMINI, OWN = "gemini:gemini-test", "python:reader.py:read"
READER = """
def read(image, taxonomy):
    with open("calls", "a") as calls:
        calls.write(f"{max(image.shape)} ")
    return {name: values[-(image.shape[1] % 2)] for name, values in taxonomy.items()} | SAID
"""


def write_reader(**said):
    Path("reader.py").write_text(f"SAID = {said!r}\n{READER}")


def sheet(path="attributes.csv"):
    with Path(path).open() as file:
        return list(csv.DictReader(file))


def says(top_down=True, **values):
    values = {"scene": "urban", "season": "fall", "weather": "dry"} | values
    return reply({"text": Question(DEFAULT).reply(top_down, values)})


def number_in(body):
    return image_in(body).shape[1] - 40


@pytest.fixture
def labels():
    write_reader()
    return write_data("set", [picture(40 + number, 30) for number in range(6)], [[(2, 2, 9, 9)]] * 6)


def test_eval_slices_by_the_attributes_alone_and_calls_them_model_labelled(labels, cli):
    write_reader(season="Autumn", weather="not sunny")
    status, out, _ = cli("data", "tag", "set", "--model", OWN, "--out", "attributes.csv")
    assert status == 0
    assert "New values of weather: not sunny." in out
    assert sheet()[1] == {
        "file_name": "1.png",
        "scene": "urban",
        "season": "fall",
        "weather": "not sunny",
        "tag_source": f"model-labelled by {OWN}",
        "tag_review": "weather: 'not sunny' is a new value",
    }
    result = harness.evaluate(lambda _: [[2, 2, 11, 11, 1, 0]], data=labels, attributes="attributes.csv", resamples=0)
    assert {name for one in json.loads(result.to_json())["slices"] for name in one["where"]} <= {*DEFAULT.names}
    assert result.slice(scene="urban").images == 3
    assert any("model-labelled" in note for note in result.notes)


def test_study_plan_draws_from_a_tagged_pool(labels):
    Path("pool/deep").mkdir(parents=True)
    for number in range(8):
        Image.fromarray(picture(60 + number, 30)).save(f"pool/deep/p{number}.png")
    harness.tag(labels, model=OWN)
    harness.tag("pool", model=OWN, out="pool.csv")
    harness.evaluate(lambda _: [], data=labels, attributes="attributes.csv", out="run", resamples=0, report=False)
    plan_study("run", pool="pool", pool_attributes="pool.csv", targets=["scene=urban"], images=4, seeds=1, out="plan")
    drawn = Path("plan/targeted/seed-0/new-images.txt").read_text().split()
    assert sorted(Path(file).stem for file in drawn) == ["p1", "p3", "p5", "p7"]


def test_only_new_and_changed_images_are_read_again_and_large_ones_are_shrunk(labels):
    harness.tag("set", model=OWN)
    Image.fromarray(picture(3000, 50)).save("set/0.png")
    Path("set/copy.png").write_bytes(Path("set/1.png").read_bytes())
    tags = harness.tag("set", model=OWN)
    assert (len(tags.rows), Path("calls").read_text().split()[6:]) == (7, ["1024"])
    write_reader(scene="desert")
    assert harness.tag("set", model=OWN).counts["scene"] == {"desert": 7}


def test_a_taxonomy_of_ones_own_comes_from_any_toml_file(labels, cli):
    Path("own.toml").write_text('images = 9\n[taxonomy]\nlight = ["day", "night"]')
    _, out, _ = cli("data", "tag", "set", "--model", OWN, "--taxonomy", "own.toml", "--json")
    assert json.loads(out)["counts"] == {"light": {"day": 3, "night": 3}}


def test_no_cell_is_a_formula_and_every_file_is_still_found(labels):
    write_reader(scene="=not 1+1")
    Path("set/0.png").rename("set/=1+1.png")
    labels.write_text(labels.read_text().replace("0.png", "=1+1.png"))
    harness.tag("set", model=OWN)
    assert not [cell for row in sheet() for cell in row.values() if cell.startswith(("=", "+", "-", "@"))]
    assert "unknown" not in load_dataset(labels, "attributes.csv").images.attributes["season"].values


def test_corrections_are_not_overwritten_unasked(labels):
    out = harness.tag("set", model=OWN).out
    out.write_text(out.read_text().replace("urban", "rural"))
    with pytest.raises(harness.InputError, match=r"was edited.*--overwrite"):
        harness.tag("set", model=OWN)
    assert sheet()[1]["scene"] == "rural"
    assert harness.tag("set", model=OWN, overwrite=True).calls == 0
    assert sheet()[1]["scene"] == "urban"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["set", "--model", "best.pt"], "cannot read attributes"),
        (["empty", "--model", OWN], "holds no images"),
        (["absent", "--model", OWN], "absent"),
        (["broken", "--model", OWN], "z.jpg: cannot be read"),
        (["set", "--model", OWN, "--out", "set/labels.json"], "ends in .csv"),
        (["set", "--model", OWN, "--budget", -1], "budget"),
        (["set", "--model", OWN, "--similarity", 75], "at most 1"),
        (["set", "--model", OWN, "--taxonomy", "reader.py"], "reader.py"),
    ],
)
def test_bad_input_is_refused_before_any_call(labels, cli, arguments, message):
    Path("empty").mkdir()
    write_data("broken", [picture(8, 8)]).with_name("z.jpg").write_text("no picture")
    status, _, error = cli("data", "tag", *arguments)
    assert (status, message in error, Path("calls").exists()) == (2, True, False)


def test_a_paid_model_that_refuses_everything_is_stopped_with_its_reason(cli):
    Path("reader.py").write_text("def read(image): return None")
    write_data("set", [picture(8 + number, 8) for number in range(22)])
    status, _, error = cli("data", "tag", "set", "--model", OWN, "--budget", 99)
    assert (status, len(sheet()), "Calls kept failing (an empty reply)" in error) == (1, 20, True)


@heavy
def test_a_dry_run_needs_no_key_and_a_budget_stops_the_calls(labels, server, cli, monkeypatch):
    server.answer = lambda _: says()
    with monkeypatch.context() as patch:
        patch.delenv("GEMINI_API_KEY")
        assert cli("data", "tag", "set", "--model", GEMINI, "--dry-run")[1] == "6 images: 6 paid calls to make.\n"
    assert not list(Path().glob("attributes*"))
    for _ in range(2):
        status, _, error = cli("data", "tag", "set", "--model", GEMINI, "--budget", 4)
        assert (status, len(server.calls), len(sheet()), "Raise --budget" in error) == (1, 4, 4, True)
    assert harness.tag("set", model=GEMINI, dry_run=True).due == 2
    assert cli("data", "tag", "set", "--model", GEMINI, "--budget", 6)[0] == 0
    assert (len(server.calls), len(sheet())) == (6, 6)
    assert server.calls[0][2]["generationConfig"]["responseJsonSchema"] == Question(DEFAULT).schema


@heavy
def test_bad_replies_are_recorded_and_only_failed_calls_are_made_again(labels, server):
    busy = [failure(429, "slow down")]
    answers = {
        1: (200, {"promptFeedback": {"blockReason": "SAFETY"}}),
        2: reply({"text": '{"top_down": true, "sce'}, ending="MAX_TOKENS"),
        3: failure(500, f"broke on {KEY}"),
        4: says(top_down=False),
    }
    server.answer = lambda body: answers.get(number_in(body)) or (busy.pop() if busy else says())
    first = harness.tag("set", model=GEMINI, model_args={"delay": 0, "attempts": 2, "concurrency": 1})
    assert "HTTP 500: broke on [key]" in first.stopped
    assert [row["scene"] for row in sheet()] == ["urban", "unknown", "unknown", "urban", "urban"]
    for row, doubt in zip(sheet()[1:], ("blocked: SAFETY", "cut off", "not be top-down"), strict=False):
        assert doubt in row["tag_review"]
    server.calls.clear()
    del answers[3]
    assert harness.tag("set", model=GEMINI).stopped is None
    assert [number_in(body) for *_, body in server.calls] == [3]
    assert not any(KEY.encode() in file.read_bytes() for file in Path().glob("attributes*"))


@heavy
def test_a_killed_run_repeats_no_finished_call(labels, server):
    reached, killed = threading.Event(), threading.Event()

    def answer(body):
        if number_in(body) == 3 and not reached.is_set():
            reached.set()
            killed.wait(60)
            return None
        return says()

    server.answer = answer
    command = "-m", "harness", "data", "tag", "set", "--model", GEMINI, "--model-arg", "concurrency=1"
    with subprocess.Popen([sys.executable, *command]) as process:
        reached.wait(120)
        process.kill()
    killed.set()
    assert len(harness.tag("set", model=GEMINI).rows) == 6
    assert sorted(number_in(body) for *_, body in server.calls) == [0, 1, 2, 3, 3, 4, 5]
