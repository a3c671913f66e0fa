import errno
import shutil
from dataclasses import replace

import msgspec
import pytest
import yaml

from harness.data.benchmark import Benchmark, Manifest
from harness.data.hub import upload
from harness.data.hub.download import open_from_hub
from harness.errors import InputError
from harness.synthesis.supply import ready_split
from tests.data.hub.samples import CARD, QUIET, REPO, TEST_SHARDS, build, contents, jpeg, push
from tests.data.hub.server import READ_TOKEN, WRITE_TOKEN, Repo


def never_ready(split):
    pytest.fail("Rendering began before the push was refused.")


def refused(benchmark, message, **options):
    before = contents(benchmark.folder)
    with pytest.raises(InputError, match=message) as caught:
        push(benchmark, **{"ready": never_ready} | options)
    assert contents(benchmark.folder) == before
    return str(caught.value)


def test_one_commit_holds_everything_and_is_tagged_and_pinned(hub, tiny):
    pinned = push(tiny)
    repo = hub.repos[REPO]
    assert hub.calls.count("commit") == 1
    assert set(repo.files()) == {
        *(".gitattributes", "README.md", "tiny.jpg", "benchmark.toml", "labels/mini.json.gz", "labels/test.json.gz"),
        *("data/mini-00000-of-00001.parquet", *TEST_SHARDS),
    }
    assert (repo.tags, repo.private) == ({"v1": repo.head}, False)
    assert Benchmark.open(tiny.folder) == pinned
    assert (pinned.manifest.hub.repo, pinned.manifest.hub.commit) == (REPO, repo.head)
    remote = msgspec.toml.decode(repo.files()["benchmark.toml"], type=Manifest)
    assert (remote.hub.shards, remote.hub.commit) == (pinned.manifest.hub.shards, None)


def test_the_card_lists_the_splits_that_were_pushed(published):
    _, front, text = published.files()["README.md"].decode().split("---\n")
    files = [{"split": "mini", "path": "data/mini-*"}, {"split": "test", "path": "data/test-*"}]
    configs = [{"config_name": "default", "data_files": files}]
    assert yaml.safe_load(front) == {"license": "cc-by-4.0", "tags": ["aerial"], "configs": configs}
    assert text == CARD.split("---\n")[2]
    assert published.files()["tiny.jpg"] == jpeg(99)


def test_pushing_the_same_content_again_changes_nothing(hub, published, tiny):
    before = contents(tiny.folder)
    push(Benchmark.open(tiny.folder))
    assert not {"store", "commit", "tag", "untag"} & set(hub.calls)
    assert contents(tiny.folder) == before


def test_a_drafts_tag_moves_and_stale_files_go(published, tmp_path):
    first = published.commit(published.files() | {"NOTES.md": b"kept"})
    pinned = push(build(tmp_path / "smaller", {"test": range(2)}))
    assert published.tags == {"v1": pinned.manifest.hub.commit} != {"v1": first}
    assert {path for path in published.files() if "/" in path} == {
        "data/test-00000-of-00001.parquet",
        "labels/test.json.gz",
    }
    assert published.files()["NOTES.md"] == b"kept"


def test_a_seeded_version_has_its_own_tag(published, tmp_path):
    first = published.head
    push(build(tmp_path / "fresh", seed=7, version="v1+seed7"))
    assert published.tags == {"v1": first, "v1+seed7": published.head}
    assert [open_from_hub(f"{REPO}@{tag}").title for tag in published.tags] == ["tiny@v1", "tiny@v1+seed7"]


def test_a_draft_can_be_frozen_and_then_refuses_change(published, tmp_path):
    commit = push(build(tmp_path / "frozen", status="frozen")).manifest.hub.commit
    refused(build(tmp_path / "labels", {"test": range(3)}, status="frozen"), "is frozen, and has other splits")
    refused(build(tmp_path / "thawed"), "is frozen, and has other status")
    pixels = build(tmp_path / "pixels", seed=1, status="frozen")
    refused(pixels, "is frozen, and has other image shards", ready=pixels.split)
    assert published.head == published.tags["v1"] == commit


def test_repeating_a_frozen_push_pins_it_and_leaves_a_newer_version_alone(hub, tmp_path):
    first = push(build(tmp_path / "one", status="frozen")).manifest.hub
    second = push(build(tmp_path / "two", seed=2, version="v2")).manifest.hub
    assert push(build(tmp_path / "again", status="frozen")).manifest.hub == first
    assert hub.repos[REPO].head == second.commit


def test_a_version_frozen_during_the_render_is_noticed(hub, tiny, tmp_path):
    def ready(split):
        push(build(tmp_path / "other", status="frozen"))
        return tiny.split(split)

    refused(tiny, "is frozen", ready=ready)
    assert hub.calls.count("commit") == 1


@pytest.mark.parametrize("route", ["batch", "store", "commit", "untag", "tag"])
def test_a_push_that_loses_its_connection_can_be_repeated(hub, published, tmp_path, route):
    changed = build(tmp_path / "changed", {"mini": (1,)}, seed=1)
    hub.drops[route] = 99
    refused(changed, "connection to the Hub failed", ready=changed.split)
    assert not list((tmp_path / "cache").rglob("*.parquet"))
    hub.drops.clear()
    assert push(changed).manifest.hub.commit == published.tags["v1"] == published.head
    assert len(published.commits) == 3


def test_a_missing_token_is_refused_before_any_request(hub, tiny, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    refused(tiny, "needs a Hub token.*hf auth login")
    assert hub.calls == []


@pytest.mark.parametrize(
    ("token", "repo", "message"),
    [
        (READ_TOKEN, REPO, "no permission.*write access"),
        (READ_TOKEN, "org/new", "no permission.*write access"),
        ("expired", REPO, "does not accept the token"),
        ("a\vb", REPO, "cannot be sent"),
    ],
)
def test_a_token_that_cannot_write_is_refused_first(hub, tiny, monkeypatch, token, repo, message):
    hub.repos[REPO] = Repo()
    hub.repos[REPO].commit({})
    monkeypatch.setenv("HF_TOKEN", token)
    assert token not in refused(tiny, message, repo=repo)


def test_the_token_reaches_no_message_log_or_file(hub, tiny, tmp_path, caplog):
    caplog.set_level("DEBUG", "huggingface_hub")
    hub.statuses["commit"] = 400
    assert WRITE_TOKEN not in refused(tiny, r"Refused with \*\*\*", ready=tiny.split)
    hub.statuses.clear()
    push(tiny)
    ready_split(open_from_hub(REPO), "test", QUIET)
    written = [*contents(tmp_path).values(), *hub.repos[REPO].files().values(), caplog.text.encode()]
    assert not any(WRITE_TOKEN.encode() in content for content in written)


@pytest.mark.parametrize("repo", ["tiny", "a/b/c", "../tiny", "org/..", "hf://org/tiny", "org/tiny@v1", ""])
def test_a_bad_repository_name_is_refused(tiny, repo):
    refused(tiny, "Write ORG/NAME", repo=repo)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": "v1..2"}, "cannot be a Git tag"),
        ({"version": "main"}, "cannot be a Git tag"),
        ({"splits": {"test-hard": (1,)}}, "cannot load a split named"),
        ({"splits": {}}, "has 0 splits"),
        ({"name": "cardless"}, "cardless.md: no such file"),
    ],
)
def test_a_benchmark_that_cannot_be_published_creates_no_repository(hub, tmp_path, changes, message):
    refused(build(tmp_path / "odd", **changes), message)
    assert hub.repos == {}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("cc-by-4.0", "mine", "license.* must be one of"),
        ("[aerial]", "[aerial", "Fix the YAML"),
        ("tiny.jpg", "gone.jpg", "links the picture gone.jpg"),
        ("tiny.jpg", "../tiny/images/1.jpg", "not in its folder"),
    ],
)
def test_a_bad_card_is_refused(tiny, cards, old, new, message):
    (cards / "tiny.md").write_text(CARD.replace(old, new))
    refused(tiny, message)


def test_a_manifest_that_cannot_be_rewritten_is_refused(tiny, monkeypatch):
    def read_only(dir):  # permissions would not stop root
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(upload, "TemporaryFile", read_only)
    refused(tiny, "cannot be rewritten.*Read-only")


def test_private_is_honoured_or_refused(hub, published, tiny):
    refused(tiny, "exists and is public", private=True)
    push(tiny, "org/secret", private=True)
    assert hub.repos["org/secret"].private


def test_other_data_is_not_overwritten(hub, published, tiny, tmp_path, cards):
    shutil.copy(cards / "tiny.md", cards / "other.md")
    refused(build(tmp_path / "other", name="other"), "holds the benchmark tiny")
    hub.repos["org/photos"] = Repo()
    hub.repos["org/photos"].commit({"data/train-00000-of-00001.parquet": b"theirs"})
    refused(tiny, "not a benchmark", repo="org/photos")


def test_the_cache_of_a_hub_copy_is_not_pinned_elsewhere(published):
    refused(open_from_hub(REPO), "is the cache of a Hub copy", repo="org/mirror")


def test_shipped_images_win_over_rendered_ones_and_none_is_downloaded_after_a_push(hub, tiny, tmp_path):
    shipped = contents(tiny.folder / "images")
    rendered = shutil.copytree(tiny.folder / "images", tiny.cache / "images")
    (rendered / "1.jpg").write_bytes(jpeg(50))
    for number in (0, 2, 3, 5):
        (tiny.folder / "images" / f"{number}.jpg").unlink()
    pinned = push(tiny)
    data = ready_split(pinned, "test", QUIET)
    assert (contents(data.image_root), hub.downloads) == (shipped, [])
    shutil.rmtree(tmp_path / "cache")
    assert contents(ready_split(pinned, "test", QUIET).image_root) == shipped


def test_a_missing_image_is_named(tiny, tmp_path):
    refused(tiny, "lacks 1.jpg", ready=lambda split: replace(tiny.split(split), image_root=tmp_path))
