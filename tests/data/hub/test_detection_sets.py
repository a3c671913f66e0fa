"""Detection data sets through the real `datasets` client, from folders and from the loopback Hub."""

import io
import itertools
import json
import random
import re
from pathlib import Path
from urllib.parse import parse_qs

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from huggingface_hub import HfFileSystem
from PIL import Image

from harness import InputError
from harness.data.load import load_dataset
from tests.cases import prediction, save
from tests.data.formats.tables import BOXES, EXPECTED, SIZE, fields, labels_of
from tests.data.hub import samples
from tests.data.hub.server import Handler, Repo

pytestmark = pytest.mark.heavy

NAME, CLASSES = "team/cars", ["car", "small van", "boat"]
ADDRESS = f"hf://datasets/{NAME}"
_API = "/api/datasets/(?P<name>[^/]+/[^/]+)"


class Browsable(Handler):
    """Adds the listings by which `datasets` finds a repository's files."""

    ROUTES = (
        ("GET", f"{_API}/tree/(?P<revision>[^/]+)/?(?P<folder>.*)", "tree"),
        ("POST", f"{_API}/paths-info/(?P<revision>[^/]+)", "paths"),
        *Handler.ROUTES,
    )

    def entries(self, name, revision):
        files = self.repo(name).files(revision)
        folders = {str(folder) for path in files for folder in Path(path).parents[:-1]}
        return [{"type": "directory", "path": folder, "oid": "0" * 40} for folder in sorted(folders)] + [
            {"type": "file", "path": path, "oid": "0" * 40, "size": len(content)} for path, content in files.items()
        ]

    def tree(self, name, revision, folder):
        below = "recursive=true" in self.path.lower()
        inside = re.escape(f"{folder}/" if folder else "") + (".+" if below else "[^/]+")
        return 200, [one for one in self.entries(name, revision) if re.fullmatch(inside, one["path"])], {}

    def paths(self, name, revision):
        asked = parse_qs(self.body.decode())["paths"]
        return 200, [one for one in self.entries(name, revision) if one["path"] in asked], {}


@pytest.fixture(autouse=True)
def datasets(hub, tmp_path, monkeypatch):
    import datasets

    hub.RequestHandlerClass = Browsable
    settings = {
        "HF_ENDPOINT": hub.url,
        "HUB_DATASETS_URL": hub.url + "/datasets/{repo_id}/resolve/{revision}/{path}",
        "HF_HUB_OFFLINE": False,
        "HF_UPDATE_DOWNLOAD_COUNTS": False,
        "HF_DATASETS_CACHE": tmp_path / "hf/datasets",
        "DOWNLOADED_DATASETS_PATH": tmp_path / "hf/datasets/downloads",
    }
    for name, value in settings.items():
        monkeypatch.setattr(datasets.config, name, value)
    HfFileSystem.clear_instance_cache()
    return datasets


def picture(name):
    content = io.BytesIO()
    Image.new("L", SIZE, ord(name[0])).save(content, "JPEG")
    return content.getvalue()


def rows(layout="xywh", category="id"):
    """a.jpg and b.jpg have boxes, and c.jpg has none."""
    for number, file in enumerate(["a.jpg", "b.jpg", "c.jpg"]):
        boxes = [fields(*box) for box in BOXES if box[0] == file]
        bbox = [box.get(layout) or [box[key] for key in layout.split()] for box in boxes]
        yield {
            "image_id": 10 + number,
            "image": {"bytes": picture(file), "path": file},
            "scene": number % 2,
            "objects": {"bbox": bbox, "category": [box[category] for box in boxes]},
        }


def as_dicts(row):
    return row | {
        "objects": [dict(zip(row["objects"], one, strict=True)) for one in zip(*row["objects"].values(), strict=True)]
    }


def built(datasets, entries, shape="lists"):
    kinds = {"bbox": datasets.List(datasets.Value("float64")), "category": datasets.ClassLabel(names=CLASSES)}
    lists = {name: datasets.List(kind) for name, kind in kinds.items()}
    features = {
        "image_id": datasets.Value("int64"),
        "image": datasets.Image(),
        "scene": datasets.ClassLabel(names=["urban", "forest"]),
    }
    features |= {"lists": {"objects": lists}, "dicts": {"objects": datasets.List(kinds)}, "columns": lists}[shape]
    reshape = {"lists": dict, "dicts": as_dicts, "columns": lambda row: row.pop("objects") | row}[shape]
    return datasets.Dataset.from_list([reshape(row) for row in entries], datasets.Features(features))


def shard(datasets, entries=None, shape="lists"):
    content = io.BytesIO()
    built(datasets, entries or rows(), shape).to_parquet(content)
    return content.getvalue()


def folder(files):
    for name, content in files.items():
        Path("set", name).parent.mkdir(parents=True, exist_ok=True)
        Path("set", name).write_bytes(content)
    return "set"


def bare(entries):
    """A shard without the checks that `datasets` makes when it writes one."""
    content, features = io.BytesIO(), json.dumps({"info": {"features": {"image": {"_type": "Image"}}}})
    pq.write_table(pa.Table.from_pylist(list(entries)).replace_schema_metadata({"huggingface": features}), content)
    return folder({"data/test-0.parquet": content.getvalue()})


def image_folder():
    lines = [{"file_name": row["image"]["path"], "objects": row["objects"]} for row in rows(category="class")]
    return {"test/metadata.jsonl": "\n".join(map(json.dumps, lines)).encode()} | {
        f"test/{line['file_name']}": picture(line["file_name"]) for line in lines
    }


def publish(hub, files):
    return hub.repos.setdefault(NAME, Repo()).commit(files)


@pytest.mark.parametrize("shape", ["lists", "dicts", "columns"])
def test_every_shape_of_objects_gives_the_same_labels(datasets, shape):
    data = load_dataset(folder({"data/test-0.parquet": shard(datasets, shape=shape)}))
    assert (labels_of(data), data.classes, data.images.ids) == (EXPECTED, tuple(CLASSES), [10, 11, 12])
    assert {name: one.to_list() for name, one in data.images.attributes.items()} == {
        "scene": ["urban", "forest", "urban"]
    }
    assert (data.images.sizes.tolist(), data.image_path(2).read_bytes()) == ([[*SIZE]] * 3, picture("c"))


@pytest.mark.parametrize(("layout", "name"), [("xyxy", "xyxy"), ("cx/ cy/ w/ h/", "cxcywhn"), ("x/ y/ X/ Y/", "xyxyn")])
def test_the_layout_that_fits_is_used_and_named(layout, name):
    data = load_dataset(bare(rows(layout, "class")))
    assert (labels_of(data), f"read as {name}" in data.notes[-1]) == (EXPECTED, True)


def test_areas_settle_a_layout_that_is_otherwise_refused():
    row = next(rows()) | {"objects": {"bbox": [[10, 20, 30, 40]], "category": ["car"]}}
    with pytest.raises(InputError, match=r"could be xywh .* or xyxy .*--label-box-format"):
        load_dataset(bare([row]))
    row["objects"]["area"] = [400]
    assert labels_of(load_dataset(bare([row]))) == [("a.jpg", "car", [10, 20, 20, 20])]


def test_a_local_image_folder_is_read_in_place(tmp_path):
    data = load_dataset(folder(image_folder()))
    assert (labels_of(data), data.image_root) == (EXPECTED, tmp_path / "set/test")


def test_a_saved_data_set_and_one_shard(datasets):
    datasets.DatasetDict(train=built(datasets, [next(rows())]), validation=built(datasets, rows())).save_to_disk(
        "saved"
    )
    Path("one.parquet").write_bytes(shard(datasets))
    assert labels_of(load_dataset("saved")) == labels_of(load_dataset("one.parquet")) == EXPECTED


@pytest.mark.parametrize("name", ["../a.jpg", "/a.jpg", "b.jpg", None])
def test_images_stay_in_the_cache_whatever_they_are_called(name, tmp_path):
    entries = list(rows(category="class"))
    entries[0]["image"]["path"] = name
    data = load_dataset(bare(entries))
    assert data.image_path(0).resolve().parent == data.image_root.resolve()
    assert (data.image_path(0).read_bytes(), data.image_root.is_relative_to(tmp_path / "cache")) == (picture("a"), True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"image": {"bytes": None, "path": "../outside.jpg"}},
            "row 0: its image '../outside.jpg' is not in the data set",
        ),
        ({"image": {"bytes": b"text", "path": "a.jpg"}}, "row 0: its image cannot be stored"),
        ({"objects": {"bbox": [[1, 2, 3, 4]], "category": []}}, "row 0 of test: has 1 boxes but 0 of category"),
        ({"objects": {"bbox": [[1, 2, 3]], "category": [0]}}, "row 0 of test: the bbox has 3 numbers"),
    ],
)
def test_a_bad_row_is_refused_by_its_number(change, message):
    Path("outside.jpg").write_bytes(picture("o"))
    first, *others = rows()
    with pytest.raises(InputError, match=re.escape(message)):
        load_dataset(bare([first | change, *others]))


def test_a_data_set_of_another_task_is_refused():
    with pytest.raises(InputError, match=r"none of its columns \(label\) holds boxes"):
        load_dataset(bare({"image": row["image"], "label": 1} for row in rows()))


def test_only_the_wanted_split_is_fetched_and_only_once(hub, datasets):
    publish(
        hub, {"data/train-0.parquet": shard(datasets, [next(rows())]), "data/validation-0.parquet": shard(datasets)}
    )
    data = load_dataset(ADDRESS)
    assert (labels_of(data), data.name) == (EXPECTED, f"{NAME} validation")
    assert {path for path, part in hub.downloads if not part} == {"data/validation-0.parquet"}
    hub.calls.clear()
    assert (load_dataset(ADDRESS).image_root, hub.calls) == (data.image_root, ["info"])
    assert len(load_dataset(ADDRESS, split="train").images) == 1
    with pytest.raises(InputError, match=r"has no test split \(it has: train, validation\).*--split"):
        load_dataset(ADDRESS, split="test")


def test_a_revision_is_kept_apart_and_the_last_one_serves_without_the_hub(hub, datasets):
    first = publish(hub, {"data/test-0.parquet": shard(datasets, [next(rows())])})
    assert len(load_dataset(ADDRESS).images) == 1
    publish(hub, {"data/test-0.parquet": shard(datasets)})
    assert [len(load_dataset(address).images) for address in (ADDRESS, f"{ADDRESS}@{first}")] == [3, 1]
    hub.statuses["info"] = 503
    data = load_dataset(ADDRESS)
    assert (len(data.images), any("gave no answer" in note for note in data.notes)) == (3, True)


def test_an_image_folder_on_the_hub(hub):
    publish(hub, image_folder())
    data = load_dataset(ADDRESS)
    assert (labels_of(data), data.image_path(1).read_bytes()) == (EXPECTED, picture("b"))


def test_subsets_are_chosen_with_the_split(hub, datasets):
    configs = [
        {"config_name": name, "data_files": [{"split": "test", "path": f"{name}/*"}]} for name in ("day", "night")
    ]
    card = f"---\n{json.dumps({'configs': configs})}\n---\n".encode()
    publish(
        hub, {"README.md": card, "day/0.parquet": shard(datasets, [next(rows())]), "night/0.parquet": shard(datasets)}
    )
    with pytest.raises(InputError, match=r"has the subsets \['day', 'night'\]. Pass --split SUBSET/SPLIT"):
        load_dataset(ADDRESS)
    assert labels_of(load_dataset(ADDRESS, split="night/test")) == EXPECTED


def test_a_loading_script_is_not_run(hub):
    publish(hub, {"cars.py": b"open('ran', 'w')"})
    with pytest.raises(InputError, match="is loaded by a script"):
        load_dataset(ADDRESS)
    assert not Path("ran").exists()


def test_an_unknown_repository_or_revision_is_named(hub):
    with pytest.raises(InputError, match="no such data set"):
        load_dataset(ADDRESS)
    publish(hub, {})
    with pytest.raises(InputError, match="no such revision"):
        load_dataset(f"{ADDRESS}@v9")


def test_the_command_scores_against_a_hub_data_set(hub, datasets, cli):
    publish(hub, {"data/test-0.parquet": shard(datasets)})
    found = [prediction(box[2:6], box[6], 10 + (box[0] == "b.jpg"), fields(*box)["id"]) for box in BOXES]
    status, out, _ = cli("score", save("found.json", found), "--data", ADDRESS, "--resamples", 0, "--json")
    assert (status, json.loads(out)["overall"]["ap50"]) == (0, 1)


def test_a_pushed_benchmark_is_such_a_data_set(tiny, published):
    ours = tiny.split(split := next(iter(tiny.manifest.splits)))
    data = load_dataset(f"hf://datasets/{samples.REPO}", split=split)
    assert (labels_of(data), data.images.attributes.keys()) == (labels_of(ours), ours.images.attributes.keys())


def test_a_run_on_a_hub_data_set_is_scored_again_and_its_table_alone(hub, datasets, cli):
    publish(hub, {"data/test-0.parquet": shard(datasets)})
    Path("model.py").write_text(
        "def detect(pixels):\n    return [[0, 500, 44, 522, 0.9, 'car']] if pixels[0, 0, 0] == ord('b') else []\n"
    )
    results = [cli("eval", "--model", "python:model.py:detect", "--data", ADDRESS, "--out", "run", "--json")]
    Path("copy.parquet").write_bytes(Path("run/predictions.parquet").read_bytes())
    results += [cli("score", "run", "--json"), cli("score", "copy.parquet", "--data", ADDRESS, "--json")]
    assert [status for status, *_ in results] == [0, 0, 0], results
    assert [json.loads(out)["overall"]["ap50"] for _, out, _ in results] == [pytest.approx(34 / 101 / 2)] * 3


def test_columns_of_odd_types_are_read_or_refused():
    odd = [None, "x", 1.5, b"\xff", [], [None], [[None] * 4], [[1, 2, 3, 1e300]], [{"a": 1}], {"bbox": 1}, [-1]]
    names = ["objects", "bbox", "category", "area", "iscrowd", "width", "image_id", "file_name", "other"]
    row = next(rows()) | {"height": SIZE[1], "objects": {"bbox": [[50, 60, 3, 4]], "category": [0]}}
    cases, refused = random.Random(0).sample(list(itertools.product(names, odd)), 99), 0
    for name, value in cases:
        change = {"objects": row["objects"] | {name: value}} if name in names[1:5] else {name: value}
        try:
            load_dataset(bare([row | change]))
        except InputError:
            refused += 1
    assert 0 < refused < len(cases)


def test_a_split_past_the_limit_is_refused(datasets, monkeypatch):
    rows = {"image": [Image.new("RGB", SIZE)] * 2, "bbox": [[[1, 1, 9, 9]]] * 2}
    datasets.Dataset.from_dict(rows).to_parquet("large.parquet")
    monkeypatch.setattr("harness.data.formats.hub_cache.MOST_IMAGES", 1)
    with pytest.raises(InputError, match="has 2 images"):
        load_dataset("large.parquet")
