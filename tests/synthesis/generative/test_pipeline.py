"""The whole command, with `python:` models and a taxonomy of boats."""

import json
import shutil
from collections import Counter
from pathlib import Path

import msgspec
import pytest
import yaml

import harness
from harness.data.benchmark import Benchmark
from harness.data.export import export_splits
from harness.errors import InputError
from harness.study import plan_study
from harness.synthesis.generative.journal import opened
from harness.synthesis.generative.pipeline import generate
from harness.synthesis.review.proposals import BoxDecision, ImageDecision, Proposal, Review, record
from tests.synthesis.generative.configs import FILE, TOYS, contents, lines, toy, toy_config

OUT = Path("set/v1")


def calls():
    """Those since the last look, by role."""
    log = Path("calls.log")
    made = log.read_text().splitlines() if log.exists() else []
    log.unlink(missing_ok=True)
    return Counter(line.split()[0] for line in made)


def decide(folder=OUT):
    """Approves the first image's box, rejects the second's, and adds one to the third."""
    first, second, third = (own[0] for own in list(Review.open(folder).boxes.values())[:3])
    boxes = {first: "approved", second: "rejected", Proposal.of(third.image, "boat", [1, 30, 9, 9]): "added"}
    decisions = [BoxDecision(msgspec.structs.replace(box, state=state)) for box, state in boxes.items()]
    record(folder, [*decisions, ImageDecision(first.image, True)])


def own_model(source, name="model"):
    Path(f"{name}.py").write_text(f"from tests.synthesis.generative.toys import *\n{source}\n")
    return {"model": f"python:{name}.py:model"}


def test_the_draft_is_an_ordinary_benchmark_sliced_by_the_taxonomy_alone(cli):
    status, shown, _ = cli("data", "generate", toy_config(generator=toy("make", skew=0.5)))
    assert status == 0
    assert "before, spread" in shown
    assert "harness data review set/v1" in shown
    assert max(map(len, shown.splitlines())) <= 80
    benchmark = Benchmark.open(OUT)
    assert (benchmark.manifest.status, list(benchmark.manifest.splits)) == ("draft", ["test"])
    assert list(benchmark.split("test").images.attributes) == ["water", "time of day"]
    result = harness.evaluate(f"python:{TOYS}:find", benchmark=str(OUT), resamples=0)
    assert (result.overall.ap50, result.overall.images) == (1, 32)
    assert {one["review"] for one in lines(OUT / "provenance.jsonl")} == {"model-labelled"}


def test_a_study_is_planned_from_a_set_that_has_only_a_test_split():
    generate(toy_config("pool.toml", name="pool", seed=1))
    generate(toy_config())
    harness.evaluate(f"python:{TOYS}:find", benchmark=str(OUT), out="run", resamples=0, report=False)
    export_splits({"train": Benchmark.open(Path("pool/v1")).split("test")}, "coco", Path("candidates"))
    options = {"pool": "candidates", "targets": ["water=icy"], "images": 1, "resamples": 20}
    with pytest.raises(InputError, match="Add --benchmark"):
        plan_study("run", **options)
    assert plan_study("run", benchmark=OUT, **options).targets


def test_edits_even_out_a_skewed_set_and_stay_in_their_sources_groups():
    outcome = generate(toy_config(images=40, edits=40, generator=toy("make", skew=0.5)))
    water = outcome.histograms["water"]
    assert water.spread_before > 0.5 > 0.2 > water.spread_after
    images = Benchmark.open(OUT).split("test").images
    assert Counter(images.attributes["water"].to_list()) == water.after
    group = dict(zip(images.files, images.groups.to_list(), strict=True))
    edits = [one for one in lines(OUT / "provenance.jsonl") if one["edit"]]
    assert len(edits) == outcome.edited.kept > 20
    assert all(group[one["file_name"]] == group[one["edit"]["source"]] and one["boxes"] for one in edits)
    assert len(images.groups.values) == 40


def test_a_target_that_the_editor_never_reaches_is_given_up():
    outcome = generate(toy_config(edits=64, generator=toy("make", skew=0.8), editor=toy("edit", never="icy")))
    assert 10 <= outcome.edited.rejected["the edit missed its target"] < 18
    assert "No edit reached water = icy" in outcome.notes[0]


def test_a_dry_run_counts_the_calls_and_leaves_nothing_behind(cli):
    toy_config(generator=toy("make", paid=True), editor=toy("edit", paid=True))
    counted = json.loads(cli("data", "generate", FILE, "--dry-run", "--json")[1])
    assert {one["step"]: one["due"] for one in counted["calls"]} == {
        "images": 24,
        "edits": 8,
        "attributes": 32,
        "boxes": 32,
    }
    assert counted["paid_calls_due"] == 32
    assert [file.name for file in Path().iterdir()] == [FILE]
    with pytest.raises(InputError, match=r"no budget.*--budget 32"):
        generate(FILE)
    assert not calls()
    assert generate(FILE, budget=32).calls_due == 0
    assert generate(FILE, dry_run=True).paid_calls_due == 0


def test_the_budget_holds_over_restarts_and_raising_it_gives_the_same_set(cli):
    paid = {"generator": toy("make", paid=True), "editor": toy("edit", paid=True)}
    toy_config(**paid, calls={"budget": 13})
    for expected in (13, 0):
        status, shown, _ = cli("data", "generate", FILE)
        assert (status, calls()["make"]) == (1, expected)
        assert "The budget of 13 is spent. Raise it to 32" in shown
    assert generate(FILE, budget=27).spent == 27
    assert generate(FILE, budget=32).calls_due == 0
    assert calls()["make"] == 11
    generate(toy_config("whole.toml", **paid, out="whole", work="whole.work"), budget=32)
    assert contents(OUT) == contents("whole")


def test_free_models_finish_the_images_that_the_budget_paid_for(capsys):
    outcome = generate(toy_config(generator=toy("make", paid=True)), budget=10)
    assert "The budget has 10 left, and up to 24 paid calls are due." in capsys.readouterr().err
    assert (outcome.status, outcome.stopped_by, calls()) == ("draft", "budget", {"make": 10, "read": 10, "find": 10})
    assert generate(FILE, freeze=True, partial=True).generated.kept == 10


def test_a_free_models_refusals_never_stop_the_run_and_their_reason_is_shown(cli):
    silent = own_model("def model(anything): return None")
    status, shown, _ = cli("data", "generate", toy_config(writer=silent))
    assert status == 0
    assert "32 refused: an empty reply" in shown
    outcome = generate(toy_config(reader=silent))
    assert (outcome.generated.rejected, outcome.calls_due) == ({"no attributes (an empty reply)": 24}, 0)


def test_a_changed_config_asks_only_for_what_is_new():
    generate(toy_config())
    assert calls() == {"make": 24, "edit": 8, "read": 32, "find": 32}
    before = contents(OUT / "images")
    generate(toy_config(images=30, edits=10))
    assert calls() == {"make": 6, "edit": 2, "read": 8, "find": 8}
    assert before.items() < contents(OUT / "images").items()
    first = Review.open(OUT).proposals.boxes[0].box
    annotators = [toy("find") | {"name": "a"}, toy("find", shift=2) | {"name": "b"}]
    generate(toy_config(images=30, edits=10, annotators=annotators))
    assert calls() == {"find2": 40}
    box = Review.open(OUT).proposals.boxes[0]
    assert (box.annotators, box.box) == (("a", "b"), (first[0] + 1, *first[1:]))
    generate(toy_config(size=32))
    assert calls() == {"find": 32}
    assert Benchmark.open(OUT).split("test").images.sizes.tolist() == [[32, 24]] * 32


def test_a_moved_project_repeats_no_call_and_new_code_is_run_again_only_if_it_is_free():
    Path("a").mkdir()
    shutil.copy(TOYS, "a/toys.py")
    models = {"generator": {"model": "python:toys.py:make", "paid": True}, "reader": {"model": "python:toys.py:read"}}
    generate(toy_config("a/set.toml", edits=0, **models), budget=24)
    calls()
    Path("a").rename("b")
    generate("b/set.toml")
    assert not calls()
    Path("b/toys.py").write_text(f"{TOYS.read_text()}# a comment\n")
    generate("b/set.toml")
    assert calls() == {"read": 24}


def test_failed_calls_are_made_by_the_next_run_and_hold_up_the_freeze(cli, monkeypatch):
    toy_config(images=40, calls={"attempts": 2, "delay": 0})
    monkeypatch.setenv("TOY_BUSY", "8")
    status, shown, _ = cli("data", "generate", FILE)
    failed = calls()["make"] - 40
    assert status == 1
    assert 0 < failed <= 4
    assert f"{failed} failed: HTTP 503: busy" in shown
    assert "--partial" in cli("data", "generate", FILE, "--freeze")[2]
    monkeypatch.delenv("TOY_BUSY")
    assert cli("data", "generate", FILE)[0] == 0
    assert calls() == dict.fromkeys(["make", "read", "find"], failed)


def test_no_edit_is_spent_while_many_images_are_due_and_a_partial_set_can_be_frozen(monkeypatch):
    monkeypatch.setenv("TOY_BUSY", "40")
    outcome = generate(toy_config(calls={"attempts": 1}))
    assert (calls()["edit"], outcome.edited.due) == (0, 8)
    assert generate(FILE, freeze=True, partial=True).status == "frozen"
    assert generate(FILE).status == "frozen"
    assert not calls()
    assert "never finished" in (OUT / "README.md").read_text()


def test_a_service_that_is_down_stops_the_run_and_costs_nothing(monkeypatch):
    monkeypatch.setenv("TOY_BUSY", "100")
    outcome = generate(toy_config(images=200, generator=toy("make", paid=True), calls={"attempts": 1}), budget=500)
    assert (outcome.status, outcome.stopped_by, outcome.spent) == ("stopped", "failures", 0)
    assert 20 <= calls()["make"] < 30
    assert not OUT.exists()


def test_images_that_cannot_serve_are_rejected_with_their_reason():
    generator = own_model(
        "def model(prompt, seed):\n"
        "    image, oblique = make(prompt, seed), make(prompt, seed)\n"
        "    oblique[0, 0, 2] = 0\n"
        "    same = make('the water is calm, the time of day is noon', 1)\n"
        "    return [image, oblique, None, b'<html>', same][seed % 5]"
    )
    outcome = generate(toy_config(images=40, edits=0, generator=generator))
    reasons = {
        "not top-down",
        "no image (an empty reply)",
        "no image (not a whole 8-bit image)",
        "a copy of another image",
    }
    assert set(outcome.generated.rejected) == reasons
    assert Counter(one["reason"] for one in lines(OUT / "rejected.jsonl")) == outcome.generated.rejected
    calls()
    generate(FILE)
    assert not calls()


def test_boxes_need_their_score_and_their_votes():
    annotators = [toy("find") | {"name": "a"}, toy("find", score=0.2) | {"name": "b"}]
    assert generate(toy_config(annotators=annotators, merging={"least_votes": 2})).review.total.proposed == 0
    calls()
    annotators[1]["least_score"] = 0.1
    assert generate(toy_config(annotators=annotators, merging={"least_votes": 2})).review.total.proposed == 32
    assert not calls()


def test_a_writer_words_the_prompts_and_the_template_stands_in_where_it_gives_none():
    writer = own_model("def model(text, seed): return seed % 2 and f'Sharp! {text.splitlines()[-1]}' or None")
    generate(toy_config(writer=writer))
    history = lines(OUT / "provenance.jsonl")
    assert {("writer" in one["models"], one["prompt"].removesuffix(one["brief"])) for one in history} == {
        (True, "Sharp! "),
        (False, ""),
    }


def test_freezing_takes_in_the_decisions_and_states_them():
    generate(toy_config(licence="cc-by-4.0", description="Boats of <our> harbour."))
    decide()
    calls()
    outcome = generate(FILE, freeze=True)
    assert not calls()
    assert (outcome.review.total.approved, outcome.review.total.rejected, outcome.review.added) == (1, 1, 1)
    benchmark = Benchmark.open(OUT)
    assert benchmark.manifest.status == "frozen"
    assert benchmark.split("test").labels.image.tolist()[:4] == [0, 2, 2, 3]
    states = [one["review"] for one in lines(OUT / "provenance.jsonl")[:4]]
    assert states == ["reviewed", "partly-reviewed", "partly-reviewed", "model-labelled"]
    _, front, text = (OUT / "README.md").read_text().split("---\n", 2)
    assert yaml.safe_load(front)["license"] == "cc-by-4.0"
    assert "| finder | 32 | 1 | 1 | 50.0% |" in text
    assert "marked model-labelled: 30" in text


@pytest.mark.parametrize(
    "change", [{"images": 25}, {"images": 23}, {"rules": {"protocol": "centre"}}, {"size": 32}, None]
)
def test_a_frozen_version_never_changes(change):
    generate(toy_config())
    generate(FILE, freeze=True)
    assert generate(FILE).status == generate(FILE, freeze=True).status == "frozen"
    toy_config(**change) if change else decide()
    frozen, _ = contents(OUT), calls()
    for freeze in (False, True):
        with pytest.raises(InputError, match=r"is frozen.*new `version`"):
            generate(FILE, freeze=freeze)
    assert (contents(OUT), calls()) == (frozen, {})


def test_the_next_version_keeps_the_replies_and_the_decisions():
    generate(toy_config())
    decide()
    generate(FILE, freeze=True)
    frozen, _ = contents(OUT), calls()
    outcome = generate(toy_config(version="v2", images=26))
    assert calls() == {"make": 2, "read": 2, "find": 2}
    assert (outcome.folder, outcome.review.total.rejected, outcome.review.added) == ("set/v2", 1, 1)
    assert contents(OUT) == frozen


def test_decisions_follow_a_moved_project_and_are_not_dropped_silently():
    Path("a").mkdir()
    generate(toy_config("a/set.toml"))
    decide("a" / OUT)
    Path("a").rename("b")
    assert generate(toy_config("b/set.toml", version="v2")).review.added == 1
    assert "no longer gives: 3." in generate(toy_config("b/set.toml", version="v2", size=32)).notes[-1]
    assert generate(toy_config("b/set.toml", version="v2")).review.added == 1


def test_a_second_run_on_a_folder_or_a_journal_is_refused():
    toy_config("other.toml", work="other.work")
    nested = "from harness.synthesis.generative.pipeline import generate\ndef model(prompt): generate('other.toml')"
    with pytest.raises(InputError, match="another `harness data generate` is writing here"):
        generate(toy_config(generator=own_model(nested)))
    with opened(Path("set.work/journal.sqlite"), create=False), pytest.raises(InputError, match="another run"):
        generate(toy_config(out="elsewhere"))
    assert not calls()


def test_a_lost_or_foreign_journal_is_not_silently_paid_for_again():
    generate(toy_config())
    calls()
    with pytest.raises(InputError, match=r"journal\.sqlite is missing"):
        generate(toy_config(work="typo"))
    Path("set.work/journal.sqlite").write_text("Notes of mine. " * 100)
    with pytest.raises(InputError, match="not a database"):
        generate(toy_config())
    assert not calls()


def test_a_model_that_cannot_load_is_found_before_any_call():
    with pytest.raises(InputError, match=r"\[\[annotators\]\].*has nothing named 'fnid'"):
        generate(toy_config(annotators=[toy("fnid")]))
    assert not calls()


def test_a_crash_in_a_model_names_its_line_and_keeps_the_replies_before_it():
    generator = own_model("def model(prompt, seed):\n    assert seed % 7\n    return make(prompt, seed)") | {
        "paid": True
    }
    with pytest.raises(InputError, match=r"AssertionError at model\.py, line 3"):
        generate(toy_config(generator=generator), budget=99)
    before = calls()["make"]
    own_model("model = make")
    generate(FILE, budget=99)
    assert before + calls()["make"] == 24


@pytest.mark.parametrize("reply", ["np.zeros((8, 8, 3))", "'boat.png'", "np.zeros((8, 8), np.uint8)"])
def test_a_reply_that_is_no_image_says_what_to_return(reply):
    with pytest.raises(InputError, match="Return a PIL image"):
        generate(toy_config(generator=own_model(f"def model(prompt): return {reply}")))


@pytest.mark.heavy
def test_the_taxonomy_grows_where_nothing_matches_and_no_edit_aims_there():
    reader = own_model(
        "def model(image):\n"
        "    said = read(image)\n"
        "    words = ['very calm', 'covered in lily pads', '', *[said['water']] * 3][int(image[1:4].sum()) % 6]\n"
        "    return said | {'water': words if said['water'] == 'calm' else said['water']}"
    )
    outcome = generate(toy_config(images=60, reader=reader))
    assert set(Benchmark.open(OUT).manifest.taxonomy["water"][3:]) == {"covered in lily pads", "unknown"}
    history = lines(OUT / "provenance.jsonl")
    ways = {(one["attributes"]["water"]["said"], one["attributes"]["water"]["value"]) for one in history}
    assert ("very calm", "calm") in ways
    assert {one["edit"]["target"] for one in history if one["edit"]} <= {"calm", "choppy", "icy", "noon", "dusk"}
    assert "matched by similarity" in outcome.notes[0]
