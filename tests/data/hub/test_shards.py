import pyarrow.parquet as pq
import pytest

from harness.data.hub import layout, shards
from tests.data.hub.samples import BOX, QUIET, REPO, build, contents, jpeg, labels


def pack(benchmark, folder):
    folder.mkdir()
    splits = {split: benchmark.split(split) for split in benchmark.manifest.splits}
    sources = {path.name: path for path in (benchmark.folder / "images").iterdir()}
    return [folder / shard.file for shard in shards.write_shards(splits, sources, folder, QUIET)]


def test_a_row_holds_an_image_and_its_labels(tiny, tmp_path):
    rows = pq.read_table(pack(tiny, tmp_path / "out")[1:]).to_pylist()
    assert [row["file_name"] for row in rows] == [f"{number}.jpg" for number in range(6)]
    assert rows[0]["objects"] == {"bbox": [], "category": [], "area": [], "ignored": [], "colour": []}
    assert rows[5] == {
        "image": {"bytes": jpeg(5), "path": "5.jpg"},
        "image_id": 2**40 + 5,
        "file_name": "5.jpg",
        "width": 48,
        "height": 32,
        "scene": "forest",
        "group": "g2",
        "objects": {
            "bbox": [BOX, [30, 2, 9, 9]],
            "category": ["vehicle", "vehicle"],
            "area": [75, 81],
            "ignored": [False, True],
            "colour": ["red", "blue"],
        },
    }


def test_shards_are_deterministic(tiny, tmp_path):
    pack(tiny, tmp_path / "one")
    pack(build(tmp_path / "rebuilt"), tmp_path / "two")
    assert contents(tmp_path / "one") == contents(tmp_path / "two") != {}


def test_a_shard_is_written_a_row_group_at_a_time(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "SHARD_BYTES", 1 << 20)
    monkeypatch.setattr(shards, "_GROUP_ROWS", 4)
    _, path = pack(tiny, tmp_path / "out")
    files = [f"{number}.jpg" for number in range(6)]
    assert pq.read_metadata(path).num_row_groups == 2
    assert dict(shards.read_images(path, files, "shard")) == contents(tiny.folder / "images")


def test_images_larger_than_a_shard_get_one_each(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "SHARD_BYTES", 1)
    assert [pq.read_metadata(path).num_rows for path in pack(tiny, tmp_path / "out")] == [1] * 8


def test_unlike_splits_share_one_schema(tmp_path):
    def unlike(numbers):
        if numbers != (0,):
            return labels(numbers)
        return labels(numbers) | {"images": [{"id": "first", "file_name": "0.jpg", "objects": "few"}]}

    odd, usual = map(
        pq.read_table, pack(build(tmp_path / "b", {"a": (0,), "b": (1,)}, labels=unlike), tmp_path / "out")
    )
    assert odd.schema == usual.schema
    columns = ["image_id", "attribute_objects", "scene", "group"]
    assert [*odd.select(columns).to_pylist()[0].values()] == ["first", "few", "unknown", None]
    assert [*usual.select(columns).to_pylist()[0].values()] == [str(2**40 + 1), "unknown", "forest", "g0"]


@pytest.mark.heavy
def test_datasets_loads_the_repository_by_its_card(hub, tmp_path, published, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    clone = tmp_path / "clone"
    for path, content in hub.repos[REPO].files("v1").items():
        (clone / path).parent.mkdir(parents=True, exist_ok=True)
        (clone / path).write_bytes(content)
    loaded = datasets.load_dataset(str(clone), cache_dir=str(tmp_path / "datasets"))
    assert loaded.num_rows == {"mini": 2, "test": 6}
    row = loaded["test"][3]
    assert (row["image"].size, row["scene"], row["objects"]["bbox"]) == ((48, 32), "forest", [BOX])
    assert loaded["test"].cast_column("image", datasets.Image(decode=False))[3]["image"]["bytes"] == jpeg(3)
