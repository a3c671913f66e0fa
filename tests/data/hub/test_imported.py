from pathlib import Path

from harness.api.importing import import_benchmark
from harness.data.catalogue import find_benchmark
from harness.data.hub.card import card_files
from harness.data.progress import Progress
from harness.synthesis.supply import ready_split
from tests.data.hub import samples
from tests.synthesis.importing.samples import coco_folder


def test_an_imported_benchmark_is_pushed_with_its_own_card_and_credit(hub):
    folder = coco_folder(Path("set"), ["one/a.jpg", "two/a.jpg"])
    (folder / "LICENSE (data).txt").write_text("terms")
    benchmark = import_benchmark(folder, "mine", credit='<img src="a.png"> [theirs](benchmark.toml)')
    with (benchmark.folder / "README.md").open("a") as card:
        card.write("[outside](../set/labels.json) [elsewhere](https://example.org)")
    assert sorted(card_files(benchmark)) == [
        "README.md",
        "source/LICENSE (data).txt",
        "source/coco-credit.json",
        "source/original-file-names.json",
    ]
    samples.push(benchmark)
    pulled = find_benchmark(f"hf://{samples.REPO}@v1")
    data = ready_split(pulled, pulled.default_split, Progress(quiet=True))
    assert data.image_path(1).read_bytes() == (folder / "two/a.jpg").read_bytes()
