import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.heavy


def test_a_fine_tuned_reference_can_be_evaluated(cli):
    status, out, _ = cli("train", "--init", "reference", "--images", 2, "--steps", 2, "--out", "my model")
    assert (status, "--model 'my model/model.onnx'" in out) == (0, True)
    result = json.loads(cli("eval", "--model", "my model/model.onnx", "--limit", 8, "--json")[1])
    assert result["overall"]["ap50"] > 0.5


@pytest.mark.parametrize("mistake", [("--init", "refrence"), ("--steps", 0), ("--data", "gt.json", "--images", 5)])
def test_a_mistake_is_refused_before_anything_is_rendered(cli, mistake):
    assert cli("train", "--out", "model", *mistake)[0] == 2
    assert list(Path().iterdir()) == []
