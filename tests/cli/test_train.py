import json
from pathlib import Path

import pytest
from PIL import Image

from harness.data.payloads import BIRD, DRONE, SEEN_KINDS
from harness.models.spec import PAYLOAD_REFERENCE_WEIGHTS
from tests.models.support import load, picture, write_data

pytestmark = pytest.mark.heavy


def test_a_fine_tuned_reference_can_be_evaluated(cli):
    status, out, _ = cli("train", "--init", "reference", "--images", 2, "--steps", 2, "--out", "my model")
    assert (status, "--model 'my model/model.onnx'" in out) == (0, True)
    result = json.loads(cli("eval", "--model", "my model/model.onnx", "--limit", 8, "--json")[1])
    assert result["overall"]["ap50"] > 0.5


def test_the_payload_reference_is_fine_tuned_on_own_labels_and_gets_a_threshold(cli):
    data = Path("own")
    (data / "labels").mkdir(parents=True)
    (data / "images").mkdir()
    for row in range(4):
        load_label, boxes = ("1 0.5 0.6 0.1 0.1\n", [(90, 110, 20, 20)]) if row % 2 else ("", [])
        Image.fromarray(picture(200, 200, [(70, 90, 60, 12), *boxes])).save(data / "images" / f"{row}.png")
        (data / "labels" / f"{row}.txt").write_text(f"0 0.5 0.48 0.3 0.06\n{load_label}")
    (data / "data.yaml").write_text("train: images\nval: images\nnames: [UAV, rifle]\n")
    status, out, err = cli("train", "--data", data, "--val", data, "--init", "reference", "--steps", 2, "--out", "mine")
    assert (status, "labels hold rifle" in err) == (0, True)
    info = load("mine/model.onnx").info
    assert info.classes == ["UAV", "rifle"]
    assert f"Stored the threshold {info.threshold:g}," in out


def test_the_shipped_payload_reference_is_what_the_recipe_says():
    import msgspec
    import onnxruntime

    from harness.training.recipe import RECIPES, Recipe

    metadata = onnxruntime.InferenceSession(PAYLOAD_REFERENCE_WEIGHTS).get_modelmeta().custom_metadata_map
    assert msgspec.json.decode(metadata["recipe"], type=Recipe) == RECIPES["payload"]
    info = load(PAYLOAD_REFERENCE_WEIGHTS).info
    assert info.classes == [DRONE, BIRD, *SEEN_KINDS]
    assert 0 < info.threshold < 1
    assert PAYLOAD_REFERENCE_WEIGHTS.stat().st_size < 2_500_000


@pytest.mark.parametrize("classes", [("vehicle",), ("drone", "box")])
def test_labels_that_cannot_choose_a_threshold_are_refused_before_training(cli, classes):
    labels = write_data("own", [picture(64, 64)], [[(8, 8, 20, 10)]], classes)
    status, _, err = cli("train", "--data", labels, "--val", labels, "--out", "model")
    assert (status, "--val" in err, Path("model").exists()) == (2, True, False)


@pytest.mark.parametrize(
    "mistake",
    [
        ("--init", "refrence"),
        ("--steps", 0),
        ("--data", "gt.json", "--images", 5),
        ("--data", "gt.json", "--benchmark", "payload"),
        ("--recipe", "payload"),
        ("--benchmark", "payload", "--val", "absent.json"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_rendered(cli, mistake):
    assert cli("train", "--out", "model", *mistake)[0] == 2
    assert list(Path().iterdir()) == []
