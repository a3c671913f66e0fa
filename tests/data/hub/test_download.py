import hashlib
import io
import shutil
from functools import partial

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from huggingface_hub import constants

from harness.data.benchmark import Benchmark
from harness.data.hub import layout
from harness.data.hub.download import download_images, open_from_hub
from harness.errors import InputError
from harness.synthesis.supply import ready_split
from tests.data.hub.samples import QUIET, REPO, TEST_SHARDS, build, contents, labels, push


def pull(address=f"{REPO}@v1"):
    return contents(ready_split(open_from_hub(address), "test", QUIET).image_root)


def shards_sent(hub):
    return [path for path, _ in hub.downloads if path.endswith(".parquet")]


def cached(tmp_path, pattern):
    return sorted(path.name for path in (tmp_path / "cache").rglob(pattern))


def rewrite_manifest(repo, old, new):
    files = repo.files()
    assert old.encode() in files["benchmark.toml"]
    repo.commit(files | {"benchmark.toml": files["benchmark.toml"].replace(old.encode(), new.encode())})


def swap(repo, path, content):
    """Replace a file and its checksum, as the repository's owner can."""
    rewrite_manifest(repo, *(hashlib.sha256(one).hexdigest() for one in (repo.files()[path], content)))
    repo.commit(repo.files() | {path: content})


def test_the_round_trip_is_byte_exact_and_keeps_one_copy(published, tiny, tmp_path):
    assert pull() == contents(tiny.folder / "images")
    assert contents(open_from_hub(REPO).folder / "labels") == contents(tiny.folder / "labels")
    assert cached(tmp_path, "*.jpg") == [f"{number}.jpg" for number in range(6)]
    assert cached(tmp_path, "*.parquet") == []
    assert contents(tmp_path / "hf") == {}


def test_opening_fetches_the_manifest_and_labels_once(hub, published, tiny):
    for revision in ("", "@v1", "@main", f"@{published.head}"):
        assert open_from_hub(REPO + revision).manifest == Benchmark.open(tiny.folder).manifest
    assert [path for path, _ in hub.downloads] == ["benchmark.toml", "labels/mini.json.gz", "labels/test.json.gz"]


def test_a_remote_manifest_cannot_name_another_repository(published):
    rewrite_manifest(published, f'repo = "{REPO}"', f'repo = "other/place"\ncommit = "{"0" * 40}"')
    for _ in ("fetched", "cached"):
        copy = open_from_hub(REPO).manifest.hub
        assert (copy.repo, copy.commit) == (REPO, published.head)


def test_a_moved_tag_is_followed_and_a_pinned_commit_is_not(published, tiny, tmp_path):
    first = open_from_hub(f"{REPO}@v1")
    changed = push(build(tmp_path / "changed", seed=1))
    assert pull() == contents(changed.folder / "images")
    assert contents(ready_split(first, "test", QUIET).image_root) == contents(tiny.folder / "images")


def test_a_clone_of_the_repository_finds_its_images_by_the_tag(published, tiny, tmp_path):
    clone = shutil.copytree(tiny.folder / "labels", tmp_path / "clone" / "labels").parent
    (clone / "benchmark.toml").write_bytes(published.files()["benchmark.toml"])
    assert contents(ready_split(Benchmark.open(clone), "test", QUIET).image_root) == contents(tiny.folder / "images")


def test_only_the_needed_shards_are_fetched(hub, published):
    benchmark = open_from_hub(REPO)
    download_images(benchmark, benchmark.split("test").take(np.arange(3)), QUIET)
    assert shards_sent(hub) == TEST_SHARDS[:2]
    pull()
    ready_split(benchmark, "mini", QUIET)
    assert shards_sent(hub) == TEST_SHARDS


def test_a_dropped_connection_continues_where_it_stopped(hub, published, tiny, monkeypatch):
    monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 1024)
    hub.drops[TEST_SHARDS[1]] = 1
    assert pull() == contents(tiny.folder / "images")
    whole, rest = (span for path, span in hub.downloads if path == TEST_SHARDS[1])
    assert whole is None and rest.startswith("bytes=") and rest != "bytes=0-"


def test_a_failed_pull_resumes_at_its_shard(hub, published, tiny, tmp_path):
    hub.drops[TEST_SHARDS[1]] = 99
    with pytest.raises(InputError, match=r"test-00001.*connection to the Hub failed"):
        pull()
    assert cached(tmp_path, "*.jpg") == ["0.jpg", "1.jpg"]
    hub.drops.clear()
    hub.downloads.clear()
    assert pull() == contents(tiny.folder / "images")
    assert shards_sent(hub) == TEST_SHARDS[1:]


@pytest.mark.parametrize(("path", "pattern"), [(TEST_SHARDS[0], "*.parquet"), ("labels/test.json.gz", "*.gz")])
def test_a_corrupt_file_is_neither_used_nor_kept(hub, published, tiny, tmp_path, path, pattern):
    hub.garbled.add(path)
    with pytest.raises(InputError, match=f"{path}: is corrupt"):
        pull()
    assert cached(tmp_path, pattern) == cached(tmp_path, "*.jpg") == []
    hub.garbled.clear()
    assert pull() == contents(tiny.folder / "images")


def test_a_damaged_cache_is_repaired(published, tiny):
    pull()
    benchmark = open_from_hub(REPO)
    benchmark.labels_file("test").write_bytes(b"damaged")
    (benchmark.cache / "images" / "3.jpg").unlink()
    assert pull(f"{REPO}@{published.head}") == contents(tiny.folder / "images")


@pytest.mark.parametrize(
    ("outage", "message"),
    [("stopped", "Check the network"), ("offline", "Unset HF_HUB_OFFLINE"), ("failing", "busy or down")],
)
def test_the_cache_serves_when_the_hub_does_not(hub, published, monkeypatch, capsys, outage, message):
    images = pull()
    if outage == "stopped":
        hub.stop()
    elif outage == "offline":
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    else:
        hub.statuses["info"] = 503
    assert pull() == images
    assert published.head[:12] in capsys.readouterr().err
    with pytest.raises(InputError, match=message):
        open_from_hub(f"{REPO}@v2")


def test_a_cached_commit_makes_no_request(hub, published):
    images = pull()
    hub.calls.clear()
    assert (pull(f"{REPO}@{published.head}"), hub.calls) == (images, [])


def test_only_a_private_repository_needs_a_token(published, monkeypatch):
    published.private = True
    open_from_hub(REPO)
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(InputError, match=r"or it is private.*HF_TOKEN"):
        pull()
    published.private = False
    assert len(pull()) == 6


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("org/other", "no such data set"),
        (f"{REPO}@v9", "@v9: no such revision"),
        (f"{REPO}@../../tiny", "no such revision"),
        (f"{REPO}@", "names no revision"),
        (f"{REPO}@..", "names no revision"),
        ("../..@v1", "Write ORG/NAME"),
        ("tiny", "Write ORG/NAME"),
    ],
)
def test_a_wrong_address_is_explained(published, address, message):
    with pytest.raises(InputError, match=message):
        open_from_hub(address)


def test_a_repository_without_a_manifest_is_explained(published):
    published.commit({"README.md": b"photos"})
    with pytest.raises(InputError, match=r"benchmark.toml: no such file.*harness data push"):
        open_from_hub(REPO)


def test_a_commit_that_is_a_path_is_refused(published):
    published.commits["../../out"] = published.files()
    published.head = "../../out"
    with pytest.raises(InputError, match="names no commit"):
        open_from_hub(REPO)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('name = "tiny"', 'name = "../tiny"', "matching regex"),
        ("[splits.mini]", '[splits."../mini"]', "matching regex"),
        ('file = "mini', 'file = "../../mini', "matching regex"),
        ("format_version = 1", "format_version = 2", "Upgrade the harness"),
        ("images = 6", "images = 7", "as many images"),
        ('split = "test"', 'split = "other"', "no images of test"),
        ("test-00001-of", "test-00000-of", "a shard of test twice"),
    ],
)
def test_a_bad_manifest_is_refused(published, tmp_path, old, new, message):
    rewrite_manifest(published, old, new)
    with pytest.raises(InputError, match=message) as caught:
        pull(REPO)
    assert str(tmp_path) not in str(caught.value)
    assert cached(tmp_path, "*.jpg") == []


@pytest.mark.parametrize("name", ["../{}.jpg", "..\\{}.jpg", "C:{}.jpg", "{}\0.jpg", "x" * 300 + "{}.jpg"])
def test_labels_that_name_a_path_are_refused(published, tmp_path, name):
    hostile = build(tmp_path / "hostile", labels=partial(labels, file_name=name))
    swap(published, "labels/test.json.gz", hostile.labels_file("test").read_bytes())
    with pytest.raises(InputError, match=r"hf://.*/labels/test.json.gz: .*(is a path|cannot be a file's name)"):
        open_from_hub(REPO)
    assert cached(tmp_path, "*.toml") == []


def parquet(**columns):
    pq.write_table(pa.table(columns), content := io.BytesIO(), compression="zstd")
    return content.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        b"not Parquet",
        parquet(file_name=["../0.jpg", "1.jpg"], image=[{"bytes": b"a"}] * 2),
        parquet(file_name=["0.jpg", "1.jpg"], image=[{"bytes": b"a"}, {"bytes": None}]),
        parquet(file_name=["0.jpg", "1.jpg"], image=[1, 2]),
        parquet(file_name=["0.jpg", "1.jpg"]),
        parquet(other=[1, 2]),
    ],
    ids=["format", "path", "null", "type", "no images", "no names"],
)
def test_a_bad_shard_with_a_good_checksum_is_refused(published, tmp_path, content):
    swap(published, TEST_SHARDS[0], content)
    with pytest.raises(InputError, match="is not a shard of this split"):
        pull(REPO)
    assert cached(tmp_path, "*.jpg") == []


@pytest.mark.parametrize("limit", ["MOST_MANIFEST_BYTES", "MOST_LABEL_BYTES", "MOST_SHARD_BYTES"])
def test_a_file_over_its_limit_is_not_fetched(hub, published, monkeypatch, limit):
    monkeypatch.setattr(layout, limit, 100)
    with pytest.raises(InputError, match="over the limit") as caught:
        pull()
    assert not any(path in str(caught.value) for path, _ in hub.downloads)


def test_labels_that_unpack_past_the_limit_are_refused(published, monkeypatch):
    monkeypatch.setattr(layout, "MOST_LABEL_BYTES", len(msgspec.json.encode(labels(range(6)))) // 2)
    with pytest.raises(InputError, match="unpacked: is over the limit"):
        open_from_hub(REPO)


@pytest.mark.parametrize("size", [60_000, 200_000], ids=["repeated", "compressed"])
def test_a_shard_that_unpacks_past_the_limit_is_refused(published, tmp_path, monkeypatch, size):
    swap(published, TEST_SHARDS[0], parquet(file_name=["0.jpg", "1.jpg"], image=[{"bytes": bytes(size)}] * 2))
    monkeypatch.setattr(layout, "MOST_SHARD_BYTES", 100_000)
    with pytest.raises(InputError, match="over the limit"):
        pull(REPO)
    assert cached(tmp_path, "*.jpg") == []
