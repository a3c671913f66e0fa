import sys

import pytest

from harness.errors import InputError
from harness.models.spec import REFERENCE_WEIGHTS, Spec
from tests.models.support import load, picture, red_onnx, write_data


@pytest.mark.parametrize(
    ("text", "backend", "target"),
    [
        ("reference", "onnx", str(REFERENCE_WEIGHTS)),
        ("runs/best.PT", "ultralytics", "runs/best.PT"),
        (r"C:\models\a.onnx", "onnx", r"C:\models\a.onnx"),
        ("onnx:exported", "onnx", "exported"),
        ("hf:org/name@v2", "hf", "org/name@v2"),
        ("python:my.py:detect", "python", "my.py:detect"),
    ],
)
def test_specs(text, backend, target):
    assert Spec.parse(text) == Spec(backend, target)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("facebook/detr-resnet-50", "is not a model spec.*hf:"),
        ("hf:", "is not a model spec"),
        ("absent.onnx", r"absent\.onnx: no such file"),
        ("python:my.py", "python:my.py:detect"),
    ],
)
def test_bad_specs(text, message):
    with pytest.raises(InputError, match=message):
        load(text)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ({"confidence": 0.1}, "confidence is not an option of this model. It takes: imgsz"),
        ({"conf": 25}, "conf=25: must be between 0 and 1"),
        ({"conf": "nan"}, "conf=nan: must be between 0 and 1"),
        ({"max_det": 0}, "max_det=0: must be a whole number"),
        ({"classes": "car,"}, "classes=car,: must be names"),
    ],
)
def test_bad_model_arguments(args, message):
    with pytest.raises(InputError, match=message):
        load(red_onnx("red.onnx"), **args)


@pytest.mark.parametrize(("spec", "extra"), [("best.pt", "ultralytics"), ("hf:org/name", "hf")])
def test_a_missing_extra_gives_its_install_line(cli, monkeypatch, spec, extra):
    monkeypatch.setitem(sys.modules, "torch", None)
    for adapter in ("ultralytics_model", "transformers_model"):
        monkeypatch.delitem(sys.modules, f"harness.models.{adapter}", raising=False)
    status, _, error = cli("eval", "--model", spec, "--data", write_data("data", [picture(8, 8)]))
    assert status == 2
    assert f'pip install -e ".[{extra}]"' in error
