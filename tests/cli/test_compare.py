"""`harness compare`, on files, runs and both."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import harness
from harness.data.catalogue import find_benchmark
from tests.cases import document, grid, image, label, prediction, random_case, save
from tests.scoring.payload.frames import DRONE, frame, said, write_frames, write_rows

BOXES = grid(3)
IMAGES = [image(number, width=200, height=100, scene="snow" if number < 20 else "dry") for number in range(60)]
LABELS = [label(box, one["id"]) for one in IMAGES for box in BOXES]
FILES = "--data", "gt.json"


def answers(keep=lambda one: True):
    return [prediction(one["bbox"], 0.9, one["image_id"]) for one in LABELS if keep(one)]


def in_snow(one):
    return one["image_id"] < 20 and one["bbox"] == BOXES[0]


@pytest.fixture(autouse=True)
def files(isolated):
    save("gt.json", document(LABELS, IMAGES))
    save("all.json", answers())
    save("snowblind.json", answers(lambda one: not in_snow(one)))


def run_of(out, boxes=BOXES, kind=0, **options):
    for one in IMAGES:
        Image.new("RGB", (200, 100)).save(one["file_name"])
    answer = [[x, y, x + width, y + height, 0.9, kind] for x, y, width, height in boxes]
    harness.evaluate(lambda _: answer, **{"data": "gt.json"} | options, out=out, quiet=True, resamples=0)
    return out


def test_the_json_is_b_minus_a_with_the_objects_that_changed(cli):
    status, out, _ = cli("compare", "all.json", "snowblind.json", *FILES, "--json")
    found = json.loads(out)
    overall, (dry, snow) = found["overall"], found["slices"]
    assert (status, found["regression"]) == (0, True)
    assert overall["interval"][0] < overall["delta"] == pytest.approx(89 / 101 - 1)
    assert (snow["where"], snow["verdict"], snow["gained"], snow["lost"]) == ({"scene": "snow"}, "worse", 0, 20)
    assert (dry["delta"], dry["interval"], dry["verdict"]) == (0, [0, 0], "unclear")
    assert found["gained"] == []
    assert found["lost"][1] == {"image": "tile1.jpg", "image_id": 1, "box": BOXES[0], "name": "vehicle"}


@pytest.mark.parametrize("protocol", ["box", "centre", "coco"])
def test_both_sides_are_what_score_gives(protocol):
    labels, predictions = random_case(3, ties=True, per_image=30)
    options = {"data": save("gt.json", labels), "protocol": protocol}
    paths = save("a.json", predictions), save("b.json", predictions[::2])
    comparison, (a, b) = harness.compare(*paths, **options), (harness.score(path, **options) for path in paths)
    assert (comparison.a.threshold, comparison.b.threshold) == (a.threshold, b.threshold)
    for one in (comparison.overall, *comparison.slices):
        first, second = a.slice(**one.where), b.slice(**one.where)
        assert (one.a, one.b, one.false_alarms) == (first.ap50, second.ap50, (first.false_alarms, second.false_alarms))
        assert one.gained - one.lost == round(((second.recall or 0) - (first.recall or 0)) * one.labels)
    assert [one.b for one in comparison.classes] == pytest.approx([one.ap50 for one in b.classes])
    assert {one.box for one in comparison.lost} <= {tuple(one["bbox"]) for one in labels["annotations"]}


def test_swapping_the_two_mirrors_the_result():
    forth = harness.compare("all.json", "snowblind.json", data="gt.json")
    back = harness.compare("snowblind.json", "all.json", data="gt.json")
    assert back.overall.interval == pytest.approx([-end for end in forth.overall.interval[::-1]])
    assert (back.gained, back.regression, back.overall.verdict) == (forth.lost, False, "better")
    assert back.to_pandas()["gained"].tolist() == [20, 0, 20]
    assert "snow" in back._repr_html_()


@pytest.mark.parametrize(("b", "expected"), [("all.json", 0), ("one-less.json", 0), ("snowblind.json", 1)])
def test_the_gate_fails_only_on_a_real_regression(cli, b, expected):
    save("one-less.json", answers()[1:])
    status, out, _ = cli("compare", "all.json", b, *FILES, "--fail-on-regression")
    assert status == expected
    assert ("clearly worse on scene snow" in " ".join(out.split())) == bool(expected)
    assert max(map(len, out.splitlines())) <= 80


def test_a_slice_fails_the_gate_though_gains_elsewhere_hide_it(cli):
    save("a.json", answers(lambda one: one["image_id"] < 40 or one["bbox"] != BOXES[0]))
    status, out, _ = cli("compare", "a.json", "snowblind.json", *FILES, "--fail-on-regression", "--json")
    assert (status, json.loads(out)["overall"]["delta"]) == (1, 0)


def test_the_gate_never_passes_untested(cli):
    arguments = "compare", "all.json", "snowblind.json", *FILES, "--fail-on-regression"
    status, _, message = cli(*arguments, "--resamples", 0)
    assert (status, "needs intervals" in message) == (2, True)
    Path("flights.csv").write_text("file_name,group\n" + "".join(f"tile{n}.jpg,{n % 3}\n" for n in range(60)))
    status, _, message = cli(*arguments, "--attributes", "flights.csv")
    assert (status, "at least 5 groups" in message) == (2, True)
    assert harness.compare("all.json", "snowblind.json", data="gt.json", resamples=0).regression is None


def test_the_gate_fails_even_when_nobody_reads_the_output():
    read, write = os.pipe()
    os.close(read)
    command = sys.executable, "-m", "harness", "compare", "all.json", "snowblind.json", *FILES, "--fail-on-regression"
    assert subprocess.run(command, stdout=write, check=False).returncode == 1
    os.close(write)


def test_a_file_takes_the_labels_and_rules_of_the_run_beside_it():
    Path("sheet.csv").write_text("file_name,height\n" + "".join(f"tile{n}.jpg,{n}\n" for n in range(60)))
    run_of("run", protocol="centre", metres_per_px=0.2, attributes="sheet.csv")
    Path("gt.json").unlink()
    forth, back = harness.compare("run", "snowblind.json"), harness.compare("snowblind.json", "run/run.json")
    assert (forth.protocol, forth.overall.lost, back.overall.gained) == ("centre", 20, 20)
    assert [one.where for one in back.slices] == [one.where for one in harness.score("run", resamples=0).slices]


def test_the_order_of_images_and_the_numbers_of_classes_do_not_matter():
    renumbered = [one | {"category_id": 7} for one in LABELS[::-1]]
    save("other.json", document(renumbered, IMAGES[::-1], {3: "boat", 7: "vehicle"}))
    comparison = harness.compare(run_of("a"), run_of("b", BOXES[1:], kind=1, data="other.json"))
    assert {one.box for one in comparison.lost} == {tuple(BOXES[0])}
    assert comparison.overall.lost == 60


@pytest.mark.parametrize(
    ("change", "message", "remedy"),
    [
        ({"protocol": "coco"}, "different protocols, box and coco. Pass --protocol", {"protocol": "box"}),
        ({"data": "moved.json"}, "different labels on tile0.jpg. Pass --data", {"data": "gt.json"}),
        ({"data": "half.json"}, "different test sets.*Pass --data", {"data": "half.json"}),
        ({"attributes": "sheet.csv"}, "disagree about the images' scene", {"attributes": "sheet.csv"}),
    ],
)
def test_runs_on_different_terms_are_refused_and_the_remedy_works(change, message, remedy):
    save("moved.json", document([label([1, 1, 40, 20], 0), *LABELS[1:]], IMAGES))
    save("half.json", document(LABELS[:90], IMAGES[:30]))
    Path("sheet.csv").write_text("file_name,scene\n" + "".join(f"tile{n}.jpg,s{n % 2}\n" for n in range(60)))
    runs = run_of("a"), run_of("b", **change)
    with pytest.raises(harness.InputError, match=message):
        harness.compare(*runs)
    assert harness.compare(*runs, **remedy).overall.interval == (0, 0)


def test_a_benchmarks_objects_are_sliced_and_its_splits_are_not_mixed():
    def perfect(split):
        data = find_benchmark("aerial").split(split)
        rows = zip(data.labels.boxes.tolist(), data.labels.image.tolist(), strict=True)
        return [prediction(box, 0.9, data.images.ids[row], data.class_ids[0]) for box, row in rows]

    mini = perfect("mini")
    comparison = harness.compare(save("a.json", mini), save("b.json", mini[::2]), benchmark="aerial", resamples=50)
    cars = comparison.slice(type="car")
    assert (cars.metric, cars.verdict, cars.delta) == ("recall", None, pytest.approx(-cars.lost / cars.labels))
    with pytest.raises(harness.InputError, match=r"different test sets, aerial@v1 mini .* aerial@v1 val"):
        harness.compare("a.json", save("val.json", perfect("val")), benchmark="aerial")
    with pytest.raises(harness.InputError, match="Pass --split mini to compare them on the part that they share"):
        harness.compare(save("test.json", perfect("test")), "b.json", benchmark="aerial")
    assert harness.compare("test.json", "b.json", split="mini", resamples=50).overall == comparison.overall


@pytest.mark.parametrize(
    ("arguments", "message"), [(("all.json", "gone.json"), "gone.json: no such"), (("all.json",) * 2, "Pass --data")]
)
def test_bad_input_is_explained(cli, arguments, message):
    status, out, error = cli("compare", *arguments)
    assert (status, out, message in error) == (2, "", True)


def test_payloads_are_compared_by_presence_f1_with_the_other_metrics_beside_it(cli):
    kinds = ["gun", None, "box", None] * 20
    labels = write_frames([frame(kind, weather="fog" if row < 40 else "clear") for row, kind in enumerate(kinds)])
    captions = [f"a drone with a {kind}" if kind else "no payload" for kind in kinds]
    a = write_rows([said(row, caption) for row, caption in enumerate(captions)], "a.json")
    b = write_rows([said(row, "no payload" if row < 40 else caption) for row, caption in enumerate(captions)], "b.json")
    comparison, second = harness.compare(a, b, data=labels), harness.score(b, data=labels).overall
    overall = comparison.overall
    assert (overall.metric, overall.delta, overall.lost) == ("presence_f1", pytest.approx(2 / 3 - 1), 20)
    assert {name: one.b for name, one in overall.metrics.items()} == {n: getattr(second, n) for n in overall.metrics}
    assert (comparison.lost[0].name, list(comparison.lost[0].box)) == ("gun", DRONE)
    clear = comparison.slice(weather="clear")
    assert clear.interval[0] < clear.delta == 0  # two models that agree on 20 drones may yet differ on others
    assert harness.compare(a, a, data=labels).overall.interval == (0, 0)
    status, out, _ = cli("compare", a, b, "--data", labels, "--fail-on-regression")
    assert (status, "unseen-gun F1" in out, max(map(len, out.splitlines())) <= 80) == (1, True, True)


def test_captions_beside_a_captioners_run_and_runs_on_other_tracks():
    labels = write_frames([frame("gun"), frame(None)] * 6, pictures=True)
    for track in ("end-to-end", "given-crop"):
        harness.evaluate(
            lambda _: "a drone with a gun", data=labels, track=track, out=track, quiet=True, task="payload"
        )
    file = write_rows([said(row, "no payload" if row % 2 else "a gun") for row in range(12)])
    comparison = harness.compare("given-crop", file)
    assert (comparison.track, comparison.overall.b, comparison.overall.false_alarms) == ("given-crop", 1, (6, 0))
    with pytest.raises(harness.InputError, match="different tracks"):
        harness.compare("end-to-end", "given-crop")
