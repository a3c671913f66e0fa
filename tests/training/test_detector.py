import json
import shutil
import sys
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from msgspec import structs

from harness.data.images import read_image
from harness.errors import InputError
from harness.models.spec import REFERENCE_WEIGHTS
from harness.training import detector
from harness.training.detector import train_detector
from harness.training.recipe import Architecture, Recipe

pytestmark = [pytest.mark.heavy, pytest.mark.usefixtures("one_thread")]

# A tiny backbone from random weights needs no download.
TOY = Recipe(
    Architecture("test_resnet", width=16),
    pretrained=False,
    batch=8,
    crop=64,
    zoom=1.1,
    learning_rate=1e-2,
    backbone_rate_share=1,
    clutter_share=0,
)
STEPS = 400


class Killed(Exception):
    pass


@pytest.fixture(scope="module")
def trained(shapes, tmp_path_factory):
    return train_detector(shapes, tmp_path_factory.mktemp("run"), steps=STEPS, recipe=TOY)


@pytest.fixture
def train_weights(shapes, tmp_path, monkeypatch):
    """Train briefly and return the weights, sparing the slow export."""
    from harness.training import export

    written = []
    monkeypatch.setattr(export, "write_onnx", lambda network, *_: written.append(network.state_dict()))

    def train(folder, data=shapes, **settings):
        train_detector(data, tmp_path / folder, **{"steps": 6, "recipe": TOY} | settings)
        return {name: weight.numpy() for name, weight in written.pop().items() if weight.is_floating_point()}

    return train


def same(first, second):
    return all(np.array_equal(first[name], second[name]) for name in first)


def as_input(data, row):
    pixels = read_image(data.image_path(row))
    padded = np.pad(pixels, [(0, -side % 16) for side in pixels.shape[:2]] + [(0, 0)], constant_values=114)
    return padded.transpose(2, 0, 1)[None] / np.float32(255)


def run(model, images):
    return onnxruntime.InferenceSession(model).run(None, {"images": images})[0]


def test_it_learns_boxes_and_classes_that_carry_over_to_new_images(trained, make_shapes):
    unseen = make_shapes(1)
    hits = 0
    for row in range(len(unseen.images)):
        found = run(trained, as_input(unseen, row))[0, :4]
        labels = unseen.labels.take(unseen.labels.image == row)
        for box, category in zip(labels.boxes, labels.category, strict=True):
            close = np.abs(found[:, :4] - [*box[:2], *box[:2] + box[2:]]).max(1) < 4
            hits += (close & (found[:, 5] == category)).any()
    assert hits >= 0.9 * len(unseen.labels)


def test_the_onnx_file_equals_the_torch_network(trained, shapes):
    import torch

    from harness.training.network import Detector, Network

    network = Network(TOY.architecture, shapes.classes)
    network.load_state_dict(torch.load(trained.with_name("checkpoint.pt"), weights_only=True)["averaged"])
    images = np.concatenate([as_input(shapes, row)[..., :96, :96] for row in range(3)])
    expected = Detector(network).eval()(torch.from_numpy(images)).detach().numpy()
    found = run(trained, images)
    assert found[..., 4] == pytest.approx(expected[..., 4], abs=0.02)
    for mine, theirs in zip(found[:, :4], expected[:, :4], strict=True):
        assert np.sort(mine, 0) == pytest.approx(np.sort(theirs, 0), abs=0.1)


@pytest.mark.parametrize("shape", [(1, 3, 16, 16), (3, 3, 48, 400), (1, 3, 1024, 1024)])
def test_the_onnx_file_takes_any_batch_and_size(trained, shape):
    found = run(trained, np.random.default_rng(0).random(shape, np.float32))
    assert found.shape == (shape[0], 300, 6)
    assert np.isfinite(found).all()
    assert (np.diff(found[..., 4]) <= 0).all()


def test_the_onnx_file_describes_itself_and_not_the_machine(trained):
    metadata = onnxruntime.InferenceSession(trained).get_modelmeta().custom_metadata_map
    assert json.loads(metadata.pop("recipe"))["steps"] == STEPS
    assert metadata == {
        "names": "{0: 'block', 1: 'disc'}",
        "imgsz": "[1024, 1024]",
        "stride": "16",
        "end2end": "True",
        "resize": "False",
        "metres_per_px": "None",
    }
    assert b".py" not in trained.read_bytes()


def test_onnxruntime_folds_every_batch_norm(trained, tmp_path):
    import onnx

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(tmp_path / "folded.onnx")
    onnxruntime.InferenceSession(trained, options)
    operators = {node.op_type for node in onnx.load(tmp_path / "folded.onnx").graph.node}
    assert "Conv" in operators and "BatchNormalization" not in operators


def test_the_seed_decides_the_weights(train_weights):
    first = train_weights("first")
    assert same(first, train_weights("again"))
    assert not same(first, train_weights("other", seed=1))


def test_a_resumed_run_equals_an_uninterrupted_one(train_weights, monkeypatch):
    def kill(done, total):
        if done == 3:
            raise Killed

    monkeypatch.setattr(detector, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(Killed):
        train_weights("killed", progress=kill)
    reports = []
    resumed = train_weights("killed", progress=lambda *report: reports.append(report))
    assert reports == [(4, 6), (5, 6), (6, 6)]
    assert same(resumed, train_weights("whole"))


def test_a_checkpoint_of_another_run_is_refused(train_weights, shapes, make_shapes, trained):
    train_weights("run")
    repainted = make_shapes(0)
    shutil.copy(repainted.image_path(0), repainted.image_path(1))
    moved = replace(shapes, labels=replace(shapes.labels, boxes=shapes.labels.boxes + 1))
    for cause, change in [
        ("seed", {"seed": 1}),
        ("steps", {"steps": 7}),
        ("init", {"init": trained}),
        ("data", {"data": repainted}),
        ("data", {"data": moved}),
    ]:
        with pytest.raises(InputError, match=f"differs in {cause}\\."):
            train_weights("run", **change)


def test_a_damaged_checkpoint_or_a_strangers_model_is_left_alone(train_weights, tmp_path):
    for name, message in ("checkpoint.pt", "is damaged"), ("model.onnx", "already exists"):
        path = tmp_path / name[0] / name
        path.parent.mkdir()
        path.write_bytes(b"something else")
        with pytest.raises(InputError, match=message):
            train_weights(name[0])
        assert path.read_bytes() == b"something else"


def test_fine_tuning_starts_from_the_outputs_of_its_init(trained, shapes):
    import torch

    from harness.training.export import read_onnx
    from harness.training.network import Detector
    from harness.training.trainer import Trainer

    images = as_input(shapes, 0)
    expected = run(trained, images)[0, :4]
    trainer = Trainer(TOY, ("ring", "disc", "block"), read_onnx(trained), "cpu")
    found = Detector(trainer.averaged)(torch.from_numpy(images))[0, :4].detach().numpy()
    assert found[:, :5] == pytest.approx(expected[:, :5], abs=1e-3)
    assert found[:, 5].tolist() == (2 - expected[:, 5]).tolist()


def test_fine_tuning_takes_the_architecture_of_its_init_and_moves_on_from_it(train_weights, trained):
    from harness.training.export import read_onnx

    tuned = train_weights("tuned", init=trained, recipe=structs.replace(TOY, architecture=Architecture()))
    start = read_onnx(trained).network.state_dict()
    assert 0 < np.abs(tuned["heat.weight"] - start["heat.weight"].numpy()).max() < 0.01


def test_the_resolution_is_the_datas_or_else_that_of_the_init(shapes, tmp_path, monkeypatch):
    from harness.training import export

    written = []
    monkeypatch.setattr(export, "write_onnx", lambda *facts: written.append(facts[3]))
    known = replace(shapes, rules=structs.replace(shapes.rules, metres_per_px=0.3))
    for number, (data, init) in enumerate([(shapes, None), (shapes, REFERENCE_WEIGHTS), (known, REFERENCE_WEIGHTS)]):
        train_detector(data, tmp_path / str(number), steps=1, recipe=TOY, init=init)
    assert written == [None, 0.125, 0.3]


def test_the_stem_does_not_learn(train_weights, trained):
    from harness.training.export import read_onnx

    tuned = train_weights("tuned", init=trained)
    start = read_onnx(trained).network.state_dict()
    moved = {name for name in tuned if not np.array_equal(tuned[name], start[name].numpy())}
    assert {name.split(".")[1] for name in moved if name.startswith("backbone.")} == {"fine", "coarse"}


def test_an_init_that_cannot_be_used_is_refused(shapes, trained, tmp_path):
    import onnx

    foreign = onnx.load(trained)
    del foreign.metadata_props[:]
    onnx.save(foreign, tmp_path / "foreign.onnx")
    (tmp_path / "text.onnx").write_text("no model")
    for name, message in ("foreign", "was not made by"), ("text", "not an ONNX file"), ("absent", "No such file"):
        with pytest.raises(InputError, match=message):
            train_detector(shapes, tmp_path / "out", init=tmp_path / f"{name}.onnx")
    with pytest.raises(InputError, match="would be overwritten"):
        train_detector(shapes, trained.parent, init=trained)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"steps": 0}, "steps"),
        ({"seed": -1}, "seed"),
        ({"device": "abacus"}, "abacus"),
        ({"device": "cuda:99"}, "cuda:99"),
        ({"recipe": Recipe(Architecture("no_such_net"))}, "no_such_net"),
        ({"recipe": Recipe(Architecture("test_vit"), pretrained=False)}, "test_vit is no ResNet"),
        ({"recipe": Recipe(Architecture("hf-hub:someone/net"))}, "backbone"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(train_weights, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        train_weights("out", **settings)
    assert not (tmp_path / "out").exists()


def test_a_missing_package_names_the_extra(shapes, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    with pytest.raises(InputError, match=r"\.\[train\]"):
        train_detector(shapes, tmp_path)
