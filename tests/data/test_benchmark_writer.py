from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from harness.data import benchmark_writer
from harness.data.benchmark_writer import flat_names, write_benchmark
from harness.data.catalogue import find_benchmark
from harness.errors import InputError


@pytest.fixture(scope="module")
def mini():
    return find_benchmark("aerial").split("mini")


def write(data, images=3, status="draft", name="mine", folder=Path("out"), **options):
    return write_benchmark(data.take(np.arange(images)), folder, name=name, version="v1", status=status, **options)


def contents(folder=Path("out")):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_what_is_written_reads_back_the_same(mini):
    benchmark, original = write(mini, 30), mini.take(np.arange(30))
    data = benchmark.split(benchmark.default_split)
    assert (data.split, data.rules, data.images.ids) == ("test", mini.rules, original.images.ids)
    assert np.array_equal(data.labels.boxes, original.labels.boxes)
    assert data.images.groups.to_list() == original.images.groups.to_list()
    assert data.labels.attributes["colour"].to_list() == original.labels.attributes["colour"].to_list()
    assert benchmark.manifest.taxonomy["scene"] == original.images.attributes["scene"].values
    assert data.image_path(29).read_bytes() == original.image_path(29).read_bytes()


def test_a_draft_is_replaced_and_a_frozen_version_is_not(mini):
    write(mini, 5)
    Path("out/notes.txt").write_text("mine")
    write(mini, 3, "frozen")
    assert len(list(Path("out/images").iterdir())) == 3 and Path("out/notes.txt").exists()
    before = contents()
    assert write(mini, 3, "frozen").manifest.status == "frozen"
    for change in ({"images": 4}, {"status": "draft"}, {"content": lambda row: b"other pixels"}):
        with pytest.raises(InputError, match="frozen and differs"):
            write(mini, **{"status": "frozen"} | change)
    assert contents() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "other"}, "already holds mine@v1"),
        ({"name": "../up"}, "cannot be part of a path"),
        ({"name": "aerial"}, "comes with the harness"),
        ({"folder": Path("out/images")}, "not an empty folder"),
        ({"images": 0}, "has no images"),
    ],
)
def test_a_bad_destination_is_refused(mini, options, message):
    write(mini)
    before = contents()
    with pytest.raises(InputError, match=message):
        write(mini, **options)
    assert contents() == before


def test_a_failure_leaves_things_as_they_were(mini):
    broken = replace(mini, image_root=Path("nowhere"))
    with pytest.raises(InputError, match="no such file"):
        write(broken)
    assert not Path("out").exists()
    write(mini)
    before = contents()
    with pytest.raises(InputError, match="no such file"):
        write(broken)
    assert contents() == before


def test_an_attempt_killed_before_the_manifest_was_in_place_is_repeated(mini, monkeypatch):
    move = Path.replace

    def dying(path, target):
        if target == Path("out/benchmark.toml"):
            raise SystemExit
        return move(path, target)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Path, "replace", dying)
        patch.setattr(benchmark_writer, "_clear", lambda folder: None)  # as a killed process tidies nothing
        write(mini, 5)
    assert Path("out/images").is_dir() and not Path("out/benchmark.toml").exists()
    write(mini, 2)
    assert sorted(path.name for path in Path("out").iterdir()) == ["benchmark.toml", "images", "labels"]
    assert len(list(Path("out/images").iterdir())) == 2


def test_names_become_flat_and_distinct():
    files = ["a/1.jpg", "b/1.jpg", "a_1.jpg", "A_1.JPG", "../.x.png", "C:/d/e.png", ".hidden.png", "é" * 200 + ".png"]
    assert flat_names(files) == [
        "a_1-3.jpg",
        "b_1.jpg",
        "a_1.jpg",
        "A_1-2.JPG",
        "x.png",
        "C__d_e.png",
        "hidden.png",
        "é" * 90 + ".png",
    ]
