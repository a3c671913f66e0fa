"""A damaged file is read or refused, never a traceback. HARNESS_FUZZ=50 tries fifty times as many."""

import gzip
import json
import os
import shutil
from pathlib import Path
from random import Random

import pytest

from harness.data.files import files_sha256
from tests.hardening.mutations import TEXTS, damaged, with_odd_bytes

STORED = Path(__file__).parents[1] / "stored"
ROUNDS = 5 * int(os.environ.get("HARNESS_FUZZ", 1))
ENTRY = "submission-1/payload/v1/harness__smolvlm-frames"
MODELS = """
def detect(image, **options):
    return [[10, 10, 40, 40, 0.9, "drone"]]
detect.classes = ["drone"]
def cars(image, **options):
    return [[10, 10, 40, 40, 0.9, 0]]
def describe(image, **options):
    return "The drone carries a box."
"""
PIPELINE = """
threshold = 0.3
alpha = 0.5
beta = 1.0
detector = { model = "python:models.py:detect", size = 3 }
captioner = { model = "python:models.py:describe", weights = "models.py" }
occlusion = { grid = 4, patch_cells = 2, exhaustive = false, lead_words = 1 }
"""
DESIGN = """
name = "A study"
seeds = [0]
base = { weights = "absent.onnx" }
supplement = { images = 1, by = "scene", weakest = 1, targets = ["scene=desert"], repeat = 1 }
trainer = { kind = "reference", steps = 1 }
evaluation = { device = "cpu", batch_size = 1, class_map = { car = "car" }, model_args = { size = 1 } }
[data]
train = "labels.json"
pool = { labels = "labels.json" }
other_pools = { other = "labels.json" }
val = "labels.json"
test = "labels.json"
protocol = "box"
metres_per_px = 0.1
"""

QUICK = "--resamples 20 --json"
EVAL = f"eval {QUICK} --no-report --out out --overwrite --model"
DRONES = "--data drones.json"
CASES = [
    ("run-1/run.json", f"score run-1 {QUICK} --report report.html"),
    ("run-1/predictions.parquet", f"score run-1 {QUICK}"),
    ("run-1/labels.json.gz", f"score run-1 {QUICK}"),
    ("run-1-captions/run.json", "score run-1-captions --resamples 20 --report report.html"),
    ("run-1-captions/predictions.parquet", f"score run-1-captions {QUICK} --heatmaps heat --report report.html"),
    ("benchmark-1/benchmark.toml", f"{EVAL} python:models.py:cars --benchmark benchmark-1"),
    ("study-1/arms.toml", "study report study-1 --resamples 20 --html report.html"),
    ("study-1/base.boxes.parquet", f"study report study-1 {QUICK}"),
    ("design.toml", "study run design.toml --out out"),
    ("pipeline.toml", f"{EVAL} droneground:pipeline.toml {DRONES}"),
    ("captions.json", f"score captions.json {DRONES} {QUICK}"),
    ("captions.jsonl", f"score captions.jsonl {DRONES} {QUICK}"),
    ("captions.csv", f"score captions.csv {DRONES} {QUICK}"),
    ("labels.json", f"score results.json --data labels.json {QUICK} --report report.html"),
    ("results.json", f"score results.json --data labels.json {QUICK}"),
    (f"{ENTRY}/submission.toml", f"validate {ENTRY} --json"),
    (f"{ENTRY}/run.json", f"validate {ENTRY} --json"),
    (f"{ENTRY}/predictions.parquet", f"validate {ENTRY} --json"),
    ("leaderboard/verified/payload/v1/harness__smolvlm-frames.toml", f"validate {ENTRY} --json"),
]


def write_inputs():
    shutil.copytree(STORED, Path.cwd(), dirs_exist_ok=True)
    shutil.copytree("benchmark-1/images", "images", dirs_exist_ok=True)
    labels = json.loads(gzip.decompress(Path("run-1/labels.json.gz").read_bytes()))
    boxes = [{key: one[key] for key in ("image_id", "category_id", "bbox")} for one in labels["annotations"]]
    drones = [{"id": at, "image_id": one["id"], "bbox": [10, 10, 30, 30]} for at, one in enumerate(labels["images"])]
    kinds = [{"id": 1, "name": "drone"}, {"id": 2, "name": "box"}]
    captions = [
        {"file_name": one["file_name"], "caption": "A box.", "bbox": [10, 10, 30, 30], "score": 1, "points": [[9, 9]]}
        for one in labels["images"]
    ]
    texts = {
        "models.py": MODELS,
        "pipeline.toml": PIPELINE,
        "design.toml": DESIGN,
        "labels.json": json.dumps(labels),
        "results.json": json.dumps([box | {"score": 0.5} for box in boxes]),
        "drones.json": json.dumps(
            labels
            | {
                "categories": kinds,
                "annotations": [one | {"category_id": 1} for one in drones]
                + [drones[0] | {"id": 9, "category_id": 2, "bbox": [20, 40, 9, 9]}],
            }
        ),
        "captions.json": json.dumps(captions),
        "captions.jsonl": "\n".join(map(json.dumps, captions)),
        "captions.csv": "file_name,caption,x,y,w,h,score,point_x,point_y\n"
        + "".join(f"{one['file_name']},A box.,10,10,30,30,1,9,9\n" for one in captions),
        CASES[-1][0]: next(Path("verification-1").rglob("*.toml")).read_text(),
    }
    for name, text in texts.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def damage(path, original, random):
    """A submitter can make the checksum fit, so it does."""
    path.write_bytes(original)
    path.write_bytes(damaged(path, random))
    if path == Path(ENTRY, "predictions.parquet"):
        run = json.loads(path.with_name("run.json").read_text())
        path.with_name("run.json").write_text(json.dumps(run | {"files": {path.name: files_sha256([path])}}))
    shutil.rmtree("out", ignore_errors=True)


def odd_options(random):
    spec = random.choice(["python:models.py:describe", "droneground:pipeline.toml", "baseline:point-below", "a.onnx"])
    if random.random() < 0.4:
        return [os.fsdecode(with_odd_bytes(spec.encode(), random).replace(b"\0", b""))]
    key = random.choice(["alpha", "occlusion", "occlusion.grid", "captioner", "detector.model", "captioner.", "x", "."])
    value = random.choice([*TEXTS, "nan", "-1", "[" * 3000, "-" * 9000 + "1", "{[]}", "\udcff", "null"])
    return [spec, "--model-arg", f"{key}={value}".replace("\0", "")]


@pytest.fixture(autouse=True)
def inputs(isolated):
    write_inputs()


def check(status, output, errors):
    assert status in (0, 1) or (status == 2 and "error: " in errors)
    if output.startswith("{"):
        json.loads(output, parse_constant=pytest.fail)


@pytest.mark.parametrize(("file", "command"), CASES, ids=[file.rpartition("__")[2] for file, _ in CASES])
def test_a_damaged_file_is_read_or_refused(cli, file, command):
    original, random = Path(file).read_bytes(), Random(file)
    assert cli(*command.split())[0] == (2 if file == "design.toml" else 0)  # the design stops before any training
    for _ in range(ROUNDS):
        damage(Path(file), original, random)
        check(*cli(*command.split()))


def test_an_odd_spec_or_model_argument_is_taken_or_refused(cli):
    random = Random(0)
    for _ in range(3 * ROUNDS):
        check(*cli(*EVAL.split(), *odd_options(random), *DRONES.split()))


@pytest.mark.parametrize("run", ["run-1", "run-1-captions"])
def test_damaged_bytes_in_a_runs_table_never_change_its_scores(cli, run):
    path, random = Path(run, "predictions.parquet"), Random(0)
    original, expected = path.read_bytes(), cli("score", run, *QUICK.split())
    for _ in range(3 * ROUNDS):
        content = bytearray(original)
        content[random.randrange(len(content))] ^= 1 << random.randrange(8)
        path.write_bytes(content)
        outcome = cli("score", run, *QUICK.split())
        assert outcome[0] == 2 or outcome == expected


@pytest.mark.parametrize("value", ["[" * 3000, "-" * 9000 + "1"], ids=["brackets", "signs"])
def test_a_model_argument_too_deep_to_parse_stays_text(cli, value):
    assert cli(*EVAL.split(), "python:models.py:describe", "--model-arg", f"a={value}", *DRONES.split())[0] == 0


def test_half_a_surrogate_pair_among_captions_is_refused_with_its_line(cli):
    Path("captions.jsonl").write_text('{"file_name": "a.jpg", "caption": "", "\\ud800": 1}')
    status, _, errors = cli("score", "captions.jsonl", *DRONES.split())
    assert status == 2 and "line 1: has half of a surrogate pair" in errors
