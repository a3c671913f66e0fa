import gzip
import hashlib
import importlib.metadata
import json
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import harness
from harness.version import __version__
from tests.models.support import picture, red_onnx, write_data
from tests.runs.support import evaluate, find_red, one_car_each, predictions, record


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def test_run_json_says_where_the_predictions_came_from():
    one_car_each(3)
    model = red_onnx("red.onnx")
    evaluate(model, model_args={"conf": 0.01}, protocol="centre", device="cpu", batch_size=4)
    run = record()
    assert (run["format_version"], run["task"], run["complete"]) == (1, "detection", True)
    weights = sha256(model.read_bytes())
    assert run["model"] == {"spec": "red.onnx", "args": {"conf": "0.01"}, "weights_sha256": weights, "cap": 300}
    assert run["data"]["labels_sha256"] == sha256(gzip.decompress(Path("run/labels.json.gz").read_bytes()))
    assert (run["data"]["images"], run["data"]["rules"]) == (3, {"protocol": "centre"})
    assert len(run["data"]["images_sha256"]) == len(run["data"]["listing_sha256"]) == 64
    assert run["settings"] == {
        "class_map": {"car": "vehicle"},
        "tile": [64, 64],
        "overlap": 32,
        "keep_scale": True,
        "device": "cpu",
        "libraries": {"aerial-harness": __version__, "onnxruntime": importlib.metadata.version("onnxruntime")},
    }
    environment = run["environment"]
    assert set(environment["libraries"]) == {"aerial-harness", "numpy", "pillow", "pyarrow", "onnxruntime"}
    assert (environment["device"], environment["batch_size"]) == ("cpu", 4)
    assert all(environment[name] for name in ("python", "system", "cores"))


def test_predictions_have_a_row_for_each_box_and_for_each_empty_image():
    write_data("data", [picture(64, 48), picture(64, 48, [(3, 4, 20, 10)])])
    evaluate(find_red)
    digests = [sha256(Path(f"data/{row}.png").read_bytes())[:16] for row in range(2)]
    box = {"class": "vehicle", "x": 3, "y": 4, "width": 20, "height": 10, "score": pytest.approx(0.9)}
    assert predictions() == [
        {"image": "0.png", **dict.fromkeys(box), "image_digest": digests[0], "cut_at": None},
        {"image": "1.png", **box, "image_digest": digests[1], "cut_at": None},
    ]


def test_a_moved_run_gives_the_same_numbers_without_its_data():
    one_car_each()
    made = evaluate(lambda image: [[2, 10, 14, 20, 0.5]], resamples=50)
    shutil.rmtree("data")
    scored = harness.score(shutil.move("run", "elsewhere"), resamples=50)
    assert 0 < made.overall.ap50 < 1
    assert (scored.overall, scored.notes) == (made.overall, made.notes)


def test_a_run_is_scored_against_labels_with_other_names_and_order():
    labels = one_car_each(3)
    evaluate(find_red)
    document = json.loads(labels.read_text())
    document["images"] = [image | {"file_name": f"images/{image['file_name']}"} for image in document["images"][::-1]]
    document["categories"] = [{"id": 0, "name": "boat"}, {"id": 1, "name": "car"}]
    Path("other.json").write_text(json.dumps(document))
    assert harness.score("run", data="other.json", protocol="coco", resamples=0).coco["AP"] == pytest.approx(1)


@pytest.mark.parametrize(
    "args",
    [
        {"api_key": "s3cret"},
        {"HF_TOKEN": "s3cret"},
        {"apiKey": "s3cret"},
        {"aws_access_key_id": "s3cret"},
        {"url": "https://me:s3cret@example.invalid/detect"},
        {"url": "https://example.invalid/detect?size=3&key=s3cret"},
        {"headers": '{"Authorization": "Basic s3cret"}'},
    ],
)
def test_keys_reach_the_model_but_not_the_run(args):
    one_car_each(1)
    received = []
    result = evaluate(lambda image, **options: received.append(options) or [], model_args=args | {"max_tokens": 9})
    assert "s3cret" in str(received)
    assert "s3cret" not in Path("run/run.json").read_text() + result.to_json()
    assert record()["model"]["args"] == dict.fromkeys(args, "(not recorded)") | {"max_tokens": "9"}


def cut_off(path):
    path.write_bytes(path.read_bytes()[:-40])


def flip_a_byte(path):
    column = pq.read_metadata(path).row_group(0).column(2)
    content = bytearray(path.read_bytes())
    content[column.data_page_offset + column.total_compressed_size - 2] ^= 1
    path.write_bytes(content)


def with_json(**fields):
    return lambda path: path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def with_column(name, values):
    return lambda path: pq.write_table(pq.read_table(path).drop_columns(name).append_column(name, [values]), path)


@pytest.mark.parametrize(
    ("file", "damage", "words"),
    [
        ("run.json", Path.unlink, "has no run.json"),
        ("run.json", cut_off, "--overwrite"),
        ("run.json", with_json(model=3), "at model: "),
        ("run.json", with_json(format_version=2), "has format version 2. Upgrade"),
        ("labels.json.gz", Path.unlink, "writes it again"),
        ("labels.json.gz", cut_off, "writes it again"),
        ("predictions.parquet", cut_off, "is damaged"),
        ("predictions.parquet", flip_a_byte, "is damaged"),
        ("predictions.parquet", lambda path: pq.write_table(pa.table({"other": [1]}), path), "is damaged"),
        ("predictions.parquet", with_column("class", ["vehicle", "dog"]), "is damaged"),
        ("predictions.parquet", with_column("image", ["0.png", None]), "is damaged"),
        ("predictions.parquet", with_column("cut_at", ["high", "low"]), "is damaged"),
        ("predictions.parquet", with_column("score", [0.5, float("nan")]), "row 1: the score nan"),
        ("predictions.parquet", with_column("width", [-1.0, 5.0]), "row 0: the box"),
    ],
)
def test_a_damaged_run_exits_2_naming_the_file(cli, file, damage, words):
    one_car_each(2)
    evaluate(find_red)
    damage(Path("run", file))
    status, output, error = cli("score", "run")
    assert (status, output) == (2, "")
    assert file in error
    assert words in error


@pytest.mark.parametrize(
    ("file", "damage", "options"),
    [
        ("run.json", cut_off, {"overwrite": True}),
        ("labels.json.gz", cut_off, {}),
        ("predictions.parquet", Path.unlink, {}),
    ],
)
def test_the_remedies_work(file, damage, options):
    one_car_each(2)
    evaluate(find_red)
    damage(Path("run", file))
    assert evaluate(find_red, **options).overall.ap50 == 1


def test_a_run_without_its_predictions_is_not_scored_as_finding_nothing(cli):
    one_car_each(2)
    evaluate(find_red)
    Path("run/predictions.parquet").unlink()
    status, _, error = cli("score", "run")
    assert status == 2
    assert "is unfinished, at 0 of 2 images" in error
