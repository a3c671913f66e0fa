import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import harness
from harness.api.entries import open_entry
from harness.report.html import detection, explorer, pictures
from harness.report.html.detection_charts import Diagnosis
from harness.report.html.overview import MOST_OPENED, MOST_ROWS
from harness.scoring.errors import Errors
from harness.scoring.matching import find_overlaps
from harness.scoring.protocols import rank
from tests.cases import document, image, label, prediction, random_case, save
from tests.models.support import BLUE, RED
from tests.report.support import CAR, HOSTILE, Report, colour_under, report_of, text, write_streets


@pytest.mark.parametrize("size", [(320, 240), (3000, 2000)])
def test_a_slice_shows_its_own_mistakes_on_the_right_pixels(size):
    _, report = report_of(write_streets(size))
    assert report.galleries(report.panels["#scene=rural"]) == []
    misses, alarms = report.galleries(report.panels["#scene=urban"])
    assert sorted(re.search(r"tile(\d+)", text(card))[1] for card in misses) == ["1", "11", "3", "5", "7", "9"]
    assert [re.search(r"score (\S+)", text(card))[1] for card in alarms[:2]] == ["0.71", "0.69"]
    assert np.abs(colour_under(misses[0], "miss") - RED).max() < 30
    assert np.abs(colour_under(alarms[0], "alarm") - BLUE).max() < 30
    assert [len(cards) for cards in report.galleries(report.panels["#scene=urban&light=l1"])] == [3, 3]


def test_every_link_leads_somewhere_and_nothing_leaves_the_page():
    _, report = report_of(write_streets())
    anchors = {f"#{section.get('id')}" for section in report.root.iter("section")}
    assert {link.get("href") for link in report.root.iter("a")} == anchors | set(report.panels)
    assert len(report.panels) == 2 + 2 + 4
    assert not re.search(r"https?:|\bsrc=|url\(| style=", report.source)


@pytest.mark.parametrize("protocol", ["box", "centre", "coco"])
@pytest.mark.parametrize("seed", range(3))
def test_curves_and_counts_agree_with_the_result(protocol, seed):
    labels, predictions = random_case(seed, ties=True)
    save("gt.json", labels)
    result, report = report_of(save("dt.json", predictions), protocol=protocol)
    entry = open_entry("dt.json", data="gt.json", protocol=protocol)
    ranked = rank(entry.data, entry.detections)
    errors = Errors.of(ranked, find_overlaps(ranked.labels, ranked.detections))
    scene = entry.data.images.attributes["scene"]
    for code, value in enumerate(scene.values):
        one, diagnosis = result.slice(scene=value), Diagnosis.of(errors, scene.codes == code, None)
        assert (diagnosis and diagnosis.precision.mean()) == pytest.approx(one.ap50)
        misses, shown = round(one.labels * (1 - (one.recall or 0))), text(report.panels[f"#scene={value}"])
        assert f"Misses {f'{misses} in all' if misses else 'none'}" in shown
        assert f"False alarms {f'{one.false_alarms} in all' if one.false_alarms else 'none'}" in shown


def test_error_types_are_priced_for_each_slice():
    _, report = report_of(write_streets())
    rows = [text(row) for row in report.section("error-types").iter("tr")]
    assert rows[0] == "location duplicate background missed"
    assert {"scene · rural 0.0 0.0 0.0 0.0", "overall 0.0 0.0 25.2 24.8"} <= set(rows)


def test_twins_give_paired_effects_and_labels_attributes_give_misses():
    entry = open_entry(save("dt.json", []), benchmark="aerial", split="val")
    labels, ids = entry.data.labels, entry.data.images.ids
    rows = np.flatnonzero(entry.data.images.attributes["weather"].codes[labels.image] != 2)
    found = [
        prediction(labels.boxes[row].tolist(), 0.9, ids[labels.image[row]], entry.data.class_ids[0]) for row in rows
    ]
    _, report = report_of(save("dt.json", found), data=None, benchmark="aerial", split="val")
    assert "snowy against sunny −100.0" in text(report.section("paired-effects"))
    assert len(report.section("map").findall(".//td/a")) == 9 * 4 * 4
    assert "False alarms" not in text(report.panels["#colour=red"])
    assert len(*report.galleries(report.panels["#colour=red"])) > 3


def test_images_that_cannot_be_had_leave_blank_frames_and_a_reason():
    write_streets()
    Path("tile1.jpg").unlink()
    Path("tile3.jpg").write_bytes(Path("tile3.jpg").read_bytes()[:900])
    Path("tile5.jpg").write_text("no picture")
    Image.new("RGB", (64, 64)).save("tile7.jpg")
    _, report = report_of()
    shown = report.section("worst-mistakes")
    for cause in ("1 image not found", "2 images unreadable", "1 image not of the labelled size"):
        assert cause in text(shown)
    misses, _ = report.galleries(shown)
    assert [card.find(".//image") is not None for card in misses] == [False] * 4 + [True] * 2
    assert all(card.find(".//rect[@class='miss']") is not None for card in misses)


@pytest.mark.parametrize(
    ("labels", "predictions"),
    [
        ([], []),
        ([], [prediction(CAR)]),
        ([label(CAR)], []),
        ([label(CAR)], [prediction(CAR)]),
        ([label(CAR, iscrowd=1)], [prediction(CAR)]),
        ([label(CAR)], [prediction(CAR, 0.1), prediction([5, 5, 0, 0]), prediction([-900, 9e5, 1e6, 3])]),
    ],
)
def test_extreme_results_have_a_report(labels, predictions):
    Image.new("RGB", (1000, 800)).save("tile1.jpg")
    save("gt.json", document(labels, [image(1, scene="a"), image(2, scene="b")]))
    _, report = report_of(save("dt.json", predictions), box_format="xywh", resamples=0)
    assert set(report.panels) == {"#scene=a", "#scene=b"}
    assert "nan" not in text(report.root.find(".//main")).split()


def test_users_text_stays_text():
    images = [image(row, file_name=f"{HOSTILE}{row}.jpg") | {"<b>": [HOSTILE, "x" * 5000][row]} for row in range(2)]
    save("gt.json", document([label(CAR, 0), label(CAR, 1, 2)], images, {1: HOSTILE, 2: "<i>"}))
    _, report = report_of(save("<img src=x>.json", []))
    assert report.source.count("<script") == 1
    assert not list(report.root.iter("img"))
    assert HOSTILE in text(report.section("slices"))
    assert HOSTILE in text(report.section("classes"))
    assert all(re.fullmatch(r"#[\w%=.-]{1,200}", link) for link in report.panels)


def test_hundreds_of_slices_and_classes_are_cut_to_the_weakest():
    rng = np.random.default_rng(0)
    images = [image(row, **{f"a{n}": f"v{rng.integers(30)}" for n in range(18)}) for row in range(150)]
    labels = [label(CAR, row, row + 1) for row in range(150)]
    save("gt.json", document(labels, images, {row + 1: f"kind{row}" for row in range(150)}))
    _, report = report_of(save("dt.json", [prediction(CAR, 0.9, row, row + 1) for row in range(130)]), resamples=0)
    assert len(report.panels) == MOST_OPENED
    assert "Left out: 2 attributes" in text(report.section("slices"))
    assert f"The weakest {MOST_ROWS} of 150" in text(report.section("classes"))
    assert "kind149" in text(report.section("classes"))


def test_pictures_stop_at_the_size_limit_and_every_slice_keeps_its_worst(monkeypatch):
    _, whole = report_of(write_streets())
    monkeypatch.setattr(explorer, "MOST_BYTES", limit := len(whole.source.encode()) + 14_000)
    monkeypatch.setattr(detection, "EXAMPLES_OVERALL", 1)
    harness.score("dt.json", data="gt.json", resamples=20, report="report.html")
    report = Report()
    assert Path("report.html").stat().st_size <= limit
    assert len(report.cards) < len(whole.cards)
    assert all(cards for panel in report.panels.values() for cards in report.galleries(panel))


def test_decoding_stops_at_the_pixel_limit(monkeypatch):
    monkeypatch.setattr(pictures, "MOST_PIXELS", 2 * 320 * 240)
    _, report = report_of(write_streets())
    assert len(list(report.root.iter("image"))) == 4
    assert "4 images over the limit" in text(report.section("worst-mistakes"))
