"""One image on its way through the pipeline."""

import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
from PIL import Image

from harness.data.files import write_whole
from harness.data.images import decode_image
from harness.data.records import Dataset, Images, Labels, Pixels
from harness.errors import InputError
from harness.models.captioner import Unanswered
from harness.synthesis.generative.calls import key_of
from harness.synthesis.generative.config import MOST_SIDE, Job
from harness.synthesis.generative.journal import Edit, Journal, Reply
from harness.synthesis.generative.matching import Match
from harness.synthesis.review.proposals import Proposal

MOST_FILE_BYTES = 100 << 20


@dataclass(frozen=True)
class Original:
    """An image as its model sent it. The file stays in the journal."""

    key: str
    sha256: str
    width: int
    height: int

    @staticmethod
    def reply(content: bytes | Unanswered) -> Reply | Unanswered:
        if isinstance(content, Unanswered):
            return content
        if len(content) > MOST_FILE_BYTES:
            return Unanswered(f"an image over the limit of {MOST_FILE_BYTES >> 20} MiB", final=True)
        try:
            height, width, _ = decode_image(content, Path()).shape
        except InputError:
            return Unanswered("not a whole 8-bit image", final=True)
        return Reply(msgspec.json.encode([hashlib.sha256(content).hexdigest(), width, height]).decode(), content)

    @classmethod
    def of(cls, key: str, reply: Reply) -> Self:
        return cls(key, *msgspec.json.decode(reply.text))

    def size(self, side: int | None = None) -> tuple[int, int]:
        """With this longer side. By default, the size at which language models see it."""
        longer = max(self.width, self.height)
        scale = (side or min(longer, MOST_SIDE)) / longer
        return max(round(self.width * scale), 1), max(round(self.height * scale), 1)

    def pixels(self, journal: Journal, side: int | None = None) -> Pixels:
        image = Image.fromarray(decode_image(journal.content(self.key), Path(self.key)))
        return np.array(image.resize(self.size(side), Image.Resampling.LANCZOS))

    def file(self, side: int | None) -> str:
        """Decisions go by this name, so other pixels get another. It gives away no attribute."""
        return f"{key_of(self.sha256, self.size(side))[:16]}.png"

    def saved(self, journal: Journal, job: Job) -> Path:
        """The file that the benchmark will hold."""
        if not (path := job.work / "images" / self.file(job.config.size)).exists():
            png = io.BytesIO()
            Image.fromarray(self.pixels(journal, job.config.size)).save(png, "PNG")
            write_whole(path, png.getvalue())
        return path


@dataclass
class Sample:
    asked: dict[str, str]
    brief: str
    """The filled template."""
    seed: int
    source: "Sample | None" = None
    edit: Edit | None = None
    is_due: bool = False
    """It waits for a call."""
    rejection: str | None = None
    prompt: str = ""
    is_written: bool = False
    """Whether the prompt is the writer's, or else the brief."""
    original: Original | None = None
    matches: dict[str, Match] = field(default_factory=dict)
    annotations: dict[str, str] = field(default_factory=dict)
    """How each annotator's call ended."""
    boxes: list[Proposal] = field(default_factory=list)

    @property
    def is_kept(self) -> bool:
        return not (self.is_due or self.rejection)

    @property
    def image(self) -> Original:
        assert self.original is not None
        return self.original

    @property
    def values(self) -> dict[str, str]:
        return {name: match.value for name, match in self.matches.items()}


def unlabelled(job: Job, samples: Sequence[Sample]) -> Dataset:
    config, none = job.config, np.zeros(0, np.int64)
    sizes = np.array([sample.image.size(config.size) for sample in samples], np.int64).reshape(-1, 2)
    images = Images(list(range(1, len(samples) + 1)), [sample.image.file(config.size) for sample in samples], sizes)
    labels = Labels(none, none, np.zeros((0, 4)), np.zeros(0, bool), np.zeros(0))
    classes = tuple(config.objects.classes)
    return Dataset(
        job.title, classes, tuple(range(1, len(classes) + 1)), images, labels, job.work / "images", config.rules
    )
