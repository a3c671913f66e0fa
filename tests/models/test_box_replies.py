import json

import numpy as np
import pytest

from harness.errors import InputError
from harness.models.box_replies import BoxQuestion, CutOff, is_cut_off
from harness.models.captioner import Unanswered
from harness.models.detector import Request

BOX = '{"box_2d": [100, 500, 200, 750], "label": "car"}'
OTHER = '{"box_2d": [0, 0, 500, 500], "label": "a red Truck"}'


def parse(reply, classes=("car",), in_tokens=False, **args):
    return BoxQuestion.of(Request("model", args, data_classes=classes), in_tokens=in_tokens).parse(reply, 800, 400)


def corners(found):
    return np.hstack([found.boxes[:, :2], found.boxes[:, :2] + found.boxes[:, 2:]]).tolist()


@pytest.mark.parametrize(
    ("reply", "args"),
    [
        (f"[{BOX}]", {}),
        (f"Here are [the] boxes:\n```json\n[\n  {BOX},\n]\n```\nDone []", {}),
        (f'{{"objects": [{BOX}]}}', {}),
        (BOX, {}),
        (f"[{BOX}, {BOX}]", {}),
        ("[[100, 500, 200, 750]]", {}),
        ('[{"box_2d": [200, 750, 100, 500]}]', {}),
        ('[{"bbox_2d": [500, 100, 750, 200]}]', {"box_order": "xyxy"}),
        ('[{"bbox": [400, 40, 600, 80]}]', {"box_order": "xyxy", "box_scale": "pixels"}),
        ("[[0.1, 0.5, 0.2, 0.75]]", {"box_scale": "1"}),
    ],
)
def test_a_box_on_800_by_400(reply, args):
    found = parse(reply, **args)
    assert (corners(found), found.scores.tolist()) == ([[400, 40, 600, 80]], [1])
    assert not isinstance(found, CutOff)


def test_location_tokens_count_to_1024_with_y_first():
    reply = "<loc0256><loc0512><loc0512><loc0768> truck ; <loc0000><loc0000><loc0128><loc0128><seg001> car"
    found = parse(reply, ("car", "truck"), box_order="xyxy")
    assert (corners(found), found.classes.tolist()) == ([[400, 100, 600, 200], [0, 0, 100, 50]], [1, 0])
    cut = parse(f"{reply} ; <loc0001><loc0", ("car", "truck"))
    assert isinstance(cut, CutOff)
    assert corners(cut) == corners(found)


def test_a_list_cut_anywhere_keeps_exactly_its_finished_boxes():
    whole = f"[{BOX}, {OTHER}]"
    for end in range(1, len(whole)):
        found = parse(whole[:end], ("car", "truck"))
        if finished := whole[:end].count("}"):
            assert is_cut_off(whole[:end])
            assert isinstance(found, CutOff)
            assert found.classes.tolist() == [0, 1][:finished]
        else:
            assert isinstance(found, Unanswered)


def test_garbled_items_are_reported_and_boxes_stay_in_the_image():
    found = parse('[{"box_2d": [1, 2, NaN, 4]}, {"box_2d": [-50, 900, 500, 1e308]}, "car"]')
    assert isinstance(found, CutOff)
    assert corners(found) == [[720, 0, 800, 200]]


def test_a_class_that_was_not_asked_for_is_dropped():
    reply = json.dumps([{"box_2d": [0, 0, 9, 9], "label": label} for label in ("boat", "Trucks")])
    assert parse(reply, ("car", "truck")).classes.tolist() == [1]


@pytest.mark.parametrize(("reply", "in_tokens"), [("[]", False), ("```json\n[ ]\n```", False), ("", True)])
def test_a_reply_can_say_that_there_is_nothing(reply, in_tokens):
    assert len(parse(reply, in_tokens=in_tokens).boxes) == 0


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I cannot help with that.",
        "There are 3 cars.",
        '{"error": "busy"}',
        '{"skipped": [], "cars": [{"where": "left"}]}',
        '[{"point": [1, 2]}]',
        '[{"box_2d": [true, 2, 3, 4], "label": "car"}]',
        '[{"box_2d": [0.1, 0.5, 0.2, 0.75], "label": "car"}]',
        '[{"box_2d": [2000, 2000, 3000, 3000], "label": "car"}]',
        '[{"box_2d": [1, 2, 3, 4], "label": "boat"}]',
        "<loc0001><loc0002>",
        "[" * 9999,
    ],
)
def test_anything_else_is_not_taken_for_an_empty_image(reply):
    assert isinstance(parse(reply, ("car", "truck")), Unanswered)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"classes": ()}, "classes=A,B"), ({"box_order": "xywh"}, "yxyx, xyxy"), ({"box_scale": "nan"}, "or pixels")],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        parse("[]", **options)
