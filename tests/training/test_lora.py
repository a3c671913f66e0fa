"""Fine-tuning tiny random models on coloured squares under a dark bar."""

import argparse
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from harness.cli import finetune as command
from harness.data.crops import Cropping
from harness.data.load import load_dataset
from harness.data.payloads import caption_for
from harness.errors import InputError
from harness.training.lora.examples import Examples, without
from harness.training.lora.recipe import recipe_of
from tests.models.support import BLUE, RED, picture
from tests.models.vlms import SMOLVLM, load_vlm, save_tiny

heavy = pytest.mark.heavy
KINDS = ("box", None, "bag", None) * 2
WEIGHTS = "adapter_model.safetensors"


def drone_box(row):
    return [20 + 3 * (row // 2), 12, 24, 6]


def frame(row, kind):
    pixels = picture(96, 64, [drone_box(row)], (0, 0, 0))
    if kind:
        pixels[20:32, drone_box(row)[0] + 6 :][:, :12] = RED if kind == "box" else BLUE
    return pixels


def write_drones(kinds=KINDS, extra=()):
    """Frames 2n and 2n + 1 are twins. `extra` labels are (image, class, box, iscrowd)."""
    Path("data").mkdir(exist_ok=True)
    labels = list(extra)
    for row, kind in enumerate(kinds):
        Image.fromarray(frame(row, kind)).save(f"data/{row}.png")
        labels += [(row, "drone", drone_box(row), 0), (row, kind, [drone_box(row)[0] + 6, 20, 12, 12], 0)]
    classes = sorted({name for _, name, _, _ in labels if name})
    document = {
        "images": [{"id": row, "file_name": f"{row}.png", "width": 96, "height": 64} for row in range(len(kinds))],
        "annotations": [
            {"image_id": row, "category_id": classes.index(name), "bbox": box, "iscrowd": crowd}
            for row, name, box, crowd in labels
            if name
        ],
        "categories": [{"id": key, "name": name} for key, name in enumerate(classes)],
    }
    Path("data/labels.json").write_text(json.dumps(document))
    return load_dataset("data")


def finetune(model, *arguments, out="adapter"):
    parser = argparse.ArgumentParser()
    command.add_to(parser.add_subparsers())
    words = ["finetune", "--model", f"vlm:{model}", "--out", out, "--data", "data", "--device", "cpu", *arguments]
    options = vars(parser.parse_args([str(word) for word in words]))
    options.pop("run")(**options)


@pytest.fixture(scope="module")
def paligemma(tmp_path_factory):
    return save_tiny(tmp_path_factory.mktemp("paligemma"))


@pytest.mark.parametrize("view", ["crops", "frames"])
def test_twins_differ_only_in_the_payload_and_share_a_batch(view):
    examples = Examples(write_drones(), recipe_of(view=view, **({"beta": 1.0} if view == "crops" else {})))
    assert examples.captions == [caption_for(kind) for kind in KINDS]
    for row in range(0, len(KINDS), 2):
        assert (examples.picture(row) != examples.picture(row + 1)).any(axis=2).sum() == 12 * 12
    order = examples.order(0)
    assert sorted(order) == list(range(len(KINDS)))
    assert np.array_equal(order[::2] + 1, order[1::2])
    assert not np.array_equal(order, examples.order(1))


@pytest.mark.parametrize("view", ["crops", "frames"])
@pytest.mark.parametrize(
    "label", [(3, "gun", [29, 20, 9, 4], 0), (3, "Guns", [85, 2, 9, 4], 0), (3, "rifle", [29, 20, 9, 4], 1)]
)
def test_a_held_out_kind_is_refused_even_if_stray_or_ignored(view, label):
    data = write_drones(extra=[label])
    with pytest.raises(InputError, match=rf"1 label of a held-out kind \({label[1]}\), in 3.png"):
        Examples(data, recipe_of(view=view))
    assert len(Examples(data, recipe_of(view=view, hold_out=[]))) == len(KINDS) - label[3]


def test_any_kind_can_be_held_out():
    data, recipe = write_drones(), recipe_of(hold_out=["bag"])
    with pytest.raises(InputError, match="2 labels of a held-out kind"):
        Examples(data, recipe)
    assert Examples(without(data, recipe.hold_out), recipe).kinds == ("box",)


@pytest.mark.parametrize("kinds", [(None, None), ("box", "bag")])
def test_data_with_one_answer_is_refused(kinds):
    with pytest.raises(InputError, match="drones without one"):
        Examples(write_drones(kinds), recipe_of())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--epochs", 0], "epochs"),
        (["--beta", "nan"], "beta"),
        (["--hold-out", "sword"], "no payload kind"),
        (["--view", "frames", "--alpha", 1], "size the crops"),
        (["--images", 5], "Pass one of them"),
        (["--model", "onnx:model.onnx"], "give a vlm: model"),
        (["--model-arg", "adapter=old"], "It takes: prompt"),
    ],
)
def test_bad_options_are_refused_before_a_model_is_loaded(arguments, message):
    with pytest.raises(InputError, match=message):
        finetune("nowhere", *arguments)
    assert not Path("adapter").exists()


@heavy
@pytest.mark.parametrize("family", ["paligemma", "llava"])
def test_a_model_learns_the_captions_and_the_adapter_brings_its_settings(family):
    write_drones(KINDS[:2])
    settings = "--alpha", 0.2, "--beta", 0.8, "--model-arg", "prompt=Load?", "--model-arg", "dtype=float32"
    finetune(save_tiny("base", family), "--epochs", 150, "--learning-rate", 0.004, *settings)
    model = load_vlm("base", adapter="adapter", max_new_tokens=40)
    assert (model.prompt, model.cropping, model.trained_with.held_out) == ("Load?", Cropping(0.2, 0.8), ("gun",))
    examples = Examples(load_dataset("data"), recipe_of(alpha=0.2, beta=0.8))
    assert model.caption([examples.picture(row) for row in range(2)]) == examples.captions
    assert {path.name for path in Path("adapter").iterdir()} == {WEIGHTS, "adapter_config.json", "harness.json"}
    with pytest.raises(InputError, match="already holds an adapter"):
        finetune("base")


@heavy
def test_the_command_refuses_guns(paligemma):
    write_drones(("gun", None, "box", None))
    with pytest.raises(InputError, match="held-out kind"):
        finetune(paligemma)
    assert not Path("adapter").exists()


@heavy
@pytest.mark.parametrize(("method", "calls"), [("picture", 6), ("order", 2)])
def test_a_killed_run_resumes_to_the_same_weights(paligemma, monkeypatch, method, calls):
    write_drones()
    options = "--epochs", 3, "--batch", 3, "--view", "frames"
    finetune(paligemma, *options, out="whole")
    monkeypatch.setattr("harness.training.lora.finetune.CHECKPOINT_SECONDS", 0)
    real, seen = getattr(Examples, method), []

    def interrupted(self, argument):
        seen.append(argument)
        if len(seen) == calls + 1:
            raise KeyboardInterrupt
        return real(self, argument)

    monkeypatch.setattr(Examples, method, interrupted)
    with pytest.raises(KeyboardInterrupt):
        finetune(paligemma, *options)
    with pytest.raises(InputError, match="differs in rank"):
        finetune(paligemma, *options, "--rank", 2)
    finetune(paligemma, *options)
    assert seen.count(1) == 1
    assert Path("adapter", WEIGHTS).read_bytes() == Path("whole", WEIGHTS).read_bytes()
    assert load_vlm(paligemma, adapter="adapter").cropping is None


@heavy
@pytest.mark.parametrize("real", [False, True])
def test_stored_features_give_what_the_pictures_give(paligemma, real):
    from harness.data.progress import Progress
    from harness.training.lora.features import Features, Pictures

    model = load_vlm(SMOLVLM, image_size=128) if real else load_vlm(paligemma)
    parts = model.dialogue, model.prompt, Examples(write_drones(KINDS[:3]), recipe_of())
    answers, results = [model.dialogue.tokens(caption)[0] for caption in ("a box", "a drone with a bag")], []
    for source in Features(*parts, Path("features.bin"), Progress(quiet=True)), Pictures(*parts):
        with source.shown(np.array([2, 0])) as inputs:
            results.append(model.dialogue.log_probabilities(inputs, answers).numpy())
    assert results[0] == pytest.approx(results[1], abs=1e-3)
    assert results[0][0, -1] == 0


@heavy
def test_the_head_start_tells_captions_apart_and_changes_no_answer(paligemma):
    import torch

    from harness.data.progress import Progress
    from harness.training.lora.features import Features
    from harness.training.lora.trainer import LoraTrainer

    model, examples = load_vlm(paligemma), Examples(write_drones(), recipe_of())
    pictures = [examples.picture(row) for row in range(len(KINDS))]
    before = model.confidence(pictures, "a box", (2, 5))
    features = Features(model.dialogue, model.prompt, examples, Path("features.bin"), Progress(quiet=True))
    LoraTrainer(model.dialogue, recipe_of(), 1, {}).start_from(features, examples.captions)
    assert model.confidence(pictures, "a box", (2, 5)) == pytest.approx(before)
    network = model.dialogue.model.model
    with torch.no_grad():
        states = network.vision_tower(model.dialogue.ask(pictures, ["?"] * len(KINDS))["pixel_values"])[0]
        unloaded = network.multi_modal_projector.linear.lora_A["default"](states).mean(1)[:, 0]
    assert unloaded[1::2].min() > unloaded[::2].max()
