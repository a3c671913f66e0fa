"""The committed `payload` benchmark, against the renderer that is supposed to have made it."""

from dataclasses import replace

import numpy as np
import pytest
import yaml

import harness
from harness.data.benchmark import missing_files
from harness.data.catalogue import find_benchmark, shipped
from harness.data.drones import Drones
from harness.data.images import read_image
from harness.data.payloads import CLASSES, KINDS
from harness.data.progress import Progress
from harness.synthesis.build import render_images
from harness.synthesis.labelling import drifted_files
from harness.synthesis.payload import PAYLOAD
from harness.synthesis.render.drones.models.payloads import shapes_of
from harness.synthesis.render.drones.staging import stage
from harness.synthesis.render.drones.taxonomy import WIDTH_BINS

QUIET = Progress(quiet=True)


@pytest.fixture(scope="module")
def payload():
    return find_benchmark("payload@v1")


def boxes_by_file(data):
    """Each image's labels but those of birds, by class."""
    found = {file: {} for file in data.images.files}
    for image, category, box in zip(data.labels.image, data.labels.category, data.labels.boxes.tolist(), strict=True):
        if CLASSES[category] != "bird":
            found[data.images.files[image]][CLASSES[category]] = box
    return found


@pytest.mark.parametrize("split", PAYLOAD.splits)
def test_the_labels_follow_the_design(payload, split):
    data, manifest = payload.split(split), payload.manifest
    assert (data.task, data.classes, manifest.splits[split].labels) == ("payload", CLASSES, len(data.labels))
    assert (manifest.rules, manifest.taxonomy) == (PAYLOAD.rules, PAYLOAD.taxonomy)
    columns = [attribute.to_list() for attribute in (data.images.groups, *data.images.attributes.values())]
    fields, boxes = dict(zip(data.images.files, zip(*columns, strict=True), strict=True)), boxes_by_file(data)
    designed = PAYLOAD.shots_of(split, manifest.generator.seed)
    assert Drones.of(data).stray_payloads == 0
    assert fields.keys() == {shot.file for _, shot in designed}
    for shoot, shot in designed:
        twin, own = shoot.shots[0].file, boxes[shot.file]
        assert (fields[shot.file], own.get("drone")) == (fields[twin], boxes[twin].get("drone"))
        assert own.keys() == {shoot.moment.width_bin and "drone", shot.load} - {None}
        if own:
            low, high = WIDTH_BINS[shoot.moment.width_bin]
            assert low <= own["drone"][2] < high
        else:
            assert fields[shot.file].count("none") >= 4


def test_val_has_no_gun_and_every_seen_kind_has_shapes_that_only_test_shows(payload):
    def shapes(split, kind):
        labels = payload.split(split).labels
        return set(labels.take(labels.category == CLASSES.index(kind)).attributes["shape"].values)

    for kind in KINDS:
        assert shapes("val", kind) <= set(shapes_of(kind, test_shapes=False)) < shapes("test", kind)
    assert not shapes("val", "gun")


@pytest.mark.parametrize("split", ["mini", "guns"])
def test_a_part_of_test_has_its_labels(payload, split):
    data, test = payload.split(split), payload.split("test")
    part = test.take(np.flatnonzero(np.isin(test.images.files, data.images.files)))
    assert part.images.ids == data.images.ids
    assert np.array_equal(part.labels.boxes, data.labels.boxes)
    assert np.array_equal(part.labels.category, data.labels.category)


def test_mini_is_shipped_whole_and_within_its_budget(payload):
    assert missing_files(payload.split("mini"), payload.folder / "images") == []
    assert sum(file.stat().st_size for file in (payload.folder / "images").iterdir()) <= 7_000_000


def test_the_labels_have_not_drifted_for_any_platform_or_kind(payload):
    mini = payload.split("mini")
    shots = [pair for pair in PAYLOAD.shots_of("mini", payload.manifest.generator.seed) if pair[1].load]
    drawn = {shot.file: PAYLOAD.annotations(shot, stage(shoot.moment).labels) for shoot, shot in shots}
    assert drifted_files(mini.take(np.flatnonzero(np.isin(mini.images.files, list(drawn)))), drawn) == []


def test_the_pixels_have_not_drifted_in_any_environment_or_weather(payload):
    mini = payload.split("mini")
    firsts = [
        np.unique(mini.images.attributes[name].codes, return_index=True)[1] for name in ("environment", "weather")
    ]
    sample = mini.take(np.union1d(*firsts))
    render_images(payload, sample, QUIET, workers=1)
    for row, file in enumerate(sample.images.files):
        again = read_image(payload.cache / "images" / file).astype(int)
        assert np.abs(again - read_image(sample.image_path(row))).mean() < 1, file


def test_a_frame_that_shows_another_kind_than_its_label_is_refused(payload):
    guns = payload.split("guns")
    frame = guns.take(guns.labels.image[guns.labels.category == CLASSES.index("gun")][:1])
    renamed = np.where(frame.labels.category == CLASSES.index("gun"), CLASSES.index("box"), frame.labels.category)
    with pytest.raises(harness.InputError, match=r"1 rendered frame, .* differ from the labels"):
        render_images(payload, replace(frame, labels=replace(frame.labels, category=renamed)), QUIET, workers=1)


def test_the_card_has_hub_metadata_and_the_manifests_counts(payload):
    card = (shipped("datasets_cards") / "payload.md").read_text(encoding="utf-8")
    metadata = yaml.safe_load(card.split("---\n")[1])
    assert metadata["license"] == "cc-by-4.0"
    assert {entry["split"] for entry in metadata["configs"][0]["data_files"]} == set(payload.manifest.splits)
    for name, split in payload.manifest.splits.items():
        assert f"| `{name}` | {split.images:,} | {split.labels:,} |" in card
