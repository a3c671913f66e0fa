import json
import shutil
from pathlib import Path

import pytest

import harness
from harness.api.importing import import_benchmark
from harness.data.catalogue import find_benchmark
from harness.data.export import export_splits
from harness.data.images import read_image
from harness.errors import InputError
from tests.data.formats import sets
from tests.data.formats.test_labels import LAYOUTS, LINZ
from tests.data.rasters.support import write_scene
from tests.synthesis.importing.samples import coco_folder, edit, tiles, zipped

QUICK = {"resamples": 0, "report": False, "quiet": True}


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def test_a_benchmark_scores_as_its_source_does_and_needs_no_split_in_any_command(cli):
    coco_folder(Path("set"), ["day/1.jpg", "night/1.jpg", "day_1.jpg"])
    Path("sheet.csv").write_text("file_name,light,group\nday/1.jpg,sun,x\nnight/1.jpg,moon,x\nday_1.jpg,sun,y\n")
    options = ("--attributes", "sheet.csv", "--protocol", "center", "--metres-per-px", 0.1)
    status, out, notes = cli("data", "import", "set", "--out", "my set", *options)
    assert status == 0 and "my-set@v1: 3 images" in out and "2 images got a new name" in notes
    assert json.loads(Path("my set/source/original-file-names.json").read_text())["day_1-2.jpg"] == "day/1.jpg"
    evaluate = ("eval", "--model", "reference", "--resamples", 20, "--json")
    direct = json.loads(cli(*evaluate, "--data", "set", *options)[1])
    shutil.rmtree("set")
    imported = json.loads(cli(*evaluate, "--benchmark", "my set", "--out", "run")[1])
    assert all(imported[key] == direct[key] for key in ("protocol", "overall", "slices")) and direct["slices"]

    for command in (
        ("data", "preview", "my set", "--out", "sheet.png"),
        ("data", "export", "my set", "--out", "exported"),
        ("compare", "run", "run", "--benchmark", "my set", "--resamples", 20),
        ("score", "run", "--report", "again.html", "--resamples", 0),
    ):
        assert cli(*command)[0] == 0, command
    assert len(list(Path("exported/images/test").iterdir())) == 3
    assert (
        Path("again.html").read_text().count("data:image/")
        == Path("run/report.html").read_text().count("data:image/")
        > 1
    )


@pytest.mark.parametrize("inside", ["", "wrapper/"])
def test_a_zip_of_a_yolo_set_imports_the_split_that_is_named(inside):
    export_splits({"train": tiles(3), "val": tiles(2)}, "yolo", Path("set"))
    zipped(Path("set"), "set.zip", inside)
    shutil.rmtree("set")
    assert import_benchmark("set.zip", "val").manifest.splits["test"].images == 2
    assert import_benchmark("set.zip", "train", split="train").manifest.splits["test"].images == 3


def test_one_of_several_label_files_is_named_by_its_path_in_the_zip():
    export_splits({"a": tiles(3), "b": tiles(2)}, "coco", Path("set"))
    zipped(Path("set"), "set.zip")
    with pytest.raises(InputError, match=r"^set.zip: .*instances_a.json.*--labels"):
        import_benchmark("set.zip", "out")
    with pytest.raises(InputError, match=r"is not in set.zip"):
        import_benchmark("set.zip", "out", labels=Path("set/annotations/instances_b.json").absolute())
    data = import_benchmark("set.zip", "out", labels="annotations/instances_b.json").split("test")
    assert len(data.images) == 2 and "scene" in data.images.attributes


def test_a_zip_of_labels_without_sizes_finds_its_images_and_sheet_inside():
    coco_folder(Path("set/pictures"), ["a.jpg"]).joinpath("labels.json").unlink()
    Path("set/labelTxt").mkdir()
    Path("set/labelTxt/a.txt").write_text("10 10 50 10 50 30 10 30 small-vehicle 0\n60 60 70 60 70 90 60 90 ship 1\n")
    Path("set/sheet.csv").write_text("file_name,scene\na.jpg,port\n")
    options = {"images": "pictures", "attributes": "sheet.csv", "ignore_difficult": True}
    data = import_benchmark(zipped(Path("set"), "set.zip"), "out", **options).split("test")
    assert (data.images.files, data.images.sizes.tolist()) == (["a.jpg"], [[384, 384]])
    assert [data.classes[row] for row in data.labels.category[data.labels.ignored]] == ["ship"]
    assert data.images.attributes["scene"].values == ("port",)


SOURCES = LAYOUTS | {
    "linz": {f"test/{LINZ}": sets.coco(objects={"shot0": [("car", [0, 30, 26.18, 42.36])]})}
    | sets.pictures("test/images"),
    "csv": sets.pictures("images")
    | {
        "labels.csv": "filename,class,xmin,ymin,xmax,ymax\n"
        + "".join(
            f"{image}.jpg,{name},{x},{y},{x + w},{y + h}\n"
            for image, own in sets.LABELS.items()
            for name, (x, y, w, h) in own
        )
    },
}


@pytest.mark.parametrize("layout", SOURCES)
def test_each_tools_zip_gives_the_labels_and_images_that_eval_reads(layout):
    folder = sets.write(SOURCES[layout])
    direct = sets.read(folder)
    imported = import_benchmark(zipped(folder, "set.zip"), "out").split("test")
    assert (imported.classes, imported.rules) == (direct.classes, direct.rules)
    assert imported.images.sizes.tolist() == [list(sets.SIZE)] * len(direct.images)
    assert list(sets.as_scene(imported).values()) == list(sets.as_scene(direct).values())
    assert all(imported.image_path(row).is_file() for row in range(len(imported.images)))


@pytest.mark.heavy
def test_a_zip_of_parquet_files_gives_up_its_images_and_leaves_none_in_the_cache(monkeypatch):
    import datasets

    monkeypatch.setenv("HARNESS_CACHE", "cache")
    image = {"bytes": tiles(1).image_path(0).read_bytes(), "path": "a.jpg"}
    rows = {"image": [image], "objects": [{"bbox": [[10.0, 10.0, 40.0, 20.0]], "category": ["car"]}]}
    Path("set/data").mkdir(parents=True)
    datasets.Dataset.from_dict(rows).cast_column("image", datasets.Image()).to_parquet("set/data/test-0.parquet")
    data = import_benchmark(zipped(Path("set"), "set.zip"), "out", label_box_format="xywh").split("test")
    assert data.image_path(0).read_bytes() == image["bytes"] and data.labels.boxes.tolist() == [[10, 10, 40, 20]]
    assert not list(Path("cache").rglob("*.jpg"))


@pytest.mark.heavy
def test_a_deep_geotiff_with_geojson_labels_stays_a_raster():
    tile = tiles(1)
    write_scene(read_image(tile.image_path(0)).astype("uint16") * 16, tile.labels.boxes[~tile.labels.ignored])
    benchmark = import_benchmark("data", "out", protocol="centre")
    assert list(benchmark.split("test").rasters) == ["ortho.tif"]
    direct = harness.evaluate("reference", data="data", protocol="centre", **QUICK)
    assert harness.evaluate("reference", benchmark="out", **QUICK).overall == direct.overall
    assert direct.overall.ap50 > 0.3


def test_drones_with_payloads_make_a_payload_benchmark():
    frames = find_benchmark("payload").split("mini").take([0, 1, 2, 3])
    export_splits({"val": frames}, "coco", Path("set"))
    benchmark = import_benchmark("set", "out")
    assert harness.evaluate("reference", benchmark=benchmark.folder, **QUICK).task == "payload"


def test_the_makers_keep_their_credit_and_their_text_stays_text():
    folder = coco_folder(Path("set"), info={"contributor": "Ada"}, licenses=[{"id": 4, "name": "CC BY 4.0"}])
    (folder / "LICENSE").write_text("terms")
    (folder / "README.md").write_text("theirs")
    import_benchmark(zipped(folder, "set.zip"), "out", credit="Bo <img src='x'> ![a](b)")
    terms, card = json.loads(Path("out/source/coco-credit.json").read_text()), Path("out/README.md").read_text()
    assert (terms["info"], terms["images"][0]) == ({"contributor": "Ada"}, {"file_name": "a.jpg", "license": 4})
    assert Path("out/source/README.md").read_text() == "theirs"
    assert "(source/LICENSE)" in card and r"Bo \<img src='x'\> !\[a\](b)" in card and "cache" not in card


@pytest.mark.parametrize("file", ["../../../private/a.jpg", "{here}/private/a.jpg"])
def test_labels_in_a_zip_cannot_name_files_of_this_computer(file, tmp_path):
    coco_folder(Path("private"))
    folder = coco_folder(Path("set"))
    edit(folder / "labels.json", lambda labels: labels["images"][0].update(file_name=file.format(here=tmp_path)))
    with pytest.raises(InputError, match=r"set.zip: the image .* lies outside"):
        import_benchmark(zipped(folder, "set.zip"), "out")
    assert not Path("out").exists()


def test_an_import_destroys_nothing(cli):
    coco_folder(Path("set"))
    coco_folder(Path("other"), ["c.jpg"])
    coco_folder(Path("broken")).joinpath("b.jpg").write_text("not an image")
    coco_folder(Path("short")).joinpath("b.jpg").write_bytes(Path("set/b.jpg").read_bytes()[:-2000])
    assert cli("data", "import", "set", "--out", "out")[0] == 0
    before = contents(".")
    assert cli("data", "import", "set", "--out", "out")[0] == 0
    for source, out, message in (
        ("other", "out", "frozen and differs"),
        ("set", "set", "not an empty folder"),
        ("set", "set/a.jpg", "not an empty folder"),
        ("broken", "new", "b.jpg: cannot be read"),
        ("short", "new", "b.jpg: cannot be read (image file is truncated"),
        ("nothing.zip", "new", "nothing.zip: no such file"),
        ("set", "aerial", "comes with the harness"),
    ):
        status, _, error = cli("data", "import", source, "--out", out)
        assert status == 2 and message in error, error
    assert contents(".") == before
