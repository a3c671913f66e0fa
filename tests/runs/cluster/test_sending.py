"""What goes to workers, which needs no Ray to check."""

from pathlib import Path

import numpy as np
import pytest

from harness.data.catalogue import find_benchmark
from harness.data.drones import Drones
from harness.errors import InputError
from harness.runs.cluster.model_files import Named
from harness.runs.cluster.plan import Cluster, devices_in
from harness.runs.cluster.shipping import Parcel
from harness.runs.cluster.software import refuse_differences
from harness.runs.cluster.unlabelled import without_labels


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def sent(spec, **args):
    return {str(file.relative_to(Path.cwd())) for file in Parcel.of(Named.of(spec, args).paths()).files}


def test_workers_get_no_labels_or_attributes():
    data = find_benchmark("payload").split("mini")
    bare = without_labels(data, keep_drones=False)
    assert not bare.labels.boxes.any()
    assert not bare.labels.image.any()
    assert (bare.labels.attributes, bare.images.attributes, bare.images.groups) == ({}, {}, None)
    assert bare.labelled_classes() == data.labelled_classes()


def test_the_given_crop_track_sends_the_drones_boxes_and_not_what_they_carry():
    data = find_benchmark("payload").split("mini")
    given = without_labels(data, keep_drones=True)
    assert np.array_equal(Drones.of(given).boxes, Drones.of(data).boxes)
    assert given.labels.boxes.any(axis=1).sum() == len(Drones.of(data))
    assert not given.labels.attributes


def test_python_code_takes_what_it_imports_and_names_and_nothing_else():
    write({"m/my.py": "import os, near\nfrom pack.inner import x", "m/near.py": "import my", "m/unused.py": ""})
    write({"m/pack/__init__.py": "", "m/pack/inner.py": "from . import deep", "m/pack/deep.py": ""})
    write({"w/a.bin": "", "w/.env": "", "bin/python": "", "k.json": ""})
    code = {"m/my.py", "m/near.py", "m/pack/__init__.py", "m/pack/inner.py", "m/pack/deep.py"}
    assert sent("python:m/my.py:detect", weights="w", python="bin/python", prompt="a" * 5000) == {*code, "w/a.bin"}
    assert sent("python:m/my.py:detect", key_file="k.json") == code
    assert sent("python:m.near:detect") == {"m/near.py", "m/my.py", *code}


def test_a_config_takes_those_it_inherits_from():
    write({"c/net/a.py": "_base_ = ['../base.py', 'mmdet::other.py']", "c/base.py": "", "a.pth": ""})
    assert sent("mmdet:c/net/a.py", weights="a.pth") == {"c/net/a.py", "c/base.py", "a.pth"}


def test_names_that_are_no_files_send_nothing():
    write({"reference/labels.json": ""})
    assert sent("reference") == sent("hf:facebook/detr-resnet-50") == sent("python:installed.module:f") == set()


def test_only_absolute_paths_move_into_a_workers_mirror(tmp_path):
    write({"my.py": "", "w.bin": ""})
    named = Named(f"python:{tmp_path}/my.py:detect", {"weights": "w.bin", "size": "3"})
    there, originals = named.under(Path("/mirror"))
    assert there == Named(f"python:/mirror{tmp_path}/my.py:detect", named.args)
    assert originals[there.spec] == named.spec


def test_a_difference_names_both_versions():
    with pytest.raises(InputError, match=r"its torch is 2\.5, not 2\.6, its timm is absent, not 1"):
        refuse_differences({"numpy": "2", "torch": "2.5"}, {"numpy": "2", "torch": "2.6", "timm": "1"}, "worker 1")


def test_device_lists():
    assert devices_in("0, cuda:1,1") == ["cuda:0", "cuda:1", "cuda:1"]
    for bad in ("cuda:0,", "cpu,cuda:0", "auto,auto", "cuda,cuda"):
        with pytest.raises(InputError, match=f"--device {bad}: "):
            devices_in(bad)


@pytest.mark.parametrize(
    ("nodes", "device", "workers", "count", "cpus", "gpus"),
    [
        ([{"CPU": 16}, {"CPU": 8}, {}], "auto", None, 6, 4, 0),
        ([{"CPU": 16}, {"CPU": 2}], "cpu", None, 9, 2, 0),
        ([{"CPU": 8}], "cpu", 8, 8, 1, 0),
        ([{"CPU": 8}, {"CPU": 8, "GPU": 4}], "auto", None, 4, 0, 1),
        ([{"CPU": 8}], "cuda", 2, 2, 0, 1),
        ([{}], "cpu", 2, 2, 1, 0),
    ],
)
def test_seats_fit_the_cluster(monkeypatch, nodes, device, workers, count, cpus, gpus):
    monkeypatch.setattr(Cluster, "_connected", lambda self: nodes)
    seats = Cluster("auto", workers).model_seats(device)
    assert [(seat.cpus, seat.gpus) for seat in seats] == [(cpus, gpus)] * count
