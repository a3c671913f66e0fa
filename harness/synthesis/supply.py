"""Gets a benchmark's images: from its own folder, from the Hub, or from the renderer."""

from harness.data.benchmark import Benchmark, missing_files
from harness.data.progress import Progress
from harness.data.records import Dataset
from harness.runs.cluster.plan import Workers


def ready_split(benchmark: Benchmark, split: str, progress: Progress, workers: Workers = None) -> Dataset:
    """The split, with all its images in place."""
    data = benchmark.split(split)
    supply_images(benchmark, data, progress, workers)
    return data


def supply_images(benchmark: Benchmark, data: Dataset, progress: Progress, workers: Workers = None) -> None:
    """Make sure that the images of `data`, which is all or part of a split, are in its image folder."""
    if data.image_root.parent == benchmark.folder:
        return
    if benchmark.manifest.hub:
        from harness.data.hub.download import download_images

        if missing_files(data, data.image_root):
            download_images(benchmark, data, progress)
    else:
        from harness.synthesis.build import render_images

        render_images(benchmark, data, progress, workers)
