"""Sets to import, made of tiles of `mini`."""

import json
import shutil
import zipfile

import numpy as np
import pandas as pd
from PIL import Image

from harness.data.catalogue import find_benchmark

LABELS = "annotations_coco/matched_gemini-2.5-flash-lite_vikhyatk+moondream2_car_square_bboxes.json"
VERIFIED = "metadata/attributes_filtered/gemini-2.5-flash.json"


def tiles(count):
    data = find_benchmark("aerial").split("mini")
    return data.take(np.arange(count))


def authors_folder(folder, count=6):
    """The first image has no verified season. What was asked for never came true, and the tables' orders differ."""
    data, scale = tiles(count), 1024 / 384
    names = [f"{row % 2:02}_{row:05}.png" for row in range(count)]
    for part in ("images", "annotations_coco", "metadata/attributes_filtered"):
        (folder / part).mkdir(parents=True)
    for row, name in enumerate(names):
        large = Image.open(data.image_path(row)).resize((1024, 1024), Image.Resampling.BICUBIC)
        large.save(folder / "images" / name, compress_level=0)
    labels, annotations = data.labels.take(~data.labels.ignored), []
    for image, (x, y, width, height) in zip(labels.image.tolist(), (labels.boxes * scale).tolist(), strict=True):
        side = 1.1 * max(width, height)
        square = [x + (width - side) / 2, y + (height - side) / 2, side, side]
        annotations.append({"id": len(annotations), "image_id": image, "category_id": 0, "bbox": square, "iscrowd": 0})
    images = [{"id": row, "file_name": name, "width": 1024, "height": 1024} for row, name in enumerate(names)]
    document = {"images": images, "annotations": annotations, "categories": [{"id": 0, "name": "small"}]}
    (folder / LABELS).write_text(json.dumps(document))
    verified = pd.DataFrame({"image_file_name": names})
    for factor in ("scene", "season", "weather"):
        verified[f"gen:{factor}"] = "a free answer"
        verified[f"gen:{factor}_adjusted"] = data.images.attributes[factor].to_list()
    verified.loc[0, "gen:season_adjusted"] = "N/A"
    verified[::-1].to_json(folder / VERIFIED)
    asked = {"attribute:scene_type": "lunar", "attribute:season": "monsoon", "attribute:weather": "hail"}
    edited = [name.startswith("01") for name in names]
    pd.DataFrame({"image_file_name": names, "is_edited": edited} | asked).to_json(
        folder / "metadata/attributes_input.json"
    )
    return folder


def coco_folder(folder, files=("a.jpg", "b.jpg"), **extras):
    data = tiles(len(files))
    for row, file in enumerate(files):
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(data.image_path(row), folder / file)
    rows = enumerate(zip(data.labels.image.tolist(), data.labels.boxes.tolist(), strict=True))
    document = {
        "images": [{"id": row, "file_name": file, "license": 4} for row, file in enumerate(files)],
        "annotations": [{"id": key, "image_id": image, "category_id": 1, "bbox": box} for key, (image, box) in rows],
        "categories": [{"id": 1, "name": "vehicle"}],
    }
    (folder / "labels.json").write_text(json.dumps(document | extras))
    return folder


def zipped(folder, path, inside=""):
    with zipfile.ZipFile(path, "w") as archive:
        for file in sorted(folder.rglob("*")):
            archive.write(file, inside + file.relative_to(folder).as_posix())
    return path


def edit(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))
