"""Whole studies with the trainers that need torch, at toy size."""

import socket
from pathlib import Path

import pytest

from harness.models.ultralytics_import import import_ultralytics
from harness.study import run_study
from tests.study.support import SIDE, write_set, write_study

pytestmark = pytest.mark.heavy


def toy_study(trainer, base):
    write_set("train", 1, rural=6)
    write_set("pool", 2, rural=3, urban=3)
    write_set("val", 3, rural=2, urban=2)
    write_set("test", 4, rural=2, urban=2)
    supplement = {"images": 2, "targets": ["scene=urban"]}
    return write_study("study.toml", Path(), seeds=[3], supplement=supplement, trainer=trainer, base=base)


def test_the_reference_recipe_trains_every_arm_from_the_base():
    recipe = {"architecture": {"backbone": "test_resnet", "width": 16}, "pretrained": False, "batch": 2, "crop": 64}
    result = run_study(toy_study({"kind": "reference", "steps": 3, "recipe": recipe}, {"steps": 2}), quiet=True)
    assert [arm.steps for arm in result.arms] == [None, 3, 3, 3]
    assert len({model.read_bytes() for model in Path("study").rglob("model.onnx")}) == 4


def test_ultralytics_trains_every_arm_for_equal_steps_and_resumes(monkeypatch):
    args = {"imgsz": SIDE, "workers": 0, "device": "cpu", "amp": False, "nbs": 4, "warmup_epochs": 0}
    trainer = {"kind": "ultralytics", "steps": 3, "batch": 4, "args": args}
    study = toy_study(trainer, {"steps": 1, "init": "yolo11n.yaml"})
    import_ultralytics()
    from ultralytics.utils.callbacks import default_callbacks

    steps, hosts = [], []

    def refuse(host, *_, **__):
        hosts.append(host)
        raise OSError("no network")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)

    def count(running):
        if len(steps) == 4 and "stopped" not in steps:
            steps.append("stopped")
            raise KeyboardInterrupt
        steps.append(running.save_dir.parent.relative_to(Path("study").absolute()).parts[0])

    monkeypatch.setitem(default_callbacks, "on_train_batch_start", [count])
    with pytest.raises(KeyboardInterrupt):
        run_study(study, quiet=True)
    result = run_study(study, quiet=True)
    assert (
        steps == ["base"] * 2 + ["continued"] * 2 + ["stopped"] + ["continued"] * 2 + ["targeted"] * 4 + ["random"] * 4
    )
    assert [arm.steps for arm in result.arms] == [None, 4, 4, 4]
    assert not hosts
