import contextlib
import json
import os
import shutil
import threading
from pathlib import Path

import pytest

import harness
from harness.errors import InputError
from harness.models.spec import PAYLOAD_REFERENCE_WEIGHTS, REFERENCE_WEIGHTS
from harness.runs.folder import RunFolder
from harness.synthesis import studio
from harness.synthesis.aerial import design
from tests.data.rasters.support import utm_grid, write_scene
from tests.models.support import picture
from tests.runs.support import boxes_in, evaluate, one_car_each, predictions, record

pytestmark = pytest.mark.heavy
MODELS = Path(__file__).with_name("models.py")


@contextlib.contextmanager
def once(condition, action):
    """Does `action` on another thread as soon as `condition` holds."""
    ended = threading.Event()

    def watch():
        while not ended.wait(0.01):
            if found := condition():
                return action(found)

    (thread := threading.Thread(target=watch)).start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def identity(run):
    return RunFolder(Path(run)).record().identity()


def test_with_a_worker_killed_midway_the_predictions_equal_a_local_runs(nodes, cli, unshared):
    import psutil

    def busy_worker():
        with contextlib.suppress(psutil.Error):
            workers = (one for one in nodes.other.processes() if one.cmdline()[:1] == ["ray::Host.call"])
            return list(Path("spread").glob("unfinished/*.parquet")) and next(workers, None)

    model = shutil.copy(REFERENCE_WEIGHTS, unshared / "model.onnx")
    command = "eval", "--model", model, "--limit", 64, "--resamples", 0, "--no-report", "--json"
    with once(busy_worker, lambda worker: worker.kill()):
        status, out, err = cli(*command, "--ray", nodes.address, "--out", "spread")
    assert status == 0, err
    assert "Lost worker" in err
    assert json.loads(out)["overall"] == json.loads(cli(*command, "--out", "local")[1])["overall"]
    assert predictions("spread") == predictions("local")
    assert identity("spread") == identity("local")
    assert record("spread")["data"] == record("local")["data"]
    assert [*nodes.head.cache.glob("sent/**/model.onnx"), *nodes.other.cache.glob("sent/**/model.onnx")]


def test_rendering_with_a_worker_killed_gives_identical_bytes(nodes, cli, monkeypatch):
    def export(out, *options):
        monkeypatch.setenv("HARNESS_CACHE", f"{out}-cache")
        status, said, err = cli("data", "export", "--split", "train", "--images", 12, "--out", out, *options)
        assert status == 0, err
        assert "raylet" not in said + err
        folder = Path(f"{out}-cache")
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*") if path.is_file()}, err

    def workers():
        import psutil

        with contextlib.suppress(psutil.Error):
            everyone = [*nodes.head.processes(), *nodes.other.processes()]
            return list(Path("spread-cache").rglob("*.jpg")) and [p for p in everyone if "ray::Host" in p.name()]

    local, _ = export("local", "--workers", 1)
    with once(workers, lambda found: [worker.kill() for worker in found]):
        spread, err = export("spread", "--ray", nodes.address)
    assert "Lost worker" in err
    assert len(local) == 24
    assert spread == local


def test_a_fresh_benchmark_is_built_as_it_is_locally(nodes, cli, monkeypatch):
    def built(out, *options):
        monkeypatch.setenv("HARNESS_CACHE", f"{out}-cache")
        assert cli("data", "build", "--seed", 7, "--split", "val", "--out", out, *options)[0] == 0
        return {path.relative_to(out): path.read_bytes() for path in Path(out).rglob("*") if path.is_file()}

    every = design.balanced_shoots
    monkeypatch.setattr(design, "balanced_shoots", lambda split, seed: every(split, seed)[-1:])
    local = built("local", "--workers", 1)
    monkeypatch.setattr(studio, "_render", None)
    assert built("spread", "--ray", nodes.address) == local
    assert sum(path.suffix == ".jpg" for path in local) == 4


def test_a_local_run_finishes_on_a_cluster_that_has_none_of_its_files(nodes, unshared, monkeypatch):
    import psutil

    Path(one_car_each(12)).parent.rename(unshared / "data")
    shutil.copy(MODELS, unshared / "neighbour.py")
    (unshared / "mine.py").write_text(
        "from neighbour import detect as found\ndef detect(image, **_): return found(image)"
    )
    secret = "sk-" + "7f3a" * 4
    options = {"data": unshared / "data", "model_args": {"api_key": secret}, "batch_size": 2}
    real = psutil.Process.cmdline
    monkeypatch.setattr(psutil.Process, "cmdline", lambda one: [secret] if one.pid == os.getpid() else real(one))
    model = f"python:{unshared}/mine.py:detect"
    evaluate(model, out="local", **options)
    evaluate(model, limit=5, **options)
    evaluate(model, ray=nodes.address, **options)
    assert predictions() == predictions("local")
    stored = [path for path in [*nodes.logs.glob("session_2*/logs/**/*"), Path("run/run.json")] if path.is_file()]
    assert len(stored) > 5
    assert not [path for path in stored if secret.encode() in path.read_bytes()]


def test_a_rasters_pieces_reach_workers_that_lack_its_file(nodes, unshared):
    cars = [(x, 100, 30, 14) for x in range(50, 9000, 400)]
    write_scene(picture(9000, 300, cars), cars, tiled=True)
    Path("data").rename(unshared / "data")
    evaluate("python:tests.runs.support:find_red", data=unshared / "data", ray=nodes.address, report=False)
    assert boxes_in() == cars


def test_a_raster_is_scaled_for_a_model_that_only_the_workers_load(nodes):
    write_scene(picture(96, 64, [(30, 20, 16, 8)]), [(30, 20, 16, 8)], grid=utm_grid(0.25))
    evaluate("reference", ray=nodes.address, report=False)
    evaluate("reference", out="local", report=False)
    assert record()["settings"]["rasters"]["ortho.tif"]["scale"] == pytest.approx([2, 2], rel=1e-3)
    assert predictions() == predictions("local")


def test_a_file_that_was_not_sent_is_named_with_its_node(nodes, unshared):
    one_car_each()
    (unshared / "weights.bin").touch()
    (unshared / "mine.py").write_text("open(__file__.replace('mine.py', 'weights.bin'))")
    with pytest.raises(InputError, match=r"On worker \d+ of .*127.0.0.1.*weights.bin.*sent only these: mine.py\."):
        evaluate(f"python:{unshared}/mine.py:detect", ray=nodes.address)


@pytest.mark.parametrize("track", ["end-to-end", "given-crop"])
def test_payload_pipelines_equal_a_local_runs(nodes, unshared, track):
    shutil.copy(PAYLOAD_REFERENCE_WEIGHTS, unshared / "drones.onnx")
    shutil.copy(MODELS, unshared)
    (unshared / "both.toml").write_text('detector = "drones.onnx"\ncaptioner = "python:models.py:caption"')
    options = {"data": None, "benchmark": "payload", "track": track, "limit": 6, "batch_size": 2, "report": False}
    evaluate(f"droneground:{unshared}/both.toml", ray=nodes.address, **options)
    evaluate(f"droneground:{unshared}/both.toml", out="local", **options)
    assert any(row["caption"] for row in predictions())
    assert predictions() == predictions("local")
    assert identity("run") == identity("local")


def test_an_image_that_keeps_killing_workers_is_named_and_a_local_run_finishes(nodes):
    one_car_each(8)
    Path("broken").touch()
    options = {"model_args": {"row": 5, "how": "crash"}, "batch_size": 2}
    with pytest.raises(InputError, match=r"5.png: 3 workers died on it.*Finished predictions are kept"):
        evaluate(f"python:{MODELS}:fails_at", ray=nodes.address, **options)
    assert {f"{row}.png" for row in range(5)} <= set(RunFolder(Path("run")).answers(["vehicle"]))
    Path("broken").unlink()
    assert evaluate(f"python:{MODELS}:fails_at", **options).overall.ap50 == 1


def test_an_unreadable_image_is_named_and_those_before_it_are_kept(nodes):
    one_car_each()
    Path("data/3.png").write_bytes(b"not a picture")
    with pytest.raises(InputError, match=r"data/3.png: cannot be read.*Finished predictions are kept"):
        evaluate(f"python:{MODELS}:detect", ray=nodes.address)
    assert set(RunFolder(Path("run")).answers(["vehicle"])) == {"0.png", "1.png", "2.png"}


def test_workers_whose_models_differ_are_refused(nodes):
    one_car_each(40)
    with pytest.raises(InputError, match="does not repeat another worker's answer"):
        evaluate(f"python:{MODELS}:differs_by_node", ray=nodes.address, batch_size=1)
    assert len({float(one.found.scores[0]) for one in RunFolder(Path("run")).answers(["vehicle"]).values()}) == 1


@pytest.mark.parametrize(
    ("added", "message"),
    [
        ("# edited", r"differs from this machine: its aerial-harness is \S+ \(code \w+\), not"),
        ("raise ModuleNotFoundError('No module named harness')", "Install this release of aerial-harness"),
    ],
)
def test_a_node_with_other_code_is_refused(nodes, added, message):
    one_car_each(40)
    copy = shutil.copytree(Path(harness.__file__).parent, nodes.other.first_on_path / "harness")
    try:
        with (copy / "__init__.py").open("a") as file:
            file.write(added)
        with pytest.raises(InputError, match=message):
            evaluate(f"python:{MODELS}:slow_on_head", ray=nodes.address, batch_size=1)
    finally:
        shutil.rmtree(copy)


def test_gpus_are_not_awaited_on_a_cluster_without_any(nodes):
    one_car_each()
    with pytest.raises(InputError, match="has no GPU"):
        evaluate("reference", ray=nodes.address, device="cuda")


def test_a_dead_nodes_shard_is_redone_on_another(nodes):
    """Near the end, as it leaves one node."""
    one_car_each(40)
    with once(Path("hangs").exists, lambda _: nodes.other.kill()):
        result = evaluate(f"python:{MODELS}:hangs_on_other", ray=nodes.address, batch_size=1)
    assert not nodes.other.processes()
    assert result.overall.ap50 == 1


def test_eval_renders_on_the_cluster_although_its_model_holds_the_last_core(nodes):
    options = {"data": None, "split": "val", "limit": 2, "report": False}
    evaluate("reference", ray=nodes.address, **options)
    evaluate("reference", out="local", **options)
    assert predictions() == predictions("local")
