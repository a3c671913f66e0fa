# ruff: noqa: F811  The imported fixture is named again as an argument.
"""The real SDK against a server on the loopback address."""

import threading
import traceback
from pathlib import Path

import numpy as np
import pytest

import harness
from harness.data.payloads import PROMPT
from harness.errors import InputError
from harness.models.captioner import Captioner, Confident, Unanswered
from harness.models.detector import Request
from tests.gemini_server import KEY, failure, image_in, reply, server  # noqa: F401
from tests.models.support import texture
from tests.scoring.payload.frames import frame, write_frames

pytestmark = pytest.mark.heavy

IMAGE = texture(20, 12)


def load(model="gemini-test", **args):
    from harness.models import gemini_model

    return gemini_model.load(Request(model, {name: str(value) for name, value in args.items()}))


def test_the_exact_pixels_and_the_prompt_are_sent_and_thoughts_are_left_out(server):
    server.answer = lambda _: reply({"text": "A gun?", "thought": True}, {"text": "A box"}, {"text": " below.\n"})
    model = load()
    assert model.caption([IMAGE]) == ["A box below."]
    [(path, headers, body)] = server.calls
    assert path.endswith("/models/gemini-test:generateContent")
    assert headers["x-goog-api-key"] == KEY
    assert np.array_equal(image_in(body), IMAGE)
    assert body["contents"][0]["parts"][1] == {"text": PROMPT}
    assert body["generationConfig"]["temperature"] == 0
    assert isinstance(model, Captioner)
    assert not isinstance(model, Confident)
    assert KEY not in repr(model.info)


def test_calls_overlap_and_replies_keep_their_order(server):
    together = threading.Barrier(4, timeout=30)

    def answer(body):
        together.wait()
        return reply({"text": str(image_in(body).shape[1])})

    server.answer = answer
    assert load(concurrency=4).caption([texture(width, 8) for width in range(8, 16)]) == [*map(str, range(8, 16))]


def test_a_busy_server_is_asked_again(server):
    answers = iter([failure(429, "slow down"), failure(503, "busy"), reply({"text": "a bag"})])
    server.answer = lambda _: next(answers)
    assert load().caption([IMAGE]) == ["a bag"]


@pytest.mark.parametrize(
    ("answer", "reason", "calls"),
    [
        (failure(500, f"broke on {KEY}"), "HTTP 500: broke on [key]", 3),
        (failure(400, "Unable to process input image.", "INVALID_ARGUMENT"), "HTTP 400", 1),
        ((200, {"promptFeedback": {"blockReason": "SAFETY"}}), "blocked: SAFETY", 1),
        (reply({"text": "The drone has no"}, ending="SAFETY"), "blocked: SAFETY", 1),
        ((200, {}), "an empty reply", 1),
        (reply({"text": " \n"}), "an empty reply", 1),
        ((200, {"candidates": [{"finishReason": "MAX_TOKENS"}]}), "max_new_tokens", 1),
        (reply({"text": "Hm", "thought": True}, ending="MAX_TOKENS"), "max_new_tokens", 1),
        ((200, b"<html>Sign in</html>"), "", 1),
        (None, "disconnected", 1),
    ],
)
def test_a_failed_call_is_unanswered(server, answer, reason, calls):
    server.answer = lambda _: answer
    [caption] = load(attempts=3).caption([IMAGE])
    assert isinstance(caption, Unanswered)
    assert reason in caption.reason
    assert len(server.calls) >= calls


def test_one_failure_spares_the_rest_and_text_before_a_cut_is_kept(server):
    cut = reply({"text": "a box, which"}, ending="MAX_TOKENS")
    server.answer = lambda body: failure(503, "busy") if image_in(body).shape[1] == 9 else cut
    captions = load(attempts=1).caption([texture(width, 8) for width in (8, 9, 10)])
    assert captions == ["a box, which", Unanswered("HTTP 503: busy"), "a box, which"]


@pytest.mark.parametrize(
    ("answer", "remedy"),
    [
        (failure(400, f"API key not valid: {KEY}", "INVALID_ARGUMENT"), "Check the key in GEMINI_API_KEY"),
        (failure(403, f"Consumer 'api_key:{KEY}' has been suspended.", "PERMISSION_DENIED"), "Check the key"),
        (failure(404, "models/gemini-test is not found", "NOT_FOUND"), "Check the model's name"),
        (failure(400, "User location is not supported", "FAILED_PRECONDITION"), "billing and region"),
    ],
)
def test_a_fault_of_every_call_stops_the_run_without_showing_the_key(server, answer, remedy):
    server.answer = lambda _: answer
    with pytest.raises(InputError, match=remedy) as raised:
        load().caption([IMAGE])
    assert KEY not in "".join(traceback.format_exception(raised.value))
    assert len(server.calls) == 1


@pytest.mark.parametrize(("key", "message"), [(" ", "needs an API key"), (f"{KEY}\nmore", "Copy the key again")])
def test_a_missing_or_mangled_key_is_refused(server, monkeypatch, key, message):
    monkeypatch.setenv("GEMINI_API_KEY", key)
    with pytest.raises(InputError, match=message) as raised:
        load()
    assert KEY not in str(raised.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"model": "gemini 2.5"}, "not a model's name"), ({"concurrency": 65}, "limit is 64"), ({"key": "x"}, "It takes")],
)
def test_bad_options_are_refused(server, options, message):
    with pytest.raises(InputError, match=message):
        load(**options)


def test_a_blocked_frame_alone_is_asked_again_when_the_run_resumes_at_another_pace(server):
    data = write_frames([frame("box"), frame(None), frame("bag")], pictures=True)
    blocked = 200, {"promptFeedback": {"blockReason": "SAFETY"}}
    server.answer = lambda body: blocked if image_in(body)[0, 0, 0] == 1 else reply({"text": "a payload"})
    with pytest.raises(InputError, match=r"no reply for 1 image.*f1\.png"):
        harness.evaluate("gemini:gemini-test", data=data, out="run")
    server.calls.clear()
    server.answer = lambda _: reply({"text": "no payload"})
    result = harness.evaluate("gemini:gemini-test", data=data, out="run", model_args={"concurrency": 1})
    assert (result.overall.presence_f1, len(server.calls)) == (1, 1)
    assert not any(KEY.encode() in file.read_bytes() for file in Path("run").iterdir())
