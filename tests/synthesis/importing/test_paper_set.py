import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import harness
from harness.api.importing import import_benchmark
from harness.data.files import files_sha256
from harness.data.geometry import centres
from harness.data.images import read_image
from harness.errors import InputError
from harness.synthesis.importing import paper_set
from tests.synthesis.importing.samples import LABELS, VERIFIED, authors_folder, edit, tiles, zipped


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return authors_folder(tmp_path_factory.mktemp("paper") / "set")


@pytest.fixture
def folder(released):
    return shutil.copytree(released, Path("set"))


def test_a_zip_with_the_authors_layout_imports_and_evaluates(released, cli):
    zipped(released, "Synthetic_Diagnostic.zip", "Synthetic_Diagnostic/")
    status, _, notes = cli("data", "import", "Synthetic_Diagnostic.zip", "--out", "paper")
    assert status == 0 and "is not the one that the authors published" in notes
    assert "Panev" in Path("paper/README.md").read_text()
    assert not list(Path("cache").iterdir())

    status, out, _ = cli("eval", "--model", "reference", "--benchmark", "paper", "--resamples", 0, "--json")
    result, original = json.loads(out), harness.evaluate("reference", limit=6, resamples=0, report=False, quiet=True)
    assert (status, result["protocol"], result["overall"]["images"]) == (0, "centre", 6)
    assert result["overall"]["labels"] == original.overall.labels
    assert result["overall"]["ap50"] == pytest.approx(original.overall.ap50, abs=0.05)
    assert {name for one in result["slices"] for name in one["where"]} == {"scene", "season", "weather", "edited"}


def test_images_and_squares_shrink_together_and_attributes_are_the_verified_ones(released):
    data, original = import_benchmark(released, "out").split("test"), tiles(6)
    boxes = original.labels.boxes[~original.labels.ignored]
    assert centres(data.labels.boxes) == pytest.approx(centres(boxes), abs=0.01)
    assert data.labels.boxes[:, 2] == pytest.approx(1.1 * boxes[:, 2:].max(axis=1), abs=0.01)
    assert (data.images.sizes == 384).all() and data.rules.metres_per_px is None
    assert np.abs(read_image(data.image_path(3)) - read_image(original.image_path(3)).astype(int)).mean() < 2
    seen, true = ({name: one.to_list() for name, one in d.images.attributes.items()} for d in (data, original))
    assert (seen["scene"], seen["weather"]) == (true["scene"], true["weather"])
    assert seen["season"] == ["unknown", *true["season"][1:]]
    assert seen["edited"] == ["false", "true"] * 3


def test_the_published_checksum_is_recognised(monkeypatch):
    Path("set.zip").write_bytes(b"as released")
    monkeypatch.setattr(paper_set, "RELEASED_SHA256", files_sha256([Path("set.zip")]))
    assert "has the checksum" in paper_set.checksum_note(Path("set.zip"))


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        (VERIFIED, lambda table: table.pop("gen:scene_adjusted"), "has no column 'gen:scene_adjusted'"),
        (VERIFIED, lambda table: table.update(image_file_name={"0": "other.png"}), "names none of the labelled"),
        (VERIFIED, lambda table: table.update(image_file_name=["a.png"]), "as pandas' to_json writes it"),
        (LABELS, lambda labels: labels["images"][1].update(file_name="gone.png"), "lacks 1 image of the labels: gone"),
        (LABELS, lambda labels: labels["images"][1].update(file_name="../../mine.png"), "lies outside"),
        (LABELS, lambda labels: labels["images"][1].update(width=512), "labels say 512×1024"),
    ],
)
def test_a_set_that_does_not_hold_together_is_refused(folder, file, change, message):
    edit(folder / file, change)
    with pytest.raises(InputError, match=message):
        import_benchmark(folder, "out")
    assert not Path("out").exists()


def test_a_link_out_of_the_unpacked_folder_is_refused(folder):
    image = folder / "images/00_00000.png"
    image.symlink_to(image.rename("mine.png").absolute())
    with pytest.raises(InputError, match="lies outside it, or links there"):
        import_benchmark(folder, "out")


def test_an_image_that_is_cut_off_leaves_no_half_benchmark(folder):
    image = folder / "images/01_00005.png"
    image.write_bytes(image.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"01_00005.png: cannot be read"):
        import_benchmark(folder, "out")
    assert not Path("out").exists()
