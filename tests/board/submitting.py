"""Simulated entries on the shipped `mini` splits, submitted through the real command."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from harness.board.splits import split_labels
from harness.board.submitting import submit
from harness.data.files import files_sha256
from harness.data.records import Detections

CARD = {
    "authors": ["Ada"],
    "licence": "MIT",
    "training_data": "Footage.",
    "trained_on_renders": False,
    "trained_on_guns": False,
}
OPTIONS = "--author Ada --github ada --licence MIT --training-data Footage --trained-on-renders no --trained-on-guns no"
BRIGHT_SPOTS = """
import numpy as np

def detect(image):
    spots = np.argsort(image[::16, ::16, 0], axis=None)[-5:]
    rows, columns = np.unravel_index(spots, image[::16, ::16, 0].shape)
    return [[x - 9, y - 9, x + 9, y + 9, image[y, x, 0] / 255, "vehicle"] for x, y in zip(16 * columns, 16 * rows)]
"""


def aerial(split="mini"):
    return split_labels("aerial@v1", split)


def simulated(seed, split="mini", recall=0.8, alarms=2, alarm_score=0.6):
    data, rng = aerial(split), np.random.default_rng(seed)
    found = data.labels.take(rng.random(len(data.labels)) < recall)
    count = alarms * len(data.images)
    stray = np.column_stack([rng.uniform(0, 350, (count, 2)), rng.uniform(14, 36, (count, 2))])
    return Detections(
        np.append(found.image, np.arange(count) % len(data.images)),
        np.zeros(len(found) + count, np.int64),
        np.vstack([found.boxes + rng.normal(0, 1, (len(found), 4)) * [1, 1, 0, 0], stray]),
        np.append(rng.uniform(0.3, 1, len(found)), rng.uniform(0, alarm_score, count)),
    )


def results_file(path, detections, data=None):
    data = data or aerial()
    columns = (detections.image, detections.category, detections.boxes, detections.scores)
    rows = [
        {"image_id": data.images.ids[image], "category_id": data.class_ids[category], "bbox": box, "score": score}
        for image, category, box, score in zip(*(column.tolist() for column in columns), strict=True)
    ]
    Path(path).write_text(json.dumps(rows))
    return Path(path)


def entered(name, detections, github="ada", root="submissions", **card):
    """The folder and the finding of a new entry."""
    file = results_file(f"{github}-results.json", detections)
    try:
        return submit(file, CARD | {"name": name} | card, github=github, submissions=root, overwrite=True)
    finally:
        file.unlink()


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def repack(folder, change=lambda table: table, **options):
    """Write the predictions again as a stranger might, with a checksum that fits."""
    path = folder / "predictions.parquet"
    table = pq.read_table(path)
    changed = change(table).replace_schema_metadata(table.schema.metadata)
    plain = {"use_dictionary": False, "compression": "zstd", "data_page_version": "1.0", "row_group_size": 1 << 26}
    pq.write_table(changed, path, **plain | options)
    reseal(folder)


def reseal(folder):
    edit_json(folder / "run.json", files={"predictions.parquet": files_sha256([folder / "predictions.parquet"])})


def git(*arguments):
    return subprocess.run(["git", *map(str, arguments)], check=True, capture_output=True, text=True).stdout.strip()


def as_new_user(monkeypatch, home):
    """No setting of the machine's git may reach a test."""
    (home / "gitconfig").write_text("[user]\nname = Ada Example\nemail = ada@example.org\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
