"""Seeded submissions on the shipped benchmarks, from models that are made up but fail as real ones do."""

import os
from datetime import UTC, date, datetime, timedelta
from unittest.mock import patch

import msgspec
import numpy as np

from harness.board.card import CARD_FILE, Card
from harness.board.contents import PREDICTIONS_FILE
from harness.board.provenance import RUN_FILE, Provenance
from harness.board.site.build import build_site
from harness.board.splits import split_labels
from harness.board.submission import Submission
from harness.board.verification import Verification, records_folder, save_verification
from harness.data.catalogue import shipped_by_title
from harness.data.claims import Claim
from harness.data.drones import Drones
from harness.data.files import files_sha256
from harness.data.geometry import centres
from harness.data.payloads import KINDS, caption_for
from harness.data.records import Detections
from harness.runs.packed import write_packed
from harness.study.arms import ArmRun, Arms, ScoredOn

AERIAL, PAYLOAD = "aerial@v1", "payload@v1"
WEIGHTS = {"weights": "https://example.org/model.onnx", "weights_sha256": "ab" * 32, "model": "onnx:model.onnx"}
HOSTILE = "=1+1</script></title><img src=x onerror=alert(1)>\"'&{{7*7}};=2/../../x"
_START = datetime(2026, 1, 1, tzinfo=UTC)


def _has(attribute, value):
    return np.array(attribute.values)[attribute.codes] == value


def simulated_boxes(data, seed, skill, weak=None, alarms_an_image=3):
    """`skill` is how far hits score above false alarms. `weak` is an attribute and value where that halves."""
    rng, labels = np.random.default_rng(seed), data.labels.take(~data.labels.ignored)
    merit = skill - 1.5 * _has(labels.attributes["occlusion"], "heavy") + rng.normal(size=len(labels))
    if weak:
        merit -= skill / 2 * _has(data.images.attributes[weak[0]], weak[1])[labels.image]
    found = labels.take(merit > 0.5)
    strays = rng.integers(len(data.images), size=alarms_an_image * len(data.images))
    boxes = [found.boxes + rng.normal(0, 1.5, found.boxes.shape) * [1, 1, 0, 0]]
    boxes.append(np.hstack([rng.uniform(0, 350, (len(strays), 2)), rng.uniform(15, 40, (len(strays), 2))]))
    merits = np.concatenate([merit[merit > 0.5], rng.normal(size=len(strays))])
    image = np.concatenate([found.image, strays])
    return Detections(image, 0 * image, np.vstack(boxes), 1 / (1 + np.exp(2 - merits)))


def label_boxes(data):
    labels = data.labels.take(~data.labels.ignored)
    return Detections(labels.image, labels.category, labels.boxes, np.ones(len(labels)))


def simulated_claims(data, seed, skill, points=True):
    rng, drones = np.random.default_rng(seed), Drones.of(data)
    payload_at = dict(zip(drones.carrier.tolist(), centres(drones.payload_boxes), strict=True))
    frames = [() for _ in data.images.files]
    for row, (image, box) in enumerate(zip(drones.image, drones.boxes, strict=True)):
        sees = rng.random() < 1 - np.exp(-skill * box[2] / 40)
        kind = (KINDS[drones.kind[row]] if drones.loaded[row] else None) if sees else [None, "box"][rng.integers(2)]
        point = payload_at.get(row, box[:2]) + rng.normal(0, 3, (1, 2))
        moved = tuple(box + rng.normal(0, 0.8, 4) * [1, 1, 0, 0])
        frames[image] = (Claim(caption_for(kind), moved, 0.9, point if points else None),)
    return frames


def _folder(root, title, slug):
    folder = root.joinpath(*title.split("@"), slug)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _describe(folder, title, split, seed, card, **run):
    manifest = shipped_by_title()[title].manifest
    provenance = Provenance(
        format_version=1,
        submitted=_START + timedelta(hours=seed),
        harness_version="0",
        benchmark=title,
        split=split,
        labels_sha256=manifest.splits[split].labels_sha256,
        files={path.name: files_sha256([path]) for path in folder.iterdir() if path.name not in (CARD_FILE, RUN_FILE)},
        task=manifest.task,
        **run,
    )
    author, name = folder.name.split("__")
    stated = {"name": name, "authors": (author,), "licence": "MIT", "training_data": "Simulated"}
    stated |= {"format_version": 1, "trained_on_renders": False, "trained_on_guns": False}
    (folder / RUN_FILE).write_bytes(msgspec.json.encode(provenance))
    (folder / CARD_FILE).write_bytes(msgspec.toml.encode(Card(**stated | card)))
    return folder


def write_detector(root, slug, seed, skill=3.0, weak=None, split="mini", alarms_an_image=3, boxes=None, **card):
    folder, data = _folder(root, AERIAL, slug), split_labels(AERIAL, split)
    write_packed(folder / PREDICTIONS_FILE, data, boxes or simulated_boxes(data, seed, skill, weak, alarms_an_image))
    return _describe(folder, AERIAL, split, seed, card, origin="file")


def write_captioner(root, slug, seed, skill=1.0, track="end-to-end", split="mini", points=True, **card):
    folder, data = _folder(root, PAYLOAD, slug), split_labels(PAYLOAD, split)
    nothing = Detections(np.empty(0, int), np.empty(0, int), np.empty((0, 4)), np.empty(0))
    write_packed(folder / PREDICTIONS_FILE, data, nothing, simulated_claims(data, seed, skill, points))
    return _describe(folder, PAYLOAD, split, seed, card, origin="file", track=track, threshold=0.25)


def write_study(root, slug, split="mini", **card):
    """Only the targeted arm loses its weakness in cities."""
    folder, data, runs = _folder(root, AERIAL, slug), split_labels(AERIAL, split), []
    for number, (arm, seed) in enumerate((arm, seed) for arm in ("targeted", "random") for seed in (0, 1)):
        name, weak = f"{arm}-{seed}.boxes.parquet", ("scene", "urban") if arm == "random" else None
        write_packed(folder / name, data, simulated_boxes(data, 900 + number, 3.0, weak))
        runs.append(ArmRun(arm=arm, seed=seed, predictions=name, images=100, steps=50))
    test = ScoredOn(benchmark=AERIAL, split=split)
    Arms(format_version=1, name="cities", targets=("scene=urban",), test=test, runs=tuple(runs)).save(folder)
    return _describe(folder, AERIAL, split, 0, card, origin="study")


def record_reproduction(root, folder, maintainer="Ada"):
    submission = Submission.open(folder)
    fields = {"digest": submission.digest, "maintainer": maintainer, "date": date(2026, 2, 1), "method": "fresh-seed"}
    save_verification(submission, records_folder(root), Verification(format_version=1, **fields))


def write_field(root):
    """One entry of each sort on `mini`, and one whose every text is hostile."""
    leader = write_detector(root, "ada__leader", 1, 4.0, ("weather", "snowy"), parameters=3_200_000, **WEIGHTS)
    record_reproduction(root, leader, maintainer=HOSTILE)
    write_detector(root, "bo__all-weather", 2, 2.6, name="Émile", licence="Apache-2.0", parameters=41_000, **WEIGHTS)
    write_detector(root, "cy__straggler", 3, 1.5)
    write_detector(root, "ada__rendered", 4, 4.0, trained_on_renders=True)
    write_detector(root, "eve__labels", 5, boxes=label_boxes(split_labels(AERIAL, "mini")))
    texts = {"name": HOSTILE, "description": HOSTILE, "training_data": HOSTILE, "model": HOSTILE}
    link = "https://example.org/'onmouseover='alert(1)"
    write_detector(root, "eve__hostile", 6, 1.0, authors=(" @SUM(1)", "x" * 80), links=(link,), **texts)
    write_captioner(root, "ada__sharp", 1, 2.0)
    write_captioner(root, "bo__blunt", 2, 0.3, points=False)
    write_captioner(root, "bo__cropped", 3, track="given-crop")
    write_captioner(root, "cy__armed", 4, trained_on_guns=True)
    write_study(root, "ada__cities", name=HOSTILE)


def built_field(folder):
    """The standings of `write_field`, whose site is then in `folder / "site"`."""
    write_field(folder / "submissions")
    with patch.dict(os.environ, HARNESS_CACHE=str(folder / "cache")):
        return build_site(folder / "submissions", folder / "site", workers=1, quiet=True)
