"""The whole command through the real SDK, against the stand-in for Google's models."""

import json
import logging
import os
import signal
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import pytest

from harness.data.benchmark import Benchmark
from harness.data.images import read_image
from harness.errors import InputError
from harness.synthesis.generative.pipeline import generate
from harness.synthesis.review.server import serving
from tests.gemini_server import KEY, failure, reply, server  # noqa: F401
from tests.report.test_browser import browser  # noqa: F401
from tests.synthesis.generative.configs import FILE, contents, gemini_config, lines
from tests.synthesis.generative.service import BLOCKED, Service, step_of

pytestmark = pytest.mark.heavy

OUT = Path("set/v1")
STEPS = ("prompts", "images", "attributes", "edits", "boxes")
ANNOTATORS = [{"model": "gemini:gemini-test", "name": "gemini"}, {"model": "reference", "name": "reference"}]
_DIES_AT_THE_MANIFEST = """
import os, sys
from harness.cli import main
def die(event, paths):
    if event == "os.rename" and os.fspath(paths[1]).endswith("v1/benchmark.toml"):
        os.kill(os.getpid(), 9)
sys.addaudithook(die)
main(sys.argv[1:])
"""


@pytest.fixture
def google(server):  # noqa: F811
    server.answer = server.service = Service(side=64)
    server.handle_error = lambda *_: None  # a killed client leaves a broken pipe
    return server


def start(*arguments, program=("-m", "harness")):
    with Path("output.log").open("ab") as log:
        root = {"PYTHONPATH": str(Path(__file__).parents[3])}
        command = [sys.executable, *program, "data", "generate", FILE, *arguments]
        return subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | root)


def holds_the_key():
    return [file for file, content in contents(".").items() if KEY.encode() in content]


def test_generate_review_freeze_and_evaluate(google, cli, browser, caplog):  # noqa: F811
    from playwright.sync_api import expect

    caplog.set_level(logging.DEBUG)
    google.answer = service = Service()
    status, shown, warned = cli("data", "generate", gemini_config(images=8, edits=4, size=384, annotators=ANNOTATORS))
    assert status == 0
    assert KEY not in shown + warned + caplog.text
    draft = Benchmark.open(OUT).split("test")
    for row, one in enumerate(lines(OUT / "provenance.jsonl")):
        truth = service.truth_of(read_image(draft.image_path(row)))
        assert truth.top_down
        assert {name: column.to_list()[row] for name, column in draft.images.attributes.items()} == truth.values
        assert one["prompt"].endswith(one["brief"])

    with serving(OUT) as address, browser.new_context() as context:
        page = context.new_page()
        page.goto(address)
        keys = iter("r" + "a" * 999)
        ready = page.locator("body[data-step]:not([data-step=loading])")
        while (step := ready.get_attribute("data-step")) != "done":
            page.keyboard.press(next(keys) if step == "box" else "a")
        expect(page.locator("#saving")).to_have_attribute("data-state", "saved")

    google.calls.clear()
    review = json.loads(cli("data", "generate", FILE, "--freeze", "--json")[1])["review"]
    assert not google.calls
    assert (review["total"]["rejected"], review["model_labelled"], review["images_reviewed"]) == (
        1,
        0,
        len(draft.images),
    )
    assert sum(one["proposed"] for one in review["annotators"].values()) > 1.5 * review["total"]["proposed"]
    assert Benchmark.open(OUT).manifest.status == "frozen"
    result = json.loads(cli("eval", "--model", "reference", "--benchmark", OUT, "--json")[1])
    assert (result["protocol"], result["overall"]["labels"]) == ("centre", len(draft.labels) - 1)
    assert result["overall"]["ap50"] > 0.8
    assert {name for one in result["slices"] for name in one["where"]} == {"scene", "season", "weather"}
    assert not holds_the_key()


def test_editing_evens_out_a_skewed_set_whatever_the_service_gets_wrong(google):
    outcome = generate(gemini_config(images=80, edits=80))
    assert set(google.service.faults) == {429, 500, "blocked", "cut off"}
    assert (outcome.status, outcome.calls_due) == ("draft", 0)
    assert all(one.spread_after < 0.6 * one.spread_before for one in outcome.histograms.values())
    assert {"not top-down", "the edit missed its target", "the edit changed another attribute"} < {
        *outcome.edited.rejected
    }
    assert any(reason.startswith("no attributes") for reason in outcome.generated.rejected)
    assert outcome.spent == google.service.answered.total() == len(google.service.answered)
    google.calls.clear()
    assert generate(FILE).histograms == outcome.histograms
    assert not google.calls


def test_killed_at_every_stage_it_loses_nothing_and_repeats_no_finished_call(google):
    gemini_config(calls={"concurrency": 2})
    for step in STEPS:
        seen, held, killed = Counter(), threading.Semaphore(0), threading.Event()

        def answer(body, step=step, seen=seen, held=held, killed=killed):
            seen[step_of(body)] += 1
            if seen[step] <= 3:
                return google.service(body)
            held.release()
            killed.wait(120)

        google.answer = answer
        process = start()
        # A worker sends its next call only when it has stored the last reply.
        are_both_waiting = held.acquire(timeout=120) and held.acquire(timeout=120)
        process.kill()
        killed.set()
        assert (are_both_waiting, process.wait()) == (True, -signal.SIGKILL)
        assert not holds_the_key()
    google.answer = google.service
    assert start(program=("-c", _DIES_AT_THE_MANIFEST)).wait() == -signal.SIGKILL
    generate(FILE)
    assert start("--freeze", program=("-c", _DIES_AT_THE_MANIFEST)).wait() == -signal.SIGKILL
    outcome = generate(FILE, freeze=True)
    answered = google.service.answered
    assert max(answered.values()) == 1
    assert outcome.spent == answered.total() + 2 * len(STEPS)

    google.answer = unbroken = Service(side=64)
    generate(gemini_config("whole.toml", out="whole", work="whole.work"))
    generate("whole.toml", freeze=True)
    assert unbroken.answered == answered
    assert contents(OUT) == contents("whole")
    assert not holds_the_key()


def test_ctrl_c_waits_for_the_replies_on_their_way(google):
    arrived, interrupted = threading.Semaphore(0), threading.Event()

    def answer(body):
        arrived.release()
        interrupted.wait(120)
        return google.service(body)

    gemini_config(images=4, edits=0, calls={"concurrency": 2})
    google.answer = answer
    process = start()
    assert arrived.acquire(timeout=120) and arrived.acquire(timeout=120)
    process.send_signal(signal.SIGINT)
    interrupted.set()
    assert process.wait() == 130
    generate(FILE)
    assert max(google.service.answered.values()) == 1


def test_calls_overlap_and_never_pass_the_budget(google):
    together = threading.Barrier(8, timeout=60)

    def answer(body):
        if len(google.calls) <= 8:
            together.wait()
        return google.service(body)

    google.answer = answer
    gemini_config(calls={"concurrency": 8})
    for budget in (21, 21, 47):
        outcome = generate(FILE, budget=budget)
        assert (outcome.stopped_by, together.broken) == ("budget", False)
        assert budget - 8 < google.service.answered.total() == outcome.spent <= budget


def test_a_request_that_may_have_been_billed_counts_at_each_attempt(google):
    google.answer = lambda _: None
    outcome = generate(gemini_config(calls={"budget": 7}))
    assert len(google.calls) == outcome.spent == 7


def test_exhausted_retries_are_not_answers_and_do_not_show_the_key(google, cli):
    google.answer = lambda body: failure(500, f"Broke on {KEY}") if step_of(body) == "boxes" else google.service(body)
    status, shown, _ = cli("data", "generate", gemini_config(images=4, edits=0, calls={"attempts": 3}))
    assert status == 1
    assert "failed: HTTP 500: Broke on [key]" in shown
    failed = Counter(step_of(body) for *_, body in google.calls)["boxes"]
    google.calls.clear()
    google.answer = lambda _: reply({"text": "[]"})
    assert generate(FILE).generated.kept == len(google.calls) == failed / 3
    assert not holds_the_key()


@pytest.mark.parametrize("answer", [BLOCKED, reply({"text": '[{"box_2d": [1, 1, 99, 99]}, {"bo'}, ending="MAX_TOKENS")])
def test_an_image_without_a_whole_list_of_boxes_is_not_taken_for_an_empty_one(google, answer):
    google.answer = lambda body: answer if step_of(body) == "boxes" else google.service(body)
    outcome = generate(gemini_config(images=4, edits=0))
    assert (outcome.status, outcome.generated.kept, outcome.calls_due) == ("stopped", 0, 0)
    assert outcome.generated.rejected["too few annotators gave a whole answer"] == outcome.calls[-1].refused.total() > 0


def test_a_rejected_image_records_how_its_annotators_call_ended(google):
    answers = iter([reply({"text": "I see cars."})])
    google.answer = lambda body: (step_of(body) == "boxes" and next(answers, None)) or google.service(body)
    generate(gemini_config(images=6, edits=0))
    endings = [own["reply"] for one in lines("set/v1/rejected.jsonl") for own in one["annotators"].values()]
    assert sum("I see cars." in ending for ending in endings) == 1


def test_gemini_sees_the_original_so_another_size_needs_no_call_and_no_key(google, monkeypatch):
    google.answer = lambda body: (
        reply({"text": '[{"box_2d": [250, 500, 500, 1000], "label": "van"}]'})
        if step_of(body) == "boxes"
        else google.service(body)
    )
    annotators = [{"model": "gemini:gemini-test", "args": {"classes": "tree,van"}}]
    generate(gemini_config(images=4, edits=0, annotators=annotators))
    monkeypatch.delenv("GEMINI_API_KEY")
    generate(gemini_config(images=4, edits=0, annotators=annotators, size=32))
    assert Benchmark.open(OUT).split("test").labels.boxes[0].tolist() == [16, 8, 16, 8]


def test_a_model_that_draws_nothing_is_not_paid_for_every_image(google):
    google.answer = lambda _: reply({"text": "A sketch", "thought": True}, {"text": "I cannot draw."})
    outcome = generate(gemini_config(images=100, writer=None))
    assert outcome.stopped_by == "failures"
    assert 20 <= outcome.generated.rejected["no image (a reply without an image)"] == len(google.calls) < 24


def test_a_wrong_key_stops_the_run_and_is_not_counted(google):
    google.answer = lambda _: failure(400, f"API key not valid: {KEY}", "INVALID_ARGUMENT")
    with pytest.raises(InputError, match="Check the key"):
        generate(gemini_config())
    assert len(google.calls) <= 4
    assert generate(FILE, dry_run=True).spent == 0
