"""The pictures and captions that a model is taught, and their order."""

import functools
import hashlib
from dataclasses import dataclass

import numpy as np

from harness.data.crops import Cropping
from harness.data.drones import MEANINGS, Drones, class_meanings, for_payloads
from harness.data.images import image_bytes, read_image
from harness.data.payloads import BIRD, caption_for
from harness.data.records import Dataset, Flags, Floats, Ints, Pixels
from harness.errors import InputError, counted, listing
from harness.training.lora.recipe import LoraRecipe

_JITTER_SHARE, _JITTER_PX = 0.04, 0.5
"""The deviation of each side of a box, as a detector might miss it: a share of the longer side, plus pixels."""
_DRONES_FOR_A_BIRD = 25


@dataclass(frozen=True)
class Example:
    image: int
    box: tuple[float, ...]
    """Of the drone or bird that the caption speaks of. Empty for a frame without a drone."""
    kind: str | None


class Examples:
    def __init__(self, data: Dataset, recipe: LoraRecipe) -> None:
        self._data = data = for_payloads(data)
        self._seed = recipe.seed
        self._cropping = Cropping(recipe.alpha, recipe.beta) if recipe.view == "crops" else None
        _refuse_held_out(data, recipe.hold_out)
        examples = _of_crops(data) if self._cropping else _of_frames(data)
        self._examples = sorted(examples, key=lambda example: example.image)
        kinds = {example.kind for example in examples}
        if None not in kinds or len(kinds) < 2:
            raise InputError(
                f"{data.name}: needs drones with a labelled payload and drones without one, or the model would "
                "learn a single answer. Add the missing sort."
            )
        self.kinds = tuple(sorted(kind for kind in kinds if kind))
        self.captions = [caption_for(example.kind) for example in self._examples]
        self._frame = functools.lru_cache(1)(lambda row: read_image(data.image_path(row)))

    def __len__(self) -> int:
        return len(self._examples)

    def digest(self) -> str:
        """Of all that decides the pictures and captions."""
        digest = hashlib.sha256(repr((self._examples, self._cropping, self._seed)).encode())
        for row in sorted({example.image for example in self._examples}):
            digest.update(image_bytes(self._data.image_path(row)))
        return digest.hexdigest()

    def picture(self, row: int) -> Pixels:
        """The same in every epoch, so that its features are computed once. Twins are jittered and mirrored alike."""
        example = self._examples[row]
        random = np.random.default_rng([self._seed, *(abs(round(value)) for value in example.box)])
        pixels = self._frame(example.image)
        if self._cropping:
            pixels, _ = self._cropping.crop(pixels, _jittered(np.array(example.box), random))
        return np.ascontiguousarray(pixels[:, ::-1] if random.random() < 0.5 else pixels)

    def order(self, epoch: int) -> Ints:
        """Shuffled, with twins side by side: in one batch, all that they share cancels and the payload is left."""
        waiting: dict[tuple[float, ...], int] = {}
        pair = np.arange(len(self))
        for row, example in enumerate(self._examples):
            if example.box in waiting:
                pair[row] = waiting.pop(example.box)
            else:
                waiting[example.box] = row
        return np.argsort(np.random.default_rng([self._seed, epoch]).permutation(len(self))[pair], kind="stable")


def without(data: Dataset, kinds: tuple[str, ...]) -> Dataset:
    """Less the images that show one of these kinds."""
    return data.take(np.setdiff1d(np.arange(len(data.images)), data.labels.image[_is_one_of(data, kinds)]))


def _is_one_of(data: Dataset, meanings: tuple[str, ...]) -> Flags:
    return np.isin(class_meanings(data)[data.labels.category], [MEANINGS.index(name) for name in meanings])


def _refuse_held_out(data: Dataset, kinds: tuple[str, ...]) -> None:
    """Any such label counts, even one that is ignored or on no drone: the model would still be shown the thing."""
    found = data.labels.take(_is_one_of(data, kinds))
    if len(found):
        classes = listing(data.classes[row] for row in np.unique(found.category))
        files = listing((data.images.files[row] for row in np.unique(found.image)), 3)
        raise InputError(
            f"{data.name}: has {counted(len(found), 'label')} of a held-out kind ({classes}), in {files}. Take those "
            "images out, or change --hold-out. With no kind after it, nothing is held out and nothing stays unseen."
        )


def _of_drones(drones: Drones) -> list[Example]:
    columns = drones.image.tolist(), drones.boxes.tolist(), drones.kind_names(), drones.ignored
    return [Example(image, tuple(box), kind) for image, box, kind, ignored in zip(*columns, strict=True) if not ignored]


def _of_crops(data: Dataset) -> list[Example]:
    """Every drone, and a few birds, which a detector will now and then take for drones."""
    drones = _of_drones(Drones.of(data))
    birds = data.labels.take(_is_one_of(data, (BIRD,)))
    birds = birds.take(np.random.default_rng(0).permutation(len(birds))[: len(drones) // _DRONES_FOR_A_BIRD])
    boxes = zip(birds.image.tolist(), birds.boxes.tolist(), strict=True)
    return drones + [Example(image, tuple(box), None) for image, box in boxes]


def _of_frames(data: Dataset) -> list[Example]:
    """A frame's caption speaks of its largest loaded drone."""
    drones = Drones.of(data)
    ranked = sorted(_of_drones(drones), key=lambda example: (example.kind is not None, max(example.box[2:])))
    best = {example.image: example for example in ranked}
    unsure = set(drones.image[drones.ignored].tolist())
    examples = (best.get(row, Example(row, (), None)) for row in range(len(data.images)))
    return [example for example in examples if example.kind or example.image not in unsure]


def _jittered(box: Floats, random: np.random.Generator) -> Floats:
    left, top, right, bottom = random.normal(0, _JITTER_SHARE * box[2:].max() + _JITTER_PX, 4)
    return np.array([box[0] + left, box[1] + top, max(box[2] + right - left, 1), max(box[3] + bottom - top, 1)])
