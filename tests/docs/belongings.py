"""What the reader of a page is taken to have. Each function writes some of it into the working folder."""

import gzip
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import tomli_w
from msgspec.structs import replace
from PIL import Image

import harness
from harness.board.submitting import submit
from harness.data.benchmark import Benchmark
from harness.data.catalogue import find_benchmark
from harness.synthesis.review.proposals import Picture, Proposal, Proposals
from tests import cases
from tests.board.submitting import CARD, entered, git, results_file, simulated
from tests.data.rasters.support import write_scene
from tests.docs.pages import PROJECT
from tests.study.support import write_set
from tests.synthesis.importing.samples import authors_folder, zipped

WEIGHTS = PROJECT / "harness/models/weights/aerial-reference.onnx"


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def mini(name="aerial"):
    """Its labels as a COCO document, and its images' folder."""
    benchmark = find_benchmark(name)
    return json.loads(gzip.decompress(benchmark.labels_file("mini").read_bytes())), benchmark.folder / "images"


def boxes_by_image(name="aerial"):
    document, _ = mini(name)
    labels = [label for label in document["annotations"] if not label.get("iscrowd")]
    return [(image, [one for one in labels if one["image_id"] == image["id"]]) for image in document["images"]]


def coco(folder="."):
    """`labels.json`, `images` and `attributes.csv`."""
    document, images = mini()
    shutil.copytree(images, Path(folder, "images"), ignore=_all_but(document))
    write(Path(folder, "labels.json"), json.dumps(document))
    sheet = pd.DataFrame(document["images"])[["file_name", "scene", "weather"]]
    sheet.to_csv(Path(folder, "attributes.csv"), index=False)


def _all_but(document):
    return lambda _, files: set(files) - {image["file_name"] for image in document["images"]}


def yolo_rows(folder, name="aerial", score=""):
    classes = [category["id"] for category in mini(name)[0]["categories"]]
    for image, labels in boxes_by_image(name):
        rows = []
        for label in labels:
            x, y, width, height = np.array(label["bbox"]) / ([image["width"], image["height"]] * 2)
            rows.append(
                f"{classes.index(label['category_id'])} {x + width / 2} {y + height / 2} {width} {height} {score}"
            )
        write(Path(folder, image["file_name"]).with_suffix(".txt"), "\n".join(rows))


def yolo(folder, name):
    document, images = mini(name)
    shutil.copytree(images, Path(folder, "images"), ignore=_all_but(document), dirs_exist_ok=True)
    yolo_rows(Path(folder, "labels"), name)
    write(Path(folder, "data.yaml"), f"val: images\nnames: {[one['name'] for one in document['categories']]}\n")


def onnx():
    shutil.copy(WEIGHTS, "model.onnx")


def results(*files):
    for seed, file in enumerate(files):
        results_file(file, simulated(seed))


def runs(first, *copies, **options):
    harness.evaluate(WEIGHTS, out=Path("runs", first), report=False, quiet=True, **options)
    for name in copies:
        shutil.copytree(Path("runs", first), Path("runs", name))


def runs_to_compare():
    runs("old", "new")
    runs("val", data="val.json")


def candidates():
    runs("shipped", "candidate")
    results("old.json")
    labels = [label for _, labels in boxes_by_image() for label in labels]
    cases.save("new.json", [cases.prediction(one["bbox"], 0.9, one["image_id"], one["category_id"]) for one in labels])


def things_to_submit():
    runs("mine")
    results("results.json")
    study_of_files("my-study")


def entry_to_audit():
    runs("mine", split="test")
    submit("runs/mine", CARD | {"name": "Model"}, github="ada")


def drones():
    yolo("drones", "payload")


def photographs():
    coco("real")


def untagged():
    coco()
    Path("attributes.csv").unlink()


def study_file():
    Path("docs").mkdir()
    shutil.copy(PROJECT / "docs/narrow-diet.toml", "docs")


def fine_tuned():
    """In place of `harness train --out runs/mine`."""
    coco("val")
    Path("runs/mine").mkdir(parents=True)
    shutil.copy(WEIGHTS, "runs/mine/model.onnx")


def proposals():
    box = Proposal.of("1.jpg", "car", (12, 8, 40, 16), ["model"])
    Proposals(classes=["car"], annotators=["model"], images=[Picture("1.jpg", 64, 64)], boxes=[box]).save(
        Path("FOLDER")
    )


def clone():
    git("init", "-b", "main")
    write("submissions/README.md", "")
    git("add", "submissions")
    git("commit", "-m", "Start")


def captions():
    images = mini("payload")[0]["images"]
    rows = [{"file_name": image["file_name"], "caption": "a drone carrying a box"} for image in images]
    pd.DataFrame(rows).to_csv("captions.csv", index=False)
    drones = [one["id"] for one in mini("payload")[0]["categories"] if one["name"] == "drone"]
    boxed = [
        row | {"bbox": label["bbox"]}
        for row, (_, labels) in zip(rows, boxes_by_image("payload"), strict=True)
        for label in labels
        if label["category_id"] in drones
    ]
    cases.save("captions.json", boxed)


def study_sets():
    """`train.json`, `pool.json`, `val.json` and `test.json`, which share no image."""
    for seed, name in enumerate(("train", "pool", "val", "test")):
        document = json.loads(write_set(name, seed, rural=10, urban=10).read_text())
        for image in document["images"]:
            image["file_name"] = f"{name}/{image['file_name']}"
        cases.save(f"{name}.json", document)


def study_of_files(folder):
    Path(folder).mkdir()
    arms = [{"arm": "base"}] + [{"arm": arm, "seed": 0, "images": 5, "steps": 5} for arm in ("targeted", "random")]
    for seed, arm in enumerate(arms):
        arm["predictions"] = results_file(Path(folder, f"{arm['arm']}.json"), simulated(seed)).name
    study = {"format_version": 1, "name": "My study", "targets": ["scene=dense"], "run": arms}
    write(Path(folder, "arms.toml"), tomli_w.dumps(study | {"test": {"benchmark": "aerial", "split": "mini"}}))


def fresh_seed():
    """In place of `harness data build --seed 7 --out fresh`."""
    benchmark = find_benchmark("aerial")
    shutil.copytree(benchmark.folder, "fresh")
    manifest = benchmark.manifest
    Benchmark(
        Path("fresh"), replace(manifest, version="v1+seed7", generator=replace(manifest.generator, seed=7))
    ).save()


def entry():
    entered("Simulated", simulated(9), github="zoe")


def other_formats():
    """A survey in YOLO's format and as a table, DOTA's labels, and predictions for each."""
    coco("survey")
    Path("survey/labels.json").unlink()
    yolo("survey", "aerial")
    yolo_rows("labels")
    write("labels/classes.txt", "vehicle\n")
    yolo_rows("runs/detect/val/labels", score=0.9)
    rows = []
    for image, labels in boxes_by_image():
        corners = [(x, y, x + width, y + height) for x, y, width, height in (label["bbox"] for label in labels)]
        lines = [f"{x1} {y1} {x2} {y1} {x2} {y2} {x1} {y2} small-vehicle 0" for x1, y1, x2, y2 in corners]
        write(Path("DOTA/val/labelTxt", image["file_name"]).with_suffix(".txt"), "\n".join(lines))
        rows += [(image["file_name"], "vehicle", *box) for box in corners]
    write("dota.yaml", "names: [small-vehicle]\n")
    found = [cases.prediction((x1, y1, x2 - x1, y2 - y1), 0.9, file, 0) for file, _, x1, y1, x2, y2 in rows]
    cases.save("predictions.json", found)
    table = pd.DataFrame(rows, columns=["file_name", "class", "xmin", "ymin", "xmax", "ymax"])
    table.to_csv("survey/boxes.csv", index=False)
    table.assign(score=0.9).to_parquet("found.parquet")


def archives():
    shutil.copy("attributes.csv", "sheet.csv")
    coco("export/val")
    coco("export/train")
    zipped(Path("export"), "export.zip")
    zipped(authors_folder(Path("authors"), count=2), "Synthetic_Diagnostic.zip")


def raster():
    image, labels = boxes_by_image()[0]
    write_scene(np.array(Image.open(mini()[1] / image["file_name"])), [label["bbox"] for label in labels])
    Path("data").rename("survey")
