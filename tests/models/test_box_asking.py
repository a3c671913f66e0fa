# ruff: noqa: F811  The imported fixture is named again as an argument.
"""`gemini:` and `vlm:` as detectors."""

import json
from pathlib import Path

import pytest

import harness
from harness.errors import InputError
from harness.models.box_replies import BoxAsker
from tests.gemini_server import KEY, failure, image_in, reply, server  # noqa: F401
from tests.models.support import assert_same_boxes, detect, load, picture, write_data
from tests.models.vlms import save_tiny
from tests.scoring.payload.frames import frame, write_frames

pytestmark = pytest.mark.heavy

GEMINI = "gemini:gemini-test"
BOXES = json.dumps([{"box_2d": [100, 500, 200, 750], "label": "vehicle"}])
BLOCKED = 200, {"promptFeedback": {"blockReason": "SAFETY"}}


@pytest.fixture
def data():
    images = [picture(800, 400, [(0, 0, 1, 1)], (number, 0, 0)) for number in range(4)]
    return write_data("set", images, [[(400, 40, 200, 40)]] * 4)


def serve(server, odd=None):
    """Every image gets the right box, but the second gets `odd`."""
    server.calls.clear()
    server.answer = lambda body: odd if odd and image_in(body)[0, 0, 0] == 1 else reply({"text": BOXES})


def evaluate(data, model=GEMINI, **args):
    return harness.evaluate(model, data=data, out="run", model_args=args, resamples=0, report=False)


def test_a_gemini_box_lands_on_its_pixels(server):
    serve(server)
    detector = load(GEMINI, classes="vehicle,boat")
    [found] = detect(detector, picture(800, 400))
    assert_same_boxes(found, [[400, 40, 600, 80]], [1], [0])
    assert '["vehicle", "boat"]' in server.calls[0][2]["contents"][0]["parts"][1]["text"]
    assert isinstance(detector, BoxAsker)
    assert detector.info.weights_sha256 != load(GEMINI).info.weights_sha256


@pytest.mark.parametrize(
    "odd",
    [BLOCKED, failure(503, "busy"), reply({"text": "Sorry."}), reply({"text": BOXES[:20]}, ending="MAX_TOKENS")],
)
def test_an_image_without_a_usable_reply_is_not_scored_and_alone_is_asked_again(server, data, odd):
    serve(server, odd)
    with pytest.raises(InputError, match=r"no reply for 1 image.*1\.png"):
        evaluate(data, attempts=1)
    assert len(server.calls) == 4
    serve(server)
    assert (evaluate(data).overall.ap50, len(server.calls)) == (1, 1)
    assert not any(KEY.encode() in file.read_bytes() for file in Path("run").iterdir())


def test_a_blocked_image_counts_as_missed_only_on_request_and_a_failed_call_never(server, data, capfd):
    serve(server, failure(503, "busy"))
    with pytest.raises(InputError, match="HTTP 503"):
        evaluate(data, unusable="miss", attempts=1)
    serve(server, BLOCKED)
    assert evaluate(data, unusable="miss").overall.ap50 == pytest.approx(76 / 101)
    assert "Counted as finding nothing: blocked" in capfd.readouterr().err


def test_a_cut_off_list_keeps_its_finished_boxes_and_is_reported(server, data):
    serve(server, reply({"text": BOXES[:-1] + ', {"box_2d": [1, 2'}, ending="MAX_TOKENS"))
    result = evaluate(data)
    assert result.overall.ap50 == 1
    assert any("cut off" in note and "1 image" in note for note in result.notes)


def test_drones_get_captions_unless_detection_is_asked_for(server):
    data = write_frames([frame("box"), frame(None)], pictures=True)
    server.answer = lambda _: reply({"text": "[]"})
    tasks = [harness.evaluate(GEMINI, data=data, task=task, resamples=0).task for task in (None, "detection")]
    asks_for_boxes = ["box_2d" in body["contents"][0]["parts"][1]["text"] for *_, body in server.calls]
    assert (tasks, asks_for_boxes) == (["payload", "detection"], [False, False, True, True])


def test_paligemmas_location_tokens_survive_decoding(monkeypatch):
    import torch
    import transformers

    folder = save_tiny(Path("tiny"))
    tokenizer = transformers.AutoProcessor.from_pretrained(folder).tokenizer
    answer = torch.tensor(
        [tokenizer.encode("<loc0256><loc0512><loc0512><loc0768> boat<eos>", add_special_tokens=False)]
    )
    monkeypatch.setattr(
        transformers.PaliGemmaForConditionalGeneration,
        "generate",
        lambda _, input_ids, **__: torch.cat([input_ids, answer], 1),
    )
    detector = load(f"vlm:{folder}", classes="car,boat")
    assert detector.question.prompt == "detect car ; boat"
    assert_same_boxes(detect(detector, picture(800, 400))[0], [[400, 100, 600, 200]], [1], [1])


def test_a_chat_model_that_gives_no_boxes_is_not_scored_as_finding_nothing(data):
    model = f"vlm:{save_tiny(Path('tiny'), 'llava')}"
    with pytest.raises(InputError, match=r"no reply for 4 images.*no list of boxes.*unusable=miss"):
        evaluate(data, model, max_new_tokens=4)
